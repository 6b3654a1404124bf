/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds jobs' recordings in the daemon's directory, or in the one that it publishes to. */
#pragma once

#include "replay/runs.h"
#include "slurm/job_range.h"
#include "store/store.h"

struct found_file {
	char *path;
	struct recording_name name;
	struct stat status;
	/* The caller sets these for a file that opens. */
	bool is_read;
	const struct node_run *run; /* may be NULL */
};

struct found {
	struct found_file *files;
	size_t count;
};

/*
 * False, with a message, if the job has none that this user can read. It may also
 * look where the node's own daemon records.
 */
bool find_job_recordings(struct found *found, const char *directory, bool may_look_on_node,
			 const struct job_range *range);

/* Adds those of one owner, or with NO_JOB of any. Gives an errno if the directory cannot be read.
 */
int search_for_job(struct found *found, const char *directory, __u32 owner,
		   const struct job_range *range);

/*
 * Clears `is_read` in the files of older jobs that had the id, and mentions them. False, with a
 * message, if it cannot choose.
 */
bool choose_newest(struct found *found, const struct job_range *range);

/* Those of the same owner's other jobs that ran between the start of `jobs` and `until`. */
void find_overlapping(struct found *found, const char *directory, const struct found *jobs,
		      size_t job_count, __u64 until);

/* The path is from the directory. */
void found_add(struct found *found, const char *directory, const struct recording_name *name,
	       const char *path, const struct stat *status);
void found_free(struct found *found);
