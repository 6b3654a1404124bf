/* SPDX-License-Identifier: GPL-2.0-only */
/* When a job last got anywhere on a node, and what its processes were doing when it did not. */
#pragma once

#include "findings/processes.h"

/* Of a stall. Past it, a finding counts fewer. */
#define MAX_WAITERS 4096

/* What one process was doing. Its strings are raw, and never NULL. */
struct waiter {
	size_t users;
	__u32 pid;
	__u32 ppid;
	__u64 rank;
	char program[PROGRAM_SIZE];
	enum role role;
	bool listens;
	bool has_gpu;
	enum pace pace;
	__u64 started;
	__u64 progress_time;
	__u64 write_time;
	__u64 cpu;

	enum wait_kind kind;
	__u32 flags;
	__u32 other_pid; /* the child, or the lock's holder */
	__u64 end;
	struct endpoint local, remote;
	const char *library, *other_comm, *path, *mount, *filesystem, *source;
	__u64 *ends; /* that it has, of those that anyone waits for */
	size_t end_count;
	bool has_more_ends;

	char *last_words; /* all that was kept of its standard error; may be NULL */
	char *complaint;  /* lines that it wrote before it got no further; may be NULL */
	__u64 complaint_time;
	struct text strings;
};

bool is_srun(const struct waiter *waiter);

/* A time without progress. It is empty if the job was working when it was stopped. */
struct stall {
	__u64 since;
	__u64 until;
	double recent_cpus; /* that the job used in the minutes before `until` */
	struct waiter **waiters;
	size_t count;
};

/* Takes every row of the job. */
void follow_progress(struct job_analysis *job, enum row_kind kind, const void *row);
/* Call when Slurm begins to stop a step. */
void note_stop(struct job_analysis *job, __u64 time);
void progress_free(struct progress *progress);

/* NEVER while it works, or if that is not known. */
__u64 idle_since(const struct job_analysis *job);

/* Once the job is over: the stall that reaches up to that time. NULL if nothing was sampled. */
const struct stall *stall_at(const struct job_analysis *job, __u64 time);

/* As things stand now. */
struct stall current_stall(const struct job_analysis *job, __u64 time);
void stall_free(struct stall *stall);
