/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps a timeline true by asking the kernel what events cannot tell. */
#pragma once

#include "capture/inspector.h"
#include "cli/options.h"
#include "inventory/inventory.h"
#include "timeline/timeline.h"

struct upkeep {
	struct inspector *inspector;
	struct timeline *timeline;
	__u32 job; /* that the timeline has; NO_JOB if it has all */
	__u64 next_sweep;
	__u64 next_full_sample;
	__u64 next_second_look;

	/* Sets `left_by` in a tmpfs's files where it can. Optional. */
	void (*name_jobs)(void *context, struct inventory *inventory, __u32 device);
	void *context;
};

/* Call after each wait. Only asking can tell whether a segment without pages still exists. */
void upkeep_resolve_doubts(struct upkeep *upkeep);

/* Learns what was there before we came or changed while we were deaf, and what findings will need.
 */
void upkeep_catch_up(struct upkeep *upkeep);

/* Of processes and segments. Unless it `must`, it keeps to its share of a core. */
void upkeep_sample(struct upkeep *upkeep, bool must);

/*
 * The kernel may finish tearing down a killed process after its parent has reaped it, and a crash's
 * function and line may be yet to come.
 */
bool upkeep_is_settled(struct upkeep *upkeep, __u64 job_ended);

/* Call before a job's end, or the watch's. */
void upkeep_finish(struct upkeep *upkeep);

/* The hooks look in one hierarchy, or for Slurm's jobs in HIERARCHY_COUNT. */
struct settings capture_settings(const struct capture_options *options,
				 const struct hierarchies *hierarchies, enum hierarchy only);

/*
 * Waits for records, a signal on fds[0], fds[1] (or -1) or the deadline; passes the records on, and
 * gives their size. A pause after a small batch lets the next gather, so that jobs seldom pay to
 * wake us.
 */
size_t await_records(struct inspector *inspector, const int fds[2], __u64 deadline,
		     size_t last_batch, __u64 pause);
