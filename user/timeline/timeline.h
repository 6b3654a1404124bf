/* SPDX-License-Identifier: GPL-2.0-only */
/* The correlator: turns records into events, and into the lives of objects. It does no I/O. */
#pragma once

#include "timeline/rows.h"

struct timeline;

struct timeline *timeline_new(row_consumer *consume, void *context);
void timeline_free(struct timeline *timeline);

/* For timelines whose rows go to one output: no segment number is then used twice. */
void timeline_share_numbers(struct timeline *timeline, struct timeline *with);

/* Of the jobs that start from now on: see struct row_job. */
void timeline_set_instance(struct timeline *timeline, __u64 instance);

/* False for a sample that only repeats what is known, and so need not be recorded. */
bool timeline_is_changed_by(struct timeline *timeline, const union record *record);

void timeline_put(struct timeline *timeline, const union record *record);

/*
 * Whether the record can mean nothing to another node: it takes no segment number, and is no
 * deletion, listener or death, which the findings compare across nodes.
 */
bool timeline_keeps_to_node(struct timeline *timeline, const union record *record);

/* Only asking the kernel can tell whether a segment without pages still exists. */
enum segment_selection {
	SEGMENTS_NEWLY_IN_DOUBT, /* in doubt since this was last asked for */
	SEGMENTS_IN_DOUBT,	 /* no name or mapping is left, or its end is yet to be explained */
	SEGMENTS_ALL,
	SEGMENTS_TO_RESYNC, /* all too, as any may have lost a record */
};

/* Gives an array of the kernel's ids, to be freed. */
__u64 *timeline_select_segments(struct timeline *timeline, enum segment_selection selection,
				size_t *count);

enum process_selection {
	PROCESSES_TO_SNAPSHOT, /* events alone cannot tell what they hold */
	PROCESSES_ALL,
};

/* Gives an array of pids, to be freed. */
__u32 *timeline_select_processes(struct timeline *timeline, enum process_selection selection,
				 size_t *count);

/* Gives records from which another timeline could go on: a checkpoint. */
void timeline_restate(const struct timeline *timeline, record_consumer *consume, void *context);
/* A smaller one, for a recording that is short of room. Its reader gives up the segments so far. */
void timeline_restate_without_segments(const struct timeline *timeline, record_consumer *consume,
				       void *context);

void timeline_restate_segment(const struct timeline *timeline, __u64 id, record_consumer *consume,
			      void *context);
void timeline_state_totals(const struct timeline *timeline, __u32 id, record_consumer *consume,
			   void *context);

/* What the findings will want to know after a failure, and no event tells. */
struct question {
	enum { NO_QUESTION, WHO_FILLED_DEVICE, WHO_HOLDS_PORT } kind;
	__u32 job;
	__u32 subject;
	__u32 network;
};

bool timeline_take_question(struct timeline *timeline, struct question *question);

/* Gives an array of the inode numbers of the job's segments on a device, to be freed. */
__u64 *timeline_select_inodes(struct timeline *timeline, __u32 job, __u32 device, size_t *count);

/* Gives a ROW_SEGMENT, as it stands so far, for each job's use of a segment that has a name. */
void timeline_list_named(const struct timeline *timeline, row_consumer *consume, void *context);

/* The last 256 that segments were on. */
const __u32 *timeline_recent_devices(const struct timeline *timeline, size_t *count);
