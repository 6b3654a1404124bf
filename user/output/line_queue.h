/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Holds the table's lines back, in order, until it is known which are minor and which the report
 * cites. Live, a line waits for SHORT_LIFE at most. In a replay it waits until the queue is full.
 */
#pragma once

#include "findings/report.h"
#include "output/table_line.h"

#define MAX_QUEUED_LINES 16384

struct line_queue;

/* Unless it `folds`, no line is made minor or left out. */
struct line_queue *line_queue_new(bool folds, bool is_replay, line_consumer *consume,
				  void *context);
void line_queue_put(struct line_queue *queue, const struct table_line *line);
void line_queue_put_report(struct line_queue *queue, const struct report *report);

/* Passes on what is due by this time (NEVER for all). Gives the time of the first line left. */
__u64 line_queue_advance(struct line_queue *queue, __u64 time);

/* Passes on what is left. */
void line_queue_finish(struct line_queue *queue);
