/* SPDX-License-Identifier: GPL-2.0-only */
/* The timeline's own state, its jobs, and the making of events. Private to this folder. */
#pragma once

#include "base/tables.h"
#include "timeline/endings.h"
#include "timeline/peaks.h"
#include "timeline/pile.h"

#define RECENT_EXITS 1024
#define RECENT_LISTENERS 4096
#define RECENT_QUESTIONS 16
#define RECENT_DEVICES 256

struct job {
	__u32 id;
	__u64 started;
	bool unconfirmed; /* by the checkpoint in progress, as in the objects below */
	struct record_allocation *allocation;
	struct piled piled;
	struct overlap overlap;
	__u64 watermark;	  /* the cgroup's, which includes page cache */
	__u64 peak_kernel_memory; /* in the samples */
	__u64 waiting_listed;
	struct record_oom_kill last_oom_kill;
	struct job_summary summary;
	struct ending ending;
	__u64 ended_cpu;	   /* of the processes that are gone */
	__u64 rate_time, rate_cpu; /* the sample from which the next rate is taken */
	struct memory_row memory;  /* the last sample */
	UT_hash_handle hh;
};

struct timeline {
	row_consumer *consume;
	void *context;
	struct node_facts node;
	bool in_checkpoint;
	__u64 clock_offset;
	__u64 instance;

	/* The record being handled. */
	const struct record_header *header;
	char comm[COMM_SIZE + 1];
	__u64 time; /* ns since 1970; never goes back */
	struct text path;
	struct text errors, output;

	struct job *jobs;
	struct process *processes;
	struct connection *connections;
	struct segment *segments;
	struct segment *segments_by_name;
	struct segment *in_doubt;
	bool snapshots_needed;
	bool has_lost;
	bool has_unfollowed;
	size_t extra_name_bytes; /* of long names, and of a segment's further ones */
	__u64 recent_listeners[RECENT_LISTENERS];
	__u64 *last_segment_number;
	__u64 own_last_segment_number;
	__u64 last_count; /* of one process's holds */
	struct {
		struct question question;
		__u64 time;
		bool taken;
	} questions[RECENT_QUESTIONS];
	size_t open_questions;
	__u32 devices[RECENT_DEVICES]; /* the most recent first */
	size_t device_count;
	__u64 last_process_serial;
	struct {
		__u32 pid;
		__u64 started;
		bool oom_killed;
	} recent_exits[RECENT_EXITS];
};

/* The job of the current record's process, if that process is watched. */
struct job *watched_job(struct timeline *timeline);

/* An event in the job's timeline, at the current record's time and about its process. */
struct event begin_event(struct timeline *timeline, struct job *job, enum event_type type);
/* One that was given earlier, made anew. */
struct event begin_past_event(struct timeline *timeline, struct job *job, enum event_type type,
			      __u64 time, const struct row_process *process);
void set_actor(struct event *event, const struct record_header *header, const char *comm);
struct row_process row_process_of(const struct record_header *header, const char *comm);
void emit(struct timeline *timeline, struct job *job, const struct event *event);

struct job *find_job(struct timeline *timeline, __u32 id);
void close_job(struct timeline *timeline, struct job *job, bool ended);
