/* SPDX-License-Identifier: GPL-2.0-only */
/* The timeline's state, shared by the files of this folder and by nothing else. */
#pragma once

#include "base/tables.h"
#include "timeline/timeline.h"

#define RECENT_EXITS 1024
#define RECENT_LISTENERS 4096

struct job {
	__u32 id;
	__u64 started;
	struct job_summary summary;
	struct memory_row memory; /* the last sample */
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
	bool holder_listed;
	struct use *next;
};

struct other_name {
	__u64 id;
	char *path;
};

struct segment {
	__u64 id;     /* the kernel's */
	__u64 number; /* ours; 0 until a job uses it */
	const char *kind;
	char *name;
	__u64 name_id;
	struct other_name *other_names; /* if it has several links */
	size_t other_name_count;
	struct segment_identity identity;
	bool is_huge;
	bool found_nameless; /* by the last sample, although we saw no unlink */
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
	__u64 memory_id;

	/* A fork copies the mappings some time before it is reported. Other threads go on
	 * meanwhile. */
	__u64 changed;
	__u64 forked;
	__u32 last_child;
};

struct process {
	__u32 pid;
	__u64 serial;
	struct job *job;
	struct process_row row;
	char comm[COMM_SIZE + 1];
	struct address_space *space; /* NULL until it is needed */
	bool oom_killed;
	__u64 started; /* by the kernel's clock, if known */

	/* From the last sample. */
	bool sampled;
	struct rss rss;
	__u64 *descriptors; /* the ids of segments */
	size_t descriptor_count;

	bool needs_snapshot;
	bool in_snapshot;
	__u64 snapshot_time;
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
	bool snapshots_needed;
	bool has_lost;
	__u64 recent_listeners[RECENT_LISTENERS];
	__u64 last_segment_number;
	__u64 last_process_serial;
	struct {
		__u32 pid;
		__u64 started;
	} recent_exits[RECENT_EXITS];
};

/* The detail of a munmap that was not seen, but must have happened. */
#define HOW_UNSEEN "unseen"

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
struct process *find_process(struct timeline *timeline, __u32 pid);

/* The same, but never added: what is found by looking may arrive after the process's exit. */
struct process *known_process(struct timeline *timeline);
void request_snapshot(struct timeline *timeline, struct process *process);
void on_adopt(struct timeline *timeline);
void on_process_gone(struct timeline *timeline);
void on_fork(struct timeline *timeline, const struct record_fork *record);
void on_exec(struct timeline *timeline, const struct record_path *record);
void on_exit_record(struct timeline *timeline, const struct record_exit *record);
void close_processes(struct timeline *timeline, struct job *job);

/* inspections.c */

void on_process(struct timeline *timeline, const struct record_process *record);
void on_descriptor(struct timeline *timeline, const struct record_segment *record);
void on_process_done(struct timeline *timeline);
void list_holders(struct timeline *timeline, struct job *job);

/* memory.c */

void on_memory(struct timeline *timeline, struct job *job, const struct record_memory *record);
void on_oom_kill(struct timeline *timeline, const struct record_oom_kill *record);

/* failures.c */

void on_call_failed(struct timeline *timeline, const struct record_failure *record);
void on_open_failed(struct timeline *timeline, const struct record_path *record);
void on_signal(struct timeline *timeline, const struct record_signal *record);

/* segments.c */

struct segment *find_segment(struct timeline *timeline, __u64 id);
struct use *find_use(const struct segment *segment, const struct job *job);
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
void on_name(struct timeline *timeline, const struct record_path *record);

/* address_space.c */

#define EVERYWHERE 0, ~0ULL

struct mapping {
	__u64 start;
	__u64 end;
	__u64 origin;	  /* where the call put it, which is how shmdt names it after any split */
	__u64 attachment; /* the kernel's file for it; shmat makes one for each call */
	struct use *use;
	bool dont_fork;
	bool found;	  /* by a snapshot, perhaps ahead of the call that made it */
	bool unconfirmed; /* by the snapshot in progress */
};

struct address_space *space_of(struct process *process);

/* The lowest mapping that overlaps the range; and the same, split from any part of it outside. */
struct mapping *first_in(const struct process *process, __u64 start, __u64 end);
struct mapping *isolate_first(struct process *process, __u64 start, __u64 end);

/* Adds a hold on its segment. */
void insert_mapping(struct process *process, struct mapping mapping);

/* Leaves its hold on the segment to the caller. */
void remove_mapping(struct process *process, struct mapping *mapping);

/* Takes in the pieces after it, up to `end`, that madvise has split from it. */
void rejoin(struct process *process, struct mapping *mapping, __u64 end, bool for_fork);

/* mappings.c */

/* Until a snapshot or a call confirms them; those that none does are then taken to have gone. */
void doubt_mappings(struct process *process);
void drop_unconfirmed_mappings(struct timeline *timeline, struct process *process);

void inherit_mappings(struct timeline *timeline, struct process *child, struct process *parent,
		      const struct record_fork *record);

/* `how` is NULL when the end was not seen, and then there are no events. */
void leave_address_space(struct timeline *timeline, struct process *process, const char *how);
void on_map(struct timeline *timeline, const struct record_map *record);
void on_unmap(struct timeline *timeline, const struct record_range *record);
void on_advise(struct timeline *timeline, const struct record_range *record);
void on_remap(struct timeline *timeline, const struct record_remap *record);

/* connections.c */

void on_connect_start(struct timeline *timeline, const struct record_connect *record);
void on_connect_end(struct timeline *timeline, const struct record_connect *record);
void on_listen(struct timeline *timeline, const struct record_listen *record);
void close_connections(struct timeline *timeline, struct job *job);
