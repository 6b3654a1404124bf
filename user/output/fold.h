/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Folds bursts of like events, for the table. The first few of a burst are shown; the rest are
 * counted, and told of when the burst ends, and now and then while it lasts.
 */
#pragma once

#include "timeline/rows.h"

/* In a folded line, for what its events do not share. */
#define SEVERAL "several"

/* `count` events, of which this is the last. Its pid is UNKNOWN if they had several. */
typedef void fold_consumer(void *context, const struct event *last, __u64 count);

struct folder {
	struct burst *bursts;
	fold_consumer *consume;
	void *context;
};

void folder_put(struct folder *folder, const struct event *event);

/* Tells what is due by this time (since 1970; NEVER for all), and gives when more will be. */
__u64 folder_advance(struct folder *folder, __u64 time);
