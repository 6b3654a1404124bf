/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the timeline gives to the outputs. Every number is a __u64 that may be UNKNOWN, and every
 * string is raw and may be NULL. Times are ns since 1970. A row is valid only during its call.
 */
#pragma once

#include "record/record.h"

enum event_type {
	EVENT_JOB_START,
	EVENT_JOB_END,
	EVENT_FORK,
	EVENT_EXEC,
	EVENT_EXIT,
	EVENT_CREATE,
	EVENT_RESIZE,
	EVENT_FREE,
	EVENT_MMAP,
	EVENT_MUNMAP,
	EVENT_UNLINK,
	EVENT_CONNECT_START,
	EVENT_CONNECT,
	EVENT_LISTEN,
	EVENT_OOM_KILL,
	EVENT_ERROR,
	EVENT_SIGNAL,
	EVENT_LOST,
	EVENT_TYPE_COUNT,
};

extern const char *const event_names[EVENT_TYPE_COUNT];

/* The start of every row. */
struct row_job {
	const char *node;
	__u64 job;
	__u64 run;
};

struct row_process {
	__u64 step;
	__u64 pid;
	__u64 ppid;
	__u64 uid;
	const char *comm;
};

struct event {
	struct row_job of;
	enum event_type type;
	const char *event; /* the type's name */
	__u64 time;
	__u64 elapsed;
	struct row_process process;
	__u64 segment;
	const char *name;
	__u64 address;
	__u64 bytes;
	__u64 resident;
	struct endpoint local;
	struct endpoint remote;
	__u64 error;  /* 0 on success */
	__u64 status; /* as from wait(); for a signal, as if it had killed */
	__u64 duration;
	__u64 actor_job; /* NO_JOB: outside every job */
	const char *detail;
	__u64 tmpfs_size; /* at a SIGBUS, whose detail has these in words; else 0 */
	__u64 tmpfs_free;
};

bool event_is_failure(const struct event *event);

struct segment_row {
	struct row_job of;
	__u64 segment;
	const char *kind;
	const char *name;
	__u64 creator_pid;
	__u64 created;
	__u64 first_mapped;
	__u64 unlinked;
	__u64 last_unmapped;
	__u64 freed;
	__u64 bytes;
	__u64 peak_resident;
	__u64 mappers;
	const char *state;
};

struct connection_row {
	struct row_job of;
	struct row_process process;
	__u64 started;
	__u64 duration;
	struct endpoint local;
	struct endpoint remote;
	const char *interface;
	__u64 error;
};

struct process_row {
	struct row_job of;
	struct row_process process;
	__u64 started;
	__u64 ended;
	__u64 status;
	__u64 peak_rss;
};

struct memory_row {
	struct row_job of;
	__u64 time;
	struct memory_use use;
	__u64 shmem_deleted;
};

/* One hold of one process on a segment; or a segment that none of the job's processes holds. */
struct holder_row {
	struct row_job of;
	__u64 time;
	__u64 segment;
	const char *kind;
	const char *name;
	const char *state;
	__u64 device;
	__u64 inode;
	__u64 bytes;
	__u64 resident;
	struct row_process process;
	const char *how;
	__u64 address;
	__u64 length;
};

struct share {
	__u32 pid;
	char comm[COMM_SIZE + 1];
	struct rss rss;
};

#define LARGEST_OTHERS 4

/* Who held the memory at a job's first OOM kill. All but the victim's is from the last sample. */
struct oom_account {
	struct share victim;
	const char *scope;
	__u64 limit;
	struct share others[LARGEST_OTHERS]; /* the largest first */
	size_t other_count;		     /* of all that were sampled */
	struct memory_row memory;	     /* its time is 0 if there was no sample */
	__u64 time;
};

struct tally {
	__u64 count;
	__u64 bytes;
};

struct job_summary {
	struct row_job of;
	bool ended;
	bool joined_late;
	__u64 elapsed;
	__u64 events[EVENT_TYPE_COUNT];
	__u64 failures[EVENT_TYPE_COUNT];
	__u64 losses[LOSS_COUNT];
	__u64 processes;
	__u64 programs_of_32_bits;
	__u64 segments;
	__u64 connects;
	__u64 freed;
	struct oom_account oom;
	struct tally named;   /* left when the job or the watch ended */
	struct tally deleted; /* the same, without a name */
};

enum row_kind {
	ROW_EVENT,
	ROW_SEGMENT,
	ROW_CONNECTION,
	ROW_PROCESS,
	ROW_MEMORY,
	ROW_HOLDER,
	ROW_SUMMARY,
};

/* An object's row comes when its life ends, or else with the end of its job or of the watch. */
typedef void row_consumer(void *context, enum row_kind kind, const void *row);
