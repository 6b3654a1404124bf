/* SPDX-License-Identifier: GPL-2.0-only */
/* Job 0: a command that shmwatch starts itself, in a cgroup of its own. */
#pragma once

#include "capture/own_cgroup.h"
#include "live/session.h"

/* shmwatch run. Gives the exit status. A limit of 0 is none. */
int watch_command(const struct live_options *options, __u64 limit, char *const command[]);

/* Its parts. The first makes the hooks live and starts the job; NULL, with a message, on failure.
 */
struct tracked_job *own_job_begin(struct session *session, const struct own_cgroup *cgroup);

/* Runs the command to its end, and gives its exit status as a shell would. */
int own_job_run(struct session *session, const struct own_cgroup *cgroup, char *const command[]);

/* Kills what is left, as Slurm does at the end of a step. */
void own_job_end(struct session *session, const struct own_cgroup *cgroup, struct tracked_job *job);
