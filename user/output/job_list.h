/* SPDX-License-Identifier: GPL-2.0-only */
/* What `shmwatch jobs` prints. */
#pragma once

#include "findings/report.h"
#include "output/table.h"

/* One run of one job. Strings are raw, and never NULL. Equal ones have one address. */
struct job_row {
	char *jobid;
	__u64 job;
	__u64 run;
	const char *user;
	const char *name;
	__u64 start, end, elapsed;
	const char *nodes;
	const char *state;
	const char *outcome;
	const char *cause;
	const char *cause_node;
	const char *program;
	__u64 peak, limit, cpu, cpus;
	bool has_failed;
};

enum job_key { BY_NOTHING, BY_CAUSE, BY_USER, BY_PROGRAM, BY_NODE, JOB_KEY_COUNT };

extern const char *const job_key_names[JOB_KEY_COUNT];

struct job_list_view {
	struct table_options table;
	enum job_key by;
	bool json;
	const char *csv; /* a path, or NULL */
};

/* Those that -o may choose. */
struct columns job_list_columns(const struct job_list_view *view);

/* False, with a message, if it could not be written whole. */
bool write_job_list(const struct job_row *rows, size_t count, const struct job_list_view *view);
