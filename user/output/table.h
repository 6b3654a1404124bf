/* SPDX-License-Identifier: GPL-2.0-only */
/* The live table. */
#pragma once

#include "output/columns.h"
#include "output/describe.h"

/* What the usual table says of where a process is. */
enum place_column { PLACE_NONE, PLACE_STEP, PLACE_JOB_AND_STEP };

struct table_options {
	struct column *columns; /* chosen with --format; none for the usual table */
	size_t column_count;
	bool no_header;
	bool parsable;
};

struct table {
	struct table_options options;
	enum place_column place;
	size_t node_width; /* 0 unless there are several nodes */
	size_t width;
	bool colour;
	struct description description;
	struct text cell;
};

void table_init(struct table *table, const struct table_options *options, size_t width,
		bool colour);
void table_free(struct table *table);

/* Only the usual table folds bursts: chosen columns have no place for a count. */
bool table_folds(const struct table *table);

void table_add_header(struct text *line, struct table *table);

/* A line for `count` like events, of which this is the last. */
void table_add_event(struct text *line, struct table *table, const struct event *event,
		     __u64 count);

/* A whole table of an array of rows, with the chosen columns or else the usual ones. */
void table_add_rows(struct text *text, const struct table_options *options, struct columns usual,
		    const void *rows, size_t row_size, size_t count);
