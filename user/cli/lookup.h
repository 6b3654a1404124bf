/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds jobs' recordings in the daemon's directory, or in the one that it publishes to. */
#pragma once

#include "store/store.h"

struct found {
	char **paths;
	struct recording_name *names;
	size_t count;
};

/*
 * Adds the job's. False, with a message, if there is none that this user can read. Within a job, it
 * may also look where the node's own daemon records.
 */
bool find_job_recordings(struct found *found, const char *directory, bool may_look_on_node,
			 const struct job_id *id);

/* Adds those of the same owner's other jobs that ran between the start of `of` and `until`. */
void find_overlapping(struct found *found, const char *directory, const struct found *of,
		      __u64 until);

void found_free(struct found *found);
