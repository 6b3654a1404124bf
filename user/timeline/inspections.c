// SPDX-License-Identifier: GPL-2.0-only
/* What processes are found to hold, and the list of every segment's holders. */
#include "timeline/inspections.h"

#include "timeline/address_space.h"
#include "timeline/mappings.h"
#include "timeline/segments.h"

/* After vfork or CLONE_VM, one of the processes already found may have this address space. */
static void join_address_space(struct timeline *timeline, struct process *process, __u64 memory_id)
{
	for (struct process *other = timeline->processes; other; other = other->hh.next) {
		if (other->space && other->space->memory_id == memory_id) {
			process->space = other->space;
			process->space->users++;
			return;
		}
	}
}

void on_process(struct timeline *timeline, const struct record_process *record)
{
	struct process *process = known_process(timeline);
	__u64 resident = record->rss.anon + record->rss.shmem + record->rss.file;

	/* Its exit was lost, and its pid is in use again. */
	if (process && process->started && record->started && process->started != record->started)
		on_process_gone(timeline);
	process = current_process(timeline);
	if (!process)
		return;
	process->started = record->started;
	if (process->row.started == UNKNOWN && record->started)
		process->row.started = record->started + timeline->clock_offset;
	process->row.peak_rss =
		max_u64(process->row.peak_rss == UNKNOWN ? 0 : process->row.peak_rss,
			max_u64(record->peak_rss, resident));
	process->sampled = true;
	process->unconfirmed = false;
	process->rss = record->rss;
	timeline->consume(
		timeline->context, ROW_RSS,
		&(struct rss_row){process->row.of, process->pid, timeline->time, record->rss});
	process->descriptor_count = 0;
	process->in_snapshot = record->is_snapshot;
	if (record->is_snapshot) {
		process->needs_snapshot = false;
		process->snapshot_time = timeline->time;
		/* It borrowed its parent's memory, and its exec was lost. */
		if (process->space && process->space->users > 1 && !record->may_share_memory &&
		    process->space->owner != process->pid)
			leave_address_space(timeline, process, NULL);
		if (!process->space && record->may_share_memory)
			join_address_space(timeline, process, record->memory_id);
		space_of(process)->memory_id = record->memory_id;
		doubt_mappings(process);
	}
}

void on_descriptor(struct timeline *timeline, const struct record_segment *record)
{
	struct segment *segment = find_segment(timeline, record->segment.id);
	struct process *process = known_process(timeline);

	if (!segment || !process)
		return;
	use_segment(timeline, segment, process->job);
	update_segment(segment, &record->segment);
	*APPEND(process->descriptors, process->descriptor_count) = segment->id;
}

void on_process_done(struct timeline *timeline)
{
	struct process *process = known_process(timeline);

	if (!process || !process->in_snapshot)
		return;
	process->in_snapshot = false;
	process->snapshot_time = timeline->time;
	drop_unconfirmed_mappings(timeline, process);
}

static void list_holder(struct timeline *timeline, struct use *use, const struct process *process,
			const struct mapping *mapping)
{
	const struct segment *segment = use->segment;
	struct holder_row row = {
		.of = use->row.of,
		.time = timeline->time,
		.segment = segment->number,
		.kind = segment->kind,
		.name = segment->name,
		.state = segment->named ? "named" : "deleted",
		.device = segment->identity.device,
		.inode = segment->identity.inode,
		.bytes = segment->bytes,
		.resident = segment->resident,
		.process = {.step = NO_STEP, .pid = UNKNOWN, .rank = UNKNOWN},
		.address = mapping ? mapping->start : UNKNOWN,
		.length = mapping ? mapping->end - mapping->start : UNKNOWN,
	};

	if (process) {
		row.process = process->row.process;
		row.how = mapping ? "mapping" : "descriptor";
	}
	use->holder_listed = true;
	if (!segment->early_free)
		timeline->consume(timeline->context, ROW_HOLDER, &row);
}

static void list_holds_of(struct timeline *timeline, const struct process *process)
{
	for (struct mapping *at = first_in(process, EVERYWHERE); at;
	     at = first_in(process, at->end, ~0ULL))
		if (at->use->job)
			list_holder(timeline, at->use, process, at);
	for (size_t i = 0; i < process->descriptor_count; i++) {
		struct segment *segment = find_segment(timeline, process->descriptors[i]);
		struct use *use = segment ? find_use(segment, process->job) : NULL;

		if (use)
			list_holder(timeline, use, process, NULL);
	}
}

void list_holders(struct timeline *timeline, struct job *job)
{
	for (struct process *process = timeline->processes; process; process = process->hh.next)
		if (process->job == job)
			list_holds_of(timeline, process);
	for (struct segment *segment = timeline->segments; segment; segment = segment->hh.next) {
		struct use *use = find_use(segment, job);

		if (!use)
			continue;
		if (!use->holder_listed)
			list_holder(timeline, use, NULL, NULL);
		use->holder_listed = false;
	}
}
