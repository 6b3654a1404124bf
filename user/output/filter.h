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

bool filter_passes(const struct filter *filter, const struct event *event);
