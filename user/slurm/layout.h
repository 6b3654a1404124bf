/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The names in Slurm's cgroup trees.
 *
 *   v1: .../slurm[_NODE]/uid_UID/job_ID/step_STEP[/task_N]
 *   v2: .../[NODE_]slurmstepd.scope/{job_ID,SLUID}/step_STEP/{slurm,user/task_N}
 */
#pragma once

#include "slurm/job_id.h"

/* Whether jobs' directories are made in a directory of this name. */
bool layout_holds_jobs(const char *name);

/* Whether this is a job directory's name. *number is the job's id, or 0 for a SLUID. */
bool layout_parse_job(const char *name, __u32 *number);

/* NO_STEP if this is not a step directory's name. */
__u32 layout_parse_step(const char *name);

/* The job id in a title such as "slurmstepd: [123.batch]"; 0 if it is no such title. */
__u32 layout_parse_title(const char *title);

/* The same from a running process. */
__u32 layout_job_of_daemon(__u32 pid);

/* A Slurm built for several slurmds on a host puts the node's name in the path to a job. */
bool layout_is_of_other_node(const char *path, const char *node);
