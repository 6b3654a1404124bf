// SPDX-License-Identifier: GPL-2.0-only
/* The ranges that a process has mapped, in a tree. */
#include "timeline/address_space.h"

#include "timeline/segments.h"

#include <search.h>

/* Mappings never overlap each other, so they are ordered, and a range equals any it touches. */
static int compare_ranges(const void *left, const void *right)
{
	const struct mapping *a = left, *b = right;

	if (a->end <= b->start)
		return -1;
	return b->end <= a->start;
}

struct mapping *first_in(const struct process *process, __u64 start, __u64 end)
{
	struct mapping range = {.start = start, .end = end};
	struct mapping *lowest = NULL;
	struct mapping **found;

	while (process->space && range.start < range.end &&
	       (found = tfind(&range, &process->space->mappings, compare_ranges))) {
		lowest = *found;
		range.end = lowest->start;
	}
	return lowest;
}

struct address_space *space_of(struct process *process)
{
	if (!process->space) {
		process->space = allocate(sizeof(*process->space));
		process->space->users = 1;
		process->space->owner = process->pid;
	}
	return process->space;
}

static struct mapping *insert(struct process *process, struct mapping mapping)
{
	struct mapping *copy = allocate(sizeof(*copy));

	*copy = mapping;
	copy->use->row.mappings++;
	or_out_of_memory(tsearch(copy, &space_of(process)->mappings, compare_ranges));
	return copy;
}

void insert_mapping(struct process *process, struct mapping mapping)
{
	insert(process, mapping);
}

void remove_mapping(struct process *process, struct mapping *mapping)
{
	tdelete(mapping, &process->space->mappings, compare_ranges);
	free(mapping);
}

/* Gives the upper part. */
static struct mapping *split(struct process *process, struct mapping *mapping, __u64 address)
{
	struct mapping upper = *mapping;

	upper.start = address;
	mapping->end = address;
	return insert(process, upper);
}

struct mapping *isolate_first(struct process *process, __u64 start, __u64 end)
{
	struct mapping *mapping = first_in(process, start, end);

	if (mapping && mapping->start < start)
		mapping = split(process, mapping, start);
	if (mapping && mapping->end > end)
		split(process, mapping, end);
	return mapping;
}

/* madvise splits what one call mapped; to the user it is still one mapping. */
void rejoin(struct process *process, struct mapping *mapping, __u64 end, bool for_fork)
{
	struct mapping *next;

	while ((next = first_in(process, mapping->end, end)) && next->start == mapping->end &&
	       next->use == mapping->use && next->origin == mapping->origin &&
	       next->attachment == mapping->attachment &&
	       next->unconfirmed == mapping->unconfirmed && !(for_fork && next->dont_fork)) {
		__u64 joined_end = isolate_first(process, mapping->end, end)->end;

		remove_mapping(process, next);
		mapping->end = joined_end;
		mapping->use->row.mappings--;
	}
}
