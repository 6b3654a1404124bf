/* SPDX-License-Identifier: GPL-2.0-only */
/* shmwatch top: follows whichever jobs have processes on the node, and prints how they are doing.
 */
#pragma once

#include "output/top.h"
#include "slurm/job_id.h"

struct top_options {
	struct top_view view;
	struct job_id *ids; /* with none, every job is shown */
	size_t id_count;
	__u64 interval;
	__u64 duration;
	bool verbose;
};

/* Gives the exit status. */
int watch_node(struct top_options *options);
