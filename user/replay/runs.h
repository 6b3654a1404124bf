/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which recordings are of one job. An id does not say: Slurm uses ids again, two clusters may share
 * a directory, and every `shmwatch run` is job 0.
 */
#pragma once

#include "base/tables.h"
#include "record/reader.h"

/* How far the clocks of two nodes, or of a node and a file server, may differ. */
#define CLOCK_ERROR (60 * SECOND)
/* From the last step on one node to the first on another, in a job with no batch step. */
#define LONGEST_PAUSE (SECOND * 3600 * 24)

/* What one recording saw of one run of a job. Times are in ns since 1970. */
struct node_run {
	struct {
		__u32 job, run;
	} key;
	struct record_watch_start watch;
	char *nodes; /* the job's; NULL, like the name, unless Slurm told */
	char *name;
	__u32 owner;
	__u64 start, end;
	bool has_all_steps, saw_start, saw_end;
	bool has_final_state;
	bool has_lasting_step; /* batch or extern */
	bool has_batch_step;

	/* The same for all the nodes of one run. Instances are numbered in the order of their
	 * starts. */
	__u64 instance;
	UT_hash_handle hh;
	UT_hash_handle by_job; /* while it is read */
};

/* Reads to the recording's end, and gives a table. */
struct node_run *read_runs(struct reader *reader);
void runs_free(struct node_run *table);

/* Changes the array's order. */
void number_instances(struct node_run **runs, size_t count);

/* 0 if the table does not have it. */
__u64 instance_of(struct node_run *table, const struct record_job_start *start);
