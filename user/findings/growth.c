// SPDX-License-Identifier: GPL-2.0-only
#include "findings/growth.h"

#include "findings/thresholds.h"

#define SPANS 3

void growth_add(struct growth *growth, __u64 time, __u64 bytes)
{
	growth->last = (struct memory_sample){time, bytes};
	if (growth->seen++ & growth->stride)
		return;
	if (growth->count == GROWTH_SAMPLES) {
		for (size_t i = 0; i < GROWTH_SAMPLES / 2; i++)
			growth->samples[i] = growth->samples[2 * i];
		growth->count /= 2;
		growth->stride = 2 * growth->stride + 1;
	}
	growth->samples[growth->count++] = growth->last;
}

/* On the straight line between the samples around that time. */
static double bytes_at(const struct growth *growth, __u64 time)
{
	struct memory_sample before = growth->samples[0], after = growth->last;

	for (size_t i = 0; i < growth->count; i++) {
		if (growth->samples[i].time > time) {
			after = growth->samples[i];
			break;
		}
		before = growth->samples[i];
	}
	if (after.time <= before.time)
		return (double)before.bytes;
	return (double)before.bytes + ((double)after.bytes - (double)before.bytes) *
					      (double)(time - before.time) /
					      (double)(after.time - before.time);
}

/* The first quarter of the run is left out: a program takes its working memory then. */
double steady_rate(const struct growth *growth, __u64 time, __u64 limit)
{
	__u64 span = (growth->last.time - growth->samples[0].time) / (SPANS + 1);
	__u64 start = growth->last.time - SPANS * span;
	double rise = (double)growth->last.bytes - bytes_at(growth, start), rate;

	if (growth->count <= SPANS || !span || rise * 100 < (double)limit * LEAST_RISE)
		return 0;
	for (__u64 from = start; from < growth->last.time; from += span)
		if ((bytes_at(growth, from + span) - bytes_at(growth, from)) * SPANS * 100 <
		    rise * STEADY_RISE)
			return 0;
	rate = rise / (double)(SPANS * span);
	/* The line must lead to the limit, or something else made up the rest. */
	if (((double)growth->last.bytes + rate * (double)(time - growth->last.time)) * 100 <
	    (double)limit * (100 - LEAST_RISE))
		return 0;
	return rate * SECOND;
}

bool has_jumped(const struct growth *growth, __u64 time, __u64 limit)
{
	__u64 before = growth->last.time - growth->samples[0].time;

	return growth->count > 1 && !is_at_least(growth->last.bytes, BEFORE_A_JUMP, limit) &&
	       (double)(limit - growth->last.bytes) * (double)before >
		       SPANS * (double)growth->last.bytes * (double)(time - growth->last.time);
}
