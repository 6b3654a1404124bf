/* SPDX-License-Identifier: GPL-2.0-only */
/* The live table. */
#pragma once

#include "output/columns.h"
#include "output/describe.h"
#include "output/table_line.h"

/* What the usual table says of where a process is. */
enum place_column { PLACE_NONE, PLACE_STEP, PLACE_JOB_AND_STEP };

struct table_options {
	struct column *columns; /* chosen with --format; none for the usual table */
	size_t column_count;
	bool no_header;
	bool parsable;
	bool shows_all;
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

/* Chosen columns have no place for a count, or for a line that is no event. */
bool table_is_usual(const struct table *table);

void table_add_header(struct text *line, struct table *table);

void table_add_line(struct text *text, struct table *table, const struct table_line *line);

/* A whole table of an array of rows, with the chosen columns or else the usual ones. */
void table_add_rows(struct text *text, const struct table_options *options, struct columns usual,
		    const void *rows, size_t row_size, size_t count);
