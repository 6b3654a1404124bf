/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Folds like lines of the table into one. Of a burst of events the first few are shown, and of
 * minor lines none. The rest are counted, and told of when they pause, and now and then until they
 * do.
 */
#pragma once

#include "output/table_line.h"

/* Start from {0} and the consumer. */
struct coalescer {
	line_consumer *consume;
	void *context;
	struct burst *bursts;
	__u64 last_shown; /* the latest time of a line */
	__u64 due;
};

/* Lines must come in time order, and go out so. */
void coalescer_put(struct coalescer *coalescer, const struct table_line *line);

/* Tells what is due by this time (since 1970; NEVER for all), and gives when more will be. */
__u64 coalescer_advance(struct coalescer *coalescer, __u64 time);
