/* SPDX-License-Identifier: GPL-2.0-only */
/* Narrows the table and the event files. A zeroed filter lets everything through. */
#pragma once

#include "timeline/rows.h"

struct time_bound {
	bool set;
	bool is_date; /* ns since 1970, rather than since the job started */
	__u64 ns;
};

struct filter {
	__u32 events; /* a bit for each event_type */
	const char **globs;
	size_t glob_count;
	__u32 *pids;
	size_t pid_count;
	bool failed;
	struct time_bound since;
	struct time_bound until;
};

/* What the time bounds have met, to tell why they let nothing through. */
struct times_seen {
	bool any_within;
	__u64 first, last; /* 0 until there is an event */
	__u64 longest_elapsed;
};

/* Whether it picks events by what they are, and not only by their time. */
bool filter_picks(const struct filter *filter);
bool filter_passes(const struct filter *filter, const struct event *event);

void filter_note_time(const struct filter *filter, const struct event *event,
		      struct times_seen *seen);
/* Says so, if there were events and the time bounds left out all of them. */
void filter_explain_times(const struct times_seen *seen);
