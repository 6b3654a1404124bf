/* SPDX-License-Identifier: GPL-2.0-only */
/* The timeline's state, shared by the files of this folder and by nothing else. */
#pragma once

#include "base/tables.h"
#include "timeline/timeline.h"

#define RECENT_EXITS 1024

struct job {
	__u32 id;
	__u64 started;
	struct job_summary summary;
	UT_hash_handle hh;
};

/* One job's dealings with a segment. */
struct use {
	struct job *job; /* NULL once its row is written; only stale mappings then keep it */
	struct segment *segment;
	struct segment_row row;
	size_t mappings;
	__u64 *mappers; /* the serials of processes, ascending */
	size_t mapper_count;
	struct use *next;
};

struct segment {
	__u64 id;     /* the kernel's */
	__u64 number; /* ours; 0 until a job uses it */
	const char *kind;
	char *name;
	char *other_name; /* if it has several links */
	bool is_sysv;
	bool named;
	__u64 bytes;
	__u64 resident;
	struct use *uses;
	/* The pages go before the call that released them returns; the `free` waits for it. */
	struct record_segment *early_free;
	bool in_doubt;
	bool newly_in_doubt;
	struct segment *prev, *next; /* among those in doubt, the newest last */
	UT_hash_handle hh;
	UT_hash_handle by_name;
};

/* Shared by processes after vfork or CLONE_VM. */
struct address_space {
	void *mappings; /* a tsearch tree */
	size_t users;
};

struct process {
	__u32 pid;
	__u64 serial;
	struct job *job;
	struct process_row row;
	char comm[COMM_SIZE + 1];
	struct address_space *space; /* NULL until it is needed */
	bool oom_killed;
	UT_hash_handle hh;
};

struct timeline {
	row_consumer *consume;
	void *context;
	char node[NODE_NAME_SIZE];
	__u64 clock_offset;

	/* The record being handled. */
	const struct record_header *header;
	char comm[COMM_SIZE + 1];
	__u64 time; /* ns since 1970; never goes back */
	struct text path;

	struct job *jobs;
	struct process *processes;
	struct connection *connections;
	struct segment *segments;
	struct segment *segments_by_name;
	struct segment *in_doubt;
	__u64 last_segment_number;
	__u64 last_process_serial;
	struct {
		__u32 pid;
		__u64 started;
	} recent_exits[RECENT_EXITS];
};

/* timeline.c */

/* The job of the current record's process, if that process is watched. */
struct job *watched_job(struct timeline *timeline);

/* An event in the job's timeline, at the current record's time and about its process. */
struct event begin_event(struct timeline *timeline, struct job *job, enum event_type type);
void set_actor(struct event *event, const struct record_header *header, const char *comm);
void emit(struct timeline *timeline, struct job *job, const struct event *event);

/* processes.c */

/* The current record's process, added if it is new; NULL if it is not watched. */
struct process *current_process(struct timeline *timeline);
void on_fork(struct timeline *timeline, const struct record_fork *record);
void on_exec(struct timeline *timeline, const struct record_path *record);
void on_exit_record(struct timeline *timeline, const struct record_exit *record);
void on_oom_kill(struct timeline *timeline, const struct record_oom_kill *record);
void close_processes(struct timeline *timeline, struct job *job);

/* segments.c */

struct segment *find_segment(struct timeline *timeline, __u64 id);
struct use *use_segment(struct timeline *timeline, struct segment *segment, struct job *job);
struct event begin_segment_event(struct timeline *timeline, struct use *use, enum event_type type);
void update_segment(struct segment *segment, const struct segment_state *state);

/* Call when a segment loses a name or a mapping. It may free the segment. */
void review_segment(struct timeline *timeline, struct segment *segment);
void release_use(struct timeline *timeline, struct use *use);

void on_segment(struct timeline *timeline, const struct record_path *record);
void on_resize(struct timeline *timeline, const struct record_segment *record);
void on_sample(struct timeline *timeline, const struct record_segment *record);
void on_free(struct timeline *timeline, const struct record_segment *record);
void close_segments(struct timeline *timeline, struct job *job);
void forget_segments(struct timeline *timeline);

/* names.c */

void set_name(struct timeline *timeline, struct segment *segment, const char *name, bool named);
void drop_name(struct timeline *timeline, struct segment *segment);
void on_unlink(struct timeline *timeline, const struct record_path *record);
void on_new_name(struct timeline *timeline, const struct record_path *record);

/* mappings.c */

void inherit_mappings(struct timeline *timeline, struct process *child, struct process *parent,
		      bool shares_memory);

/* `how` is NULL when the end was not seen, and then there are no events. */
void leave_address_space(struct timeline *timeline, struct process *process, const char *how);
void on_map(struct timeline *timeline, const struct record_map *record);
void on_unmap(struct timeline *timeline, const struct record_range *record);
void on_advise(struct timeline *timeline, const struct record_range *record);
void on_remap(struct timeline *timeline, const struct record_remap *record);

/* connections.c */

void on_connect_start(struct timeline *timeline, const struct record_connect *record);
void on_connect_end(struct timeline *timeline, const struct record_connect *record);
void close_connections(struct timeline *timeline, struct job *job);
