/* SPDX-License-Identifier: GPL-2.0-only */
/* shmwatch jobs: lists the recorded jobs that were asked for. */
#pragma once

#include "output/job_list.h"
#include "slurm/job_range.h"

struct job_list_options {
	struct job_list_view view;
	const char *directory;
	struct job_ranges ids;
	struct seen_set users;	/* none means all */
	struct seen_set causes; /* the same; of enum finding_code */
	__u64 since, until;	/* ns since 1970 */
	bool is_since_midnight; /* as no start was given */
	bool only_failed;
};

/* Gives the exit status. */
int list_jobs(const struct job_list_options *options);
