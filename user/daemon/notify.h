/* SPDX-License-Identifier: GPL-2.0-only */
#pragma once

/* Tells systemd, if that started the daemon, that slurmd may start. */
void notify_ready(void);
