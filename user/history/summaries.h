/* SPDX-License-Identifier: GPL-2.0-only */
/* From the recordings in a directory to a summary of each run of each job. */
#pragma once

#include "replay/lookup.h"

struct history {
	/* Which jobs. Times are in ns since 1970. */
	__u32 owner; /* NO_JOB means all */
	const struct job_ranges *ids;
	__u64 since, until;

	/* The recordings have the summary's owner, ids and run. Both are valid only in the call. */
	void (*consume)(void *context, const struct found *recordings,
			const struct record_summary *summary);
	void *context;

	size_t closed_folders; /* that this user may not read */
	size_t damaged_jobs;   /* which are given with an unknown outcome */
};

void read_history(struct history *history, int directory);
