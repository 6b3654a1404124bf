// SPDX-License-Identifier: GPL-2.0-only
/* Which segments each address space has mapped, and where. */
#include "timeline/model.h"

#include <search.h>

#define EVERYWHERE 0, ~0ULL

struct mapping {
	__u64 start;
	__u64 end;
	__u64 origin; /* where the call put it, which is how shmdt names it after any split */
	struct use *use;
	bool dont_fork;
};

/* Mappings never overlap each other, so they are ordered, and a range equals any it touches. */
static int compare_ranges(const void *left, const void *right)
{
	const struct mapping *a = left, *b = right;

	if (a->end <= b->start)
		return -1;
	return b->end <= a->start;
}

/* The lowest mapping that overlaps the range. */
static struct mapping *first_in(const struct process *process, __u64 start, __u64 end)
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

static struct address_space *space_of(struct process *process)
{
	if (!process->space) {
		process->space = allocate(sizeof(*process->space));
		process->space->users = 1;
	}
	return process->space;
}

static struct mapping *insert(struct process *process, struct mapping mapping)
{
	struct mapping *copy = allocate(sizeof(*copy));

	*copy = mapping;
	copy->use->mappings++;
	or_out_of_memory(tsearch(copy, &space_of(process)->mappings, compare_ranges));
	return copy;
}

/* Gives the upper part. */
static struct mapping *split(struct process *process, struct mapping *mapping, __u64 address)
{
	struct mapping upper = *mapping;

	upper.start = address;
	mapping->end = address;
	return insert(process, upper);
}

/* The lowest mapping in the range, split from whatever part of it lies outside. */
static struct mapping *isolate_first(struct process *process, __u64 start, __u64 end)
{
	struct mapping *mapping = first_in(process, start, end);

	if (mapping && mapping->start < start)
		mapping = split(process, mapping, start);
	if (mapping && mapping->end > end)
		split(process, mapping, end);
	return mapping;
}

/* madvise splits what one call mapped; to the user it is still one mapping. */
static void rejoin(struct process *process, struct mapping *mapping, __u64 end, bool for_fork)
{
	struct mapping *next;

	while ((next = first_in(process, mapping->end, end)) && next->start == mapping->end &&
	       next->use == mapping->use && next->origin == mapping->origin &&
	       !(for_fork && next->dont_fork)) {
		__u64 joined_end = isolate_first(process, mapping->end, end)->end;

		tdelete(next, &process->space->mappings, compare_ranges);
		free(next);
		mapping->end = joined_end;
		mapping->use->mappings--;
	}
}

static void count_mapper(struct use *use, __u64 serial)
{
	size_t low = 0, high = use->mapper_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (use->mappers[middle] == serial)
			return;
		if (use->mappers[middle] < serial)
			low = middle + 1;
		else
			high = middle;
	}
	*APPEND(use->mappers, use->mapper_count) = 0;
	memmove(&use->mappers[low + 1], &use->mappers[low],
		(use->mapper_count - 1 - low) * sizeof(serial));
	use->mappers[low] = serial;
}

static void emit_mapping(struct timeline *timeline, const struct mapping *mapping,
			 enum event_type type, const char *how)
{
	struct event event = begin_segment_event(timeline, mapping->use, type);

	event.address = mapping->start;
	event.bytes = mapping->end - mapping->start;
	event.detail = how;
	/* Only an mmap's own record brings a fresh figure. */
	if (timeline->header->type != RECORD_MAP || type != EVENT_MMAP)
		event.resident = UNKNOWN;
	emit(timeline, mapping->use->job, &event);
}

static void gain(struct timeline *timeline, struct process *process, struct mapping mapping,
		 const char *how)
{
	struct segment *segment = mapping.use->segment;

	/* The segment's end was seen but this mapping's was not. */
	if (!segment)
		return;
	mapping.use = use_segment(timeline, segment, process->job);
	insert(process, mapping);
	count_mapper(mapping.use, process->serial);
	if (mapping.use->row.first_mapped == UNKNOWN)
		mapping.use->row.first_mapped = timeline->time;
	mapping.use->row.last_unmapped = UNKNOWN;
	emit_mapping(timeline, &mapping, EVENT_MMAP, how);
	review_segment(timeline, segment);
}

/* Takes the mapping out, but leaves its hold on the segment to the caller. */
static struct mapping detach(struct timeline *timeline, struct process *process,
			     struct mapping *mapping, const char *how)
{
	struct mapping taken = *mapping;

	if (how && taken.use->job) {
		if (taken.use->mappings == 1)
			taken.use->row.last_unmapped = timeline->time;
		emit_mapping(timeline, mapping, EVENT_MUNMAP, how);
	}
	tdelete(mapping, &process->space->mappings, compare_ranges);
	free(mapping);
	return taken;
}

static void unmap_range(struct timeline *timeline, struct process *process, __u64 start, __u64 end,
			const char *how)
{
	struct mapping *mapping;

	while ((mapping = isolate_first(process, start, end))) {
		rejoin(process, mapping, end, false);
		release_use(timeline, detach(timeline, process, mapping, how).use);
	}
}

void leave_address_space(struct timeline *timeline, struct process *process, const char *how)
{
	if (process->space && !--process->space->users) {
		unmap_range(timeline, process, EVERYWHERE, how);
		free(process->space);
	}
	process->space = NULL;
}

void inherit_mappings(struct timeline *timeline, struct process *child, struct process *parent,
		      bool shares_memory)
{
	if (shares_memory) {
		child->space = space_of(parent);
		child->space->users++;
		return;
	}
	for (struct mapping *at = first_in(parent, EVERYWHERE); at;
	     at = first_in(parent, at->end, ~0ULL)) {
		if (at->dont_fork)
			continue;
		rejoin(parent, at, ~0ULL, true);
		gain(timeline, child, *at, "fork");
	}
}

/* Unless the caller chose the address, it was free: another thread's munmap has yet to return. */
static const char *how_displaced(bool fixed)
{
	return fixed ? "replaced" : "munmap";
}

void on_map(struct timeline *timeline, const struct record_map *record)
{
	struct process *process = current_process(timeline);
	struct mapping mapping = {
		.start = record->address,
		.end = record->address + record->length,
		.origin = record->address,
	};
	struct segment *segment;

	if (!process || mapping.end <= mapping.start)
		return;
	unmap_range(timeline, process, mapping.start, mapping.end, how_displaced(record->fixed));
	segment = find_segment(timeline, record->segment.id);
	if (!segment)
		return;
	mapping.use = use_segment(timeline, segment, process->job);
	update_segment(segment, &record->segment);
	gain(timeline, process, mapping, record->call == CALL_SHMAT ? "shmat" : "mmap");
}

static void detach_sysv(struct timeline *timeline, struct process *process, __u64 address)
{
	const struct use *use = NULL;
	struct mapping *mapping;

	for (__u64 from = address; (mapping = first_in(process, from, ~0ULL));) {
		const struct segment *segment = mapping->use->segment;

		from = mapping->end;
		if (mapping->origin != address || (use && mapping->use != use) || !segment ||
		    !segment->is_sysv)
			continue;
		use = mapping->use;
		/* As in the kernel, the first piece decides how far to look. */
		if (from - address >= segment->bytes)
			from = ~0ULL;
		release_use(timeline, detach(timeline, process, mapping, "shmdt").use);
	}
}

void on_unmap(struct timeline *timeline, const struct record_range *record)
{
	struct process *process = current_process(timeline);

	if (!process)
		return;
	if (record->call == CALL_SHMDT)
		detach_sysv(timeline, process, record->address);
	else
		unmap_range(timeline, process, record->address, record->address + record->length,
			    how_displaced(record->call == CALL_MAP_FIXED));
}

void on_advise(struct timeline *timeline, const struct record_range *record)
{
	struct process *process = current_process(timeline);
	__u64 end = record->address + record->length;
	struct mapping *mapping;

	for (__u64 from = record->address; process && (mapping = isolate_first(process, from, end));
	     from = mapping->end)
		mapping->dont_fork = record->call == CALL_DONTFORK;
}

/* The pieces of the old range, each holding its segment so that the move cannot free it. */
static struct mapping *take_for_remap(struct timeline *timeline, struct process *process,
				      const struct record_remap *record, size_t *count)
{
	/* A length of 0 copies the mapping at that address. */
	__u64 end = record->old_address + max_u64(record->old_length, 1);
	struct mapping *pieces = NULL;
	struct mapping *mapping;

	for (__u64 from = record->old_address; (mapping = first_in(process, from, end));) {
		struct mapping *piece = APPEND(pieces, *count);

		if (record->keeps_old) {
			*piece = *mapping;
			piece->start = max_u64(piece->start, from);
			piece->end = min_u64(piece->end, end);
			piece->use->mappings++;
		} else {
			*piece = detach(timeline, process, isolate_first(process, from, end),
					"mremap");
		}
		from = piece->end;
		if (from == end)
			piece->end = record->old_address +
				     max_u64(record->new_length, record->old_length);
	}
	return pieces;
}

void on_remap(struct timeline *timeline, const struct record_remap *record)
{
	__u64 shift = record->new_address - record->old_address;
	__u64 new_end = record->new_address + record->new_length;
	struct process *process = current_process(timeline);
	struct mapping *pieces;
	size_t count = 0;

	if (!process)
		return;
	pieces = take_for_remap(timeline, process, record, &count);
	unmap_range(timeline, process, record->new_address, new_end, how_displaced(record->fixed));
	for (size_t i = 0; i < count; i++) {
		struct mapping moved = pieces[i];

		moved.start += shift;
		moved.origin += shift;
		moved.end = min_u64(moved.end + shift, new_end);
		if (moved.start < moved.end)
			gain(timeline, process, moved, "mremap");
		release_use(timeline, pieces[i].use);
	}
	free(pieces);
}
