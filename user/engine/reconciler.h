/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one place where data flows back. A reconciler reads what a timeline does not know, and asks
 * the kernel. The answers reach the timeline as records, like all else.
 */
#pragma once

#include "engine/stream.h"
#include "timeline/timeline.h"

struct reconciler {
	struct stream *stream;
	struct timeline *timeline;
	__u32 job;   /* that the timeline has; NO_JOB if it has all */
	bool is_off; /* the job has ended, or is not on the node */
	__u64 next_sweep;
	__u64 next_full_sample;
	__u64 next_second_look;
	struct reconciler *prev, *next;
};

/* Learns what was there before we came, what lost events hid, and which segments have gone. */
void reconcile(struct reconciler *reconciler);

/* Of processes and segments. Unless it `must`, it keeps to its share of a core. */
void reconciler_sample(struct reconciler *reconciler, bool must);

/* The kernel may finish tearing down a killed process after its parent has reaped it. */
bool reconciler_is_settled(struct reconciler *reconciler, __u64 job_ended);

/* Call before a job's end, or the watch's. */
void reconciler_finish(struct reconciler *reconciler);
