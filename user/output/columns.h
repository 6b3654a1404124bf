/* SPDX-License-Identifier: GPL-2.0-only */
/* The columns of every table, and how a cell is written. All formats are built on this. */
#pragma once

#include "record/values.h"
#include "timeline/rows.h"

enum cell_type {
	/* Numbers, in JSON too. */
	CELL_NUMBER,
	CELL_SECONDS,
	CELL_HUNDREDTHS,
	/* Strings. */
	CELL_SPAN,    /* for people: 58 min */
	CELL_CLOCK,   /* for people: 01:30:00 */
	CELL_ROUNDED, /* for people: billionths, to two places */
	CELL_SIZE,    /* for people: 1.5 GiB */
	CELL_TEXT,
	CELL_SHORT_TEXT, /* for people: a long one is cut */
	CELL_ESCAPED,	 /* a text that is escaped already */
	CELL_TIME,
	CELL_LOCAL_TIME, /* for people: as sacct writes it */
	CELL_STEP,
	CELL_ADDRESS,
	CELL_ENDPOINT,
	CELL_ERRNO,
	CELL_STATUS,
	CELL_JOB,
	CELL_DEVICE,
};

struct column {
	const char *name;
	size_t offset; /* of its value in the row */
	enum cell_type type;
	int width; /* in a table of chosen columns */
};

struct columns {
	const struct column *list;
	size_t count;
};

#define COLUMNS(list) ((struct columns){list, ARRAY_SIZE(list)})

struct columns columns_of(enum row_kind kind);

/* Adds the cell, or nothing if it is empty. Text is escaped, with the characters of `also`. */
void text_add_cell(struct text *text, const struct column *column, const void *row,
		   const char *also);
