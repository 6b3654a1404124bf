/* SPDX-License-Identifier: GPL-2.0-only */
/* Chooses the lines of the usual table: events, folded or not, the job's memory, and its causes. */
#pragma once

#include "findings/report.h"
#include "output/filter.h"
#include "output/table_line.h"

struct live_table_options {
	const struct filter *filter;
	bool shows_all;
	bool is_replay;
	line_consumer *consume;
	void *context;
};

struct live_table;

struct live_table *live_table_new(const struct live_table_options *options);

void live_table_put(struct live_table *table, enum row_kind kind, const void *row);
void live_table_put_report(struct live_table *table, const struct report *report);

/* Gives out what is due by this time (since 1970; NEVER for all), and says when more will be. */
__u64 live_table_advance(struct live_table *table, __u64 time);

/* Gives out the rest, and frees it. It may be NULL. */
void live_table_finish(struct live_table *table);
