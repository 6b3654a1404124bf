/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Records: all that the timeline ever learns, from the kernel or from anywhere else. The same
 * records always give the same output.
 */
#pragma once

#include "base/text.h"

#include "bpf/control.h"
#include "bpf/records.h"

/* In a header. */
#define NO_JOB 0xffffffffU

/* A step is its number, plus its heterogeneous component (if any) + 1 in the top byte. */
#define NO_STEP 0xffffffffU
#define STEP_EXTERN 0xfffffffcU
#define STEP_BATCH 0xfffffffbU
#define STEP_INTERACTIVE 0xfffffffaU
#define STEP_COMPONENT_SHIFT 24
#define STEP_NUMBER_MASK ((1U << STEP_COMPONENT_SHIFT) - 1)

#define NODE_NAME_SIZE 72

enum user_record_type {
	RECORD_WATCH_START = RECORD_FIRST_OF_USER_SPACE, /* record_watch_start: always the first */
	RECORD_WATCH_END,				 /* record_header: always the last */
	RECORD_JOB_START,				 /* record_job_start */
	RECORD_JOB_END,					 /* record_header */
	RECORD_MEMORY,					 /* record_memory */
	RECORD_PROCESS_GONE, /* record_header: it has left the job, or exited unseen */
	RECORD_CHECKPOINT,   /* record_header: the holders are asked for */
	RECORD_LOST,	     /* record_lost */
};

struct record_watch_start {
	struct record_header header;
	__u64 clock_offset; /* added to a record's time, gives ns since 1970 */
	char node[NODE_NAME_SIZE];
};

struct record_job_start {
	struct record_header header;
	__u32 run;
	__u32 joined_late;
};

struct record_lost {
	struct record_header header;
	__u64 counts[LOSS_COUNT]; /* since the last such record */
};

/* What the job's cgroup is charged for. Any figure may be UNKNOWN. */
struct memory_use {
	__u64 anon;
	__u64 shmem;
	__u64 cache;
	__u64 kernel;
	__u64 limit;
};

struct record_memory {
	struct record_header header;
	struct memory_use use;
};

/* Room for any record. */
union record {
	struct record_header header;
	struct record_cgroup cgroup;
	struct record_fork fork;
	struct record_exit exit;
	struct record_oom_kill oom_kill;
	struct record_segment segment;
	struct record_path path;
	struct record_map map;
	struct record_range range;
	struct record_remap remap;
	struct record_connect connect;
	struct record_listen listen;
	struct record_failure failure;
	struct record_signal signal;
	struct record_process process;
	struct record_watch_start watch_start;
	struct record_job_start job_start;
	struct record_lost lost;
	struct record_memory memory;
};

/* The header of a record that user space makes, about no process. */
struct record_header make_header(int type, size_t size, __u64 time, __u32 job);

/* Replaces the text with the record's whole path. "..." stands where a part is missing. */
const char *record_full_path(const struct record_path *record, struct text *path);

/* For a RECORD_SEGMENT: replaces the text with the segment's name, and gives its kind. */
const char *record_segment_name(const struct record_path *record, struct text *name);
void text_add_sysv_name(struct text *text, __u32 key);

/* As Slurm writes it: batch, 0, 0+1. Nothing for NO_STEP. */
void text_add_step(struct text *text, __u32 step);

/* Reads a step in any letter case, and gives the rest of the text; NULL if there is none. */
const char *scan_step(const char *text, __u32 *step);
