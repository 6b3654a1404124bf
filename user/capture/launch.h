/* SPDX-License-Identifier: GPL-2.0-only */
/* Starts the command of `shmwatch run`. */
#pragma once

#include "capture/own_cgroup.h"

#include <sys/types.h>

/*
 * Runs it in the cgroup, as the user who called sudo. Gives its pid; or -1, with a message. One
 * that cannot be run exits with 126 or 127, as in a shell.
 */
pid_t launch(char *const command[], const struct own_cgroup *cgroup, bool keep_off_stdout);

/* Whom it runs as. */
__u32 launch_uid(void);
