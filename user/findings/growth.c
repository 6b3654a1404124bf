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
static double bytes_at(const struct growth *growth, struct memory_sample end, __u64 time)
{
	struct memory_sample before = growth->samples[0], after = end;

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

double steady_rate(const struct growth *growth, __u64 start, __u64 end, __u64 limit)
{
	struct memory_sample kill = {end, limit}, first;
	size_t skipped = 0;
	double rate;
	__u64 span;

	/* In the first quarter of its run, a program takes its working memory. */
	while (skipped < growth->count && growth->samples[skipped].time < start + (end - start) / 4)
		skipped++;
	if (growth->count - skipped < 2)
		return 0;
	first = growth->samples[skipped];
	span = (end - first.time) / SPANS;
	if (!span || is_at_least(first.bytes, 100 - LEAST_RISE, limit))
		return 0;
	rate = (double)(limit - first.bytes) / (double)(end - first.time);
	for (__u64 from = first.time; from + span <= end; from += span) {
		double percent =
			100 * (bytes_at(growth, kill, from + span) - bytes_at(growth, kill, from)) /
			(rate * (double)span);

		if (percent < 100 - STEADY_WITHIN || percent > 100 + STEADY_WITHIN)
			return 0;
	}
	return rate * SECOND;
}

bool has_jumped(const struct growth *growth, __u64 time, __u64 limit)
{
	__u64 before = growth->last.time - growth->samples[0].time;

	return growth->count > 1 && !is_at_least(growth->last.bytes, BEFORE_A_JUMP, limit) &&
	       (double)(limit - growth->last.bytes) * (double)before >
		       SPANS * (double)growth->last.bytes * (double)(time - growth->last.time);
}
