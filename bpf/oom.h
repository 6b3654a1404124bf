/* SPDX-License-Identifier: GPL-2.0-only */
#pragma once

#include "common.h"

/* Call when the kernel itself sends SIGKILL, as the OOM killer does. */
int note_kill_by_kernel(__u64 victim_address);
