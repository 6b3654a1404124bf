/* SPDX-License-Identifier: GPL-2.0-only */
/* How a job's memory rose to its limit: steadily, or in a jump. */
#pragma once

#include "base/base.h"

#define GROWTH_SAMPLES 64

/* Start from {0}. When it is full, every second sample goes. */
struct growth {
	struct memory_sample {
		__u64 time;
		__u64 bytes;
	} samples[GROWTH_SAMPLES], last;
	size_t count;
	__u64 seen;
	__u64 stride; /* less one */
};

void growth_add(struct growth *growth, __u64 time, __u64 bytes);

/* Bytes a second, if it rose steadily up to the limit, in a job of that start and end; else 0. */
double steady_rate(const struct growth *growth, __u64 start, __u64 end, __u64 limit);

/* Whether it was far from the limit at the last sample, and had not been rising that fast. */
bool has_jumped(const struct growth *growth, __u64 time, __u64 limit);
