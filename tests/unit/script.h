/* SPDX-License-Identifier: GPL-2.0-only */
/* Feeds a timeline with made-up records, and keeps what comes out as text. */
#pragma once

#include "findings/report.h"
#include "record/writer.h"
#include "timeline/timeline.h"

#define JOB 7
#define PAGE 4096ULL

struct script {
	struct timeline *timeline;
	__u64 time;
	__u32 job;	     /* of the next records; any but JOB is not watched */
	struct text log;     /* "PID EVENT CELL...;" for each event */
	struct text objects; /* the other rows, as CSV */
	void (*on_event)(const struct event *event);

	/* These may be set after script_prepare(). */
	__u64 pace; /* between records */
	__u32 ppid;
	__u32 step;
	const char *comm;
	bool is_format_2;
	bool has_activity;
	struct analysis *analysis;		       /* gets every row too */
	struct writer *writer;			       /* gets every record too */
	void (*on_record)(const union record *record); /* before the timeline has it */
};

/* script_begin() in two parts. */
void script_prepare(struct script *script);
void script_start(struct script *script);

/* The job has started, and the log is empty. */
void script_begin(struct script *script);
void script_end(struct script *script);

/* Gives the log since the last call. */
const char *script_take(struct script *script);

/* Fills in the header, and sends it. */
void script_put(struct script *script, int type, __u32 pid, union record *record);
#define PUT(script, type, pid, ...)                                                                \
	script_put(script, RECORD_##type, pid, &(union record){__VA_ARGS__})

void script_path(struct script *script, int type, __u32 pid, const char *path,
		 struct segment_state segment);
void script_map(struct script *script, __u32 pid, __u64 id, __u64 page, __u64 pages);
void script_unmap(struct script *script, __u32 pid, __u64 page, __u64 pages);
