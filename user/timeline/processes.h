/* SPDX-License-Identifier: GPL-2.0-only */
/* A job's living processes. */
#pragma once

#include "timeline/state.h"

struct process {
	__u32 pid;
	__u64 serial;
	struct job *job;
	struct process_row row;
	char comm[COMM_SIZE + 1];
	char program[PROGRAM_SIZE]; /* empty if its exec was not seen */
	bool is_named_for_exec;	    /* a RECORD_PROGRAM has come for the next */
	bool is_shell_script;
	struct record_message *message; /* these two wait for its exit */
	struct crash *crash;
	__u64 kernel_memory;
	struct address_space *space; /* NULL until it is needed */
	bool oom_killed;
	bool forked; /* by a process of the job */
	bool unconfirmed;
	struct span span;
	struct question if_it_fails;
	__u64 started; /* by the kernel's clock, if known */

	/* From the last sample. */
	bool sampled;
	struct rss rss;
	struct text activity; /* its record, encoded, as that takes a tenth of the room */
	__u64 *descriptors;   /* the ids of segments */
	size_t descriptor_count;

	bool needs_snapshot;
	bool in_snapshot;
	__u64 snapshot_time;
	UT_hash_handle hh;
};

bool is_top(struct timeline *timeline, const struct process *process);
void close_unseen(struct timeline *timeline, struct process *process);

/* The current record's process, added if it is new; NULL if it is not watched. */
struct process *current_process(struct timeline *timeline);
struct process *find_process(struct timeline *timeline, __u32 pid);

/* The same, but never added: what is found by looking may arrive after the process's exit. */
struct process *known_process(struct timeline *timeline);
struct process *oom_victim(struct timeline *timeline, struct process *stand_in);
void request_snapshot(struct timeline *timeline, struct process *process);
void on_adopt(struct timeline *timeline);
void on_process_gone(struct timeline *timeline);
void on_fork(struct timeline *timeline, const struct record_fork *record);
void on_program(struct timeline *timeline, const struct record_program *record);
void on_exec(struct timeline *timeline, const struct record_path *record);
void on_exit_record(struct timeline *timeline, const struct record_exit *record);
void close_processes(struct timeline *timeline, struct job *job);
