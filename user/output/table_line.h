/* SPDX-License-Identifier: GPL-2.0-only */
/* A line of the usual table, on its way there. */
#pragma once

#include "timeline/rows.h"

/* In a folded line, for what its events do not share. */
#define SEVERAL "several"

/* The event of any kind but the first has no type, and its `detail` is the line's escaped text. */
enum line_kind {
	LINE_EVENT,
	LINE_MEMORY,
	LINE_CAUSE,
	/* Until they are counted, each of these stands for one, which its `detail` names. */
	LINE_SHORT_COMMANDS,
	LINE_SMALL_SEGMENTS,
	LINE_FAILED_CALLS, /* until then it has its event's type and detail */
};

/* What the report makes of it. */
enum line_weight { UNCITED, CITED, BLAMED };

struct table_line {
	enum line_kind kind;
	enum line_weight weight;
	const struct event *event;
	__u64 count; /* of like lines, of which this is the last */
};

/* The line is valid only during the call. */
typedef void line_consumer(void *context, const struct table_line *line);
