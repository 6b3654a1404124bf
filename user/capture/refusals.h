// SPDX-License-Identifier: GPL-2.0-only
/* Why this user or this kernel will not run the programs, and what to do about it. */
#pragma once

#include <stdbool.h>

/* False, with a message, if they cannot be run at all. */
bool probes_can_run(void);

/* Says that an action failed with this negative errno, and gives false. */
bool refused(const char *action, int error);

bool kernel_is_locked_down(void);
bool selinux_is_enforcing(void);
