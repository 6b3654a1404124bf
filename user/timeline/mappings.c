// SPDX-License-Identifier: GPL-2.0-only
/* Mappings coming and going, and their events. */
#include "timeline/mappings.h"

#include "timeline/address_space.h"
#include "timeline/segments.h"

/* How far apart a call and its record may be, when judging whether two calls overlapped. */
#define CALL_WINDOW (100 * MILLISECOND)

static void count_mapper(struct use *use, __u64 serial)
{
	size_t low = 0, high = use->row.mappers;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (use->mappers[middle] == serial)
			return;
		if (use->mappers[middle] < serial)
			low = middle + 1;
		else
			high = middle;
	}
	*APPEND(use->mappers, use->row.mappers) = 0;
	memmove(&use->mappers[low + 1], &use->mappers[low],
		(use->row.mappers - 1 - low) * sizeof(serial));
	use->mappers[low] = serial;
}

static const char how_found[] = "existing";

static void emit_mapping(struct timeline *timeline, const struct mapping *mapping,
			 enum event_type type, const char *how)
{
	struct event event = begin_segment_event(timeline, mapping->use, type);

	event.address = mapping->start;
	event.bytes = mapping->end - mapping->start;
	event.detail = how;
	event.is_found = how == how_found;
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
	mapping.unconfirmed = false;
	insert_mapping(process, mapping);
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
		if (taken.use->row.mappings == 1)
			taken.use->row.last_unmapped = timeline->time;
		emit_mapping(timeline, mapping, EVENT_MUNMAP, how);
	}
	remove_mapping(process, mapping);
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
		      const struct record_fork *record)
{
	if (record->shares_memory) {
		child->space = space_of(parent);
		child->space->users++;
		return;
	}
	if (record->forker_has_threads && parent->space) {
		parent->space->forked = timeline->time;
		parent->space->last_child = child->pid;
		if (timeline->time < parent->space->changed + CALL_WINDOW)
			request_snapshot(timeline, child);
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

/* The process of a call that changes its mappings, which a fork that overlapped may have copied. */
static struct process *changing_process(struct timeline *timeline)
{
	struct process *process = current_process(timeline);
	struct address_space *space = process ? space_of(process) : NULL;
	struct process *child;

	if (!space)
		return NULL;
	space->changed = timeline->time;
	child = space->last_child ? find_process(timeline, space->last_child) : NULL;
	if (child && timeline->time < space->forked + CALL_WINDOW)
		request_snapshot(timeline, child);
	space->last_child = 0;
	return process;
}

void doubt_mappings(struct process *process)
{
	for (struct mapping *at = first_in(process, EVERYWHERE); at;
	     at = first_in(process, at->end, ~0ULL))
		at->unconfirmed = true;
}

void drop_unconfirmed_mappings(struct timeline *timeline, struct process *process)
{
	struct mapping *mapping;

	for (__u64 from = 0; (mapping = first_in(process, from, ~0ULL));) {
		from = mapping->end;
		if (mapping->unconfirmed)
			release_use(timeline, detach(timeline, process, mapping, HOW_UNSEEN).use);
	}
}

static void confirm(struct mapping *known, const struct mapping *found)
{
	known->unconfirmed = false;
	known->dont_fork = found->dont_fork;
	/* It may have been attached anew, and shmdt goes by the attachment. */
	if (found->use->segment->is_sysv) {
		known->origin = found->origin;
		known->attachment = found->attachment;
	}
}

/* Confirms what is known of the range, and puts the rest right. */
static void reconcile(struct timeline *timeline, struct process *process, struct mapping found)
{
	const __u64 end = found.end;

	for (; found.start < end; found.start = found.end) {
		struct mapping *known = isolate_first(process, found.start, end);

		if (known && known->start == found.start) {
			found.end = known->end;
			if (known->use == found.use) {
				confirm(known, &found);
				continue;
			}
			release_use(timeline, detach(timeline, process, known, HOW_UNSEEN).use);
		} else {
			found.end = known ? known->start : end;
		}
		gain(timeline, process, found, how_found);
	}
}

static bool was_just_found(const struct timeline *timeline, const struct process *process,
			   const struct mapping *mapping)
{
	return mapping && mapping->found && timeline->time < process->snapshot_time + CALL_WINDOW;
}

void on_map(struct timeline *timeline, const struct record_map *record)
{
	bool found = record->call == CALL_NONE;
	struct process *process = found ? known_process(timeline) : changing_process(timeline);
	struct mapping mapping = {
		.start = record->address,
		.end = record->address + record->length,
		.origin = record->address - record->offset,
		.attachment = record->attachment,
		.dont_fork = record->dont_fork,
		.found = found,
	};
	struct segment *segment = find_segment(timeline, record->segment.id);
	const struct mapping *there;

	if (!process || mapping.end <= mapping.start)
		return;
	there = first_in(process, mapping.start, mapping.end);
	/* A snapshot may have seen this very mapping before its call returned. */
	found |= segment && !record->fixed && was_just_found(timeline, process, there) &&
		 there->use->segment == segment;
	if (!found) {
		unmap_range(timeline, process, mapping.start, mapping.end,
			    how_displaced(record->fixed));
		segment = find_segment(timeline, record->segment.id);
	}
	if (!segment)
		return;
	mapping.use = use_segment(timeline, segment, process->job);
	mapping.use->row.map_calls += !found;
	update_segment(segment, &record->segment);
	if (found)
		reconcile(timeline, process, mapping);
	else
		gain(timeline, process, mapping, record->call == CALL_SHMAT ? "shmat" : "mmap");
}

/* As in the kernel: the first piece that was attached there says which attachment is meant. */
static void detach_sysv(struct timeline *timeline, struct process *process, __u64 address)
{
	struct mapping *mapping;
	__u64 attachment = 0;

	for (__u64 from = address; (mapping = first_in(process, from, ~0ULL));) {
		const struct segment *segment = mapping->use->segment;

		from = mapping->end;
		if (mapping->origin != address || !segment || !segment->is_sysv ||
		    (attachment && mapping->attachment != attachment))
			continue;
		attachment = mapping->attachment;
		rejoin(process, mapping, ~0ULL, false);
		from = mapping->end - address >= segment->bytes ? ~0ULL : mapping->end;
		release_use(timeline, detach(timeline, process, mapping, "shmdt").use);
	}
}

void on_unmap(struct timeline *timeline, const struct record_range *record)
{
	struct process *process = changing_process(timeline);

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
	struct process *process = changing_process(timeline);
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
			piece->use->row.mappings++;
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

/* Whether another thread's use of the old range was told first, so that it has not what moved. */
static bool was_overtaken(struct timeline *timeline, const struct process *process,
			  const struct record_remap *record)
{
	const struct segment *moved = find_segment(timeline, record->segment_id);
	const struct mapping *source =
		first_in(process, record->old_address, record->old_address + 1);

	return moved && !moved->is_sysv && (!source || source->use->segment != moved);
}

static void map_at_destination(struct timeline *timeline, struct process *process,
			       const struct record_remap *record)
{
	struct mapping mapping = {.start = record->new_address,
				  .end = record->new_address + record->new_length};
	struct segment *segment;

	unmap_range(timeline, process, mapping.start, mapping.end, how_displaced(record->fixed));
	segment = find_segment(timeline, record->segment_id);
	if (!segment || mapping.end <= mapping.start)
		return;
	mapping.use = use_segment(timeline, segment, process->job);
	gain(timeline, process, mapping, "mremap");
}

void on_remap(struct timeline *timeline, const struct record_remap *record)
{
	__u64 shift = record->new_address - record->old_address;
	__u64 new_end = record->new_address + record->new_length;
	struct process *process = changing_process(timeline);
	struct mapping *pieces;
	size_t count = 0;

	if (!process)
		return;
	/* A snapshot may have missed the mapping as it moved, or seen it only where it went. */
	if (process->in_snapshot || record->moved_several || record->source_reused ||
	    was_just_found(timeline, process, first_in(process, record->new_address, new_end)))
		request_snapshot(timeline, process);
	if (was_overtaken(timeline, process, record)) {
		map_at_destination(timeline, process, record);
		request_snapshot(timeline, process);
		return;
	}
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
