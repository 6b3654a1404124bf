/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows of `shmwatch top`, from the last two samples of each job and process. */
#pragma once

#include "timeline/rows.h"

/* A job, one of its processes, or all that is in no job. Any number may be UNKNOWN. */
struct top_row {
	char *jobid; /* as users know it */
	__u64 job;
	char *user;
	const char *name;
	struct row_process process;
	__u64 cpu; /* in hundredths of a CPU */
	__u64 cpus;
	__u64 cpu_time;
	__u64 private;
	__u64 shared;
	__u64 deleted;
	__u64 limit;
	__u64 idle;
	const char *wait;
	char *detail; /* escaped already */
};

struct top;

struct top *top_new(void);
void top_free(struct top *top);
/* Its context is the top. */
row_consumer top_put;
/* The whole node's figures, at each sample. */
void top_put_node(struct top *top, const struct memory_row *node);

/* Gives an array: a row for each job and one for the rest, or else one for each process. */
struct top_row *top_rows(const struct top *top, bool of_processes, bool looks_up_users,
			 size_t *count);
void top_rows_free(struct top_row *rows, size_t count);

/* Events that were lost meanwhile. */
__u64 top_lost(const struct top *top);
