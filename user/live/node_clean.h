/* SPDX-License-Identifier: GPL-2.0-only */
/* shmwatch clean: removes what ended jobs have left, and nothing that may be in use. */
#pragma once

#include "slurm/job_range.h"

struct clean_options {
	struct job_ranges ids;
	const char *directory; /* may be NULL */
	__u64 older_than;
	bool yes;
	bool verbose;
};

/* Gives the exit status. */
int clean_node(const struct clean_options *options);
