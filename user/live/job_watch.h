/* SPDX-License-Identifier: GPL-2.0-only */
/* shmwatch -j: waits for the jobs that were asked for, and follows them until none is left to come.
 */
#pragma once

#include "live/session.h"

/* Gives the exit status. */
int watch_jobs(const struct live_options *options, const struct job_id *ids, size_t count);
