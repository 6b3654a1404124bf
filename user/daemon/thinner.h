/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps a recording within its size. From half of it on, records wait in memory, a period at a
 * time. Of a period that passes without a grave failure only the failures and the memory samples
 * are written. One that has such a failure is written whole behind a checkpoint, as are the one
 * before it and the job's last two, so that the findings have what led up to the end. What does
 * not fit is taken back and counted, so the limit holds whatever the job does.
 */
#pragma once

#include "record/writer.h"
#include "timeline/timeline.h"

struct period {
	struct text checkpoint;
	struct text records;
	struct text failures;
	__u64 routine; /* how many records are not among the failures */
	__u64 began;
	bool is_grave;
};

struct thinner {
	struct writer *writer;
	const struct timeline *timeline;
	__u32 job;
	__u64 limit;
	bool is_on;
	bool is_finished;
	struct period older, newer;
	__u64 crowded_until; /* until then, checkpoints leave the segments out */
	struct gap {
		bool is_open; /* records were left out since the last checkpoint */
		struct record_lost untold;
		__u64 told; /* when a count of them was last written */
	} gap;
};

/* Call before the timeline has the record. */
void thinner_put(struct thinner *thinner, const union record *record);
/* Call after it has; this is where checkpoints are made. */
void thinner_advance(struct thinner *thinner, bool needs_checkpoint);
void thinner_note_grave_failure(struct thinner *thinner);
/* Writes what waits, whole if it fits. Room is left for the job's and the watch's end alone. */
void thinner_finish(struct thinner *thinner);
