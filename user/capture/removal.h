/* SPDX-License-Identifier: GPL-2.0-only */
/* Removes a segment, if it is still the one that was listed and nothing holds it. */
#pragma once

#include "capture/tmpfs.h"

/* Each gives NULL if it has been removed, and else why not. */
const char *remove_file(const struct named_file *file);
/* It must be of this process's IPC namespace. */
const char *remove_sysv(const struct item *item);
