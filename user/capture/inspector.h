/* SPDX-License-Identifier: GPL-2.0-only */
/* Puts questions to the kernel. Each function returns once the answers have gone down the stream.
 */
#pragma once

#include "capture/stream.h"

struct inspector {
	struct stream *stream;
	const struct hierarchies *hierarchies;
	__u64 ring_size;
	__u32 asker; /* the job that the present questions are for, or NO_JOB */
};

void inspect_segments(struct inspector *inspector, const __u64 *ids, size_t count, bool with_names);
void inspect_processes(struct inspector *inspector, const __u32 *pids, size_t count,
		       enum inspection_depth depth);

/* Asks what each is doing. What it holds is asked only if that has changed, or `in_full`. */
void sample_processes(struct inspector *inspector, const __u32 *pids, size_t count, bool in_full);

/* Takes a snapshot of every process in the cgroups of the live jobs that need one. */
void inspect_jobs(struct inspector *inspector);

/* Samples each live job's memory cgroup. False if no job is live. */
bool inspect_memory(struct inspector *inspector);
