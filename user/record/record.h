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
	RECORD_LOST,					 /* record_lost */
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
	struct record_watch_start watch_start;
	struct record_job_start job_start;
	struct record_lost lost;
};

/* The header of a record that user space makes, about no process. */
struct record_header make_header(int type, size_t size, __u64 time, __u32 job);

/* Replaces the text with the record's whole path. "..." stands where a part is missing. */
const char *record_full_path(const struct record_path *record, struct text *path);

/* As Slurm writes it: batch, 0, 0+1. Nothing for NO_STEP. */
void text_add_step(struct text *text, __u32 step);

/* Reads a step in any letter case, and gives the rest of the text; NULL if there is none. */
const char *scan_step(const char *text, __u32 *step);
