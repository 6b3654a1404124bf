// SPDX-License-Identifier: GPL-2.0-only
/* A job's segments that have lost their names and are still alive: how many, and who holds them. */
#include "timeline/pile.h"

#include "timeline/address_space.h"
#include "timeline/segments.h"

#include <stdio.h>

#define SMALLEST_PILE 4

static bool is_well_above(__u64 count, __u64 earlier)
{
	return count > earlier + earlier / 8;
}

void add_to_pile(struct timeline *timeline, struct use *use)
{
	struct piled *piled = &use->job->piled;
	size_t records = piled->record_count;

	if (use->row.piled_since)
		return;
	use->row.piled_since = max_u64(timeline->time, 1);
	DL_APPEND2(piled->uses, use, pile_prev, pile_next);
	piled->count++;
	piled->ever++;
	if (records < PILE_RECORDS &&
	    is_well_above(piled->count, records ? piled->records[records - 1].count : 0))
		piled->records[piled->record_count++] =
			(typeof(piled->records[0])){piled->ever, piled->count};
}

void remove_from_pile(struct use *use)
{
	if (!use->row.piled_since)
		return;
	use->row.piled_since = 0;
	use->is_timed = false;
	DL_DELETE2(use->job->piled.uses, use, pile_prev, pile_next);
	use->job->piled.count--;
}

/* A leak has doubled since half the deletions were done. A window of live buffers has not. */
static bool has_grown(const struct piled *piled)
{
	__u64 at_half = 0;

	for (size_t i = 0; i < piled->record_count && piled->records[i].ever <= piled->ever / 2;
	     i++)
		at_half = piled->records[i].count;
	return 2 * piled->count >= 3 * at_half;
}

static __u64 count_hold(struct timeline *timeline, const struct process *process, struct use *use)
{
	if (!use || !use->row.piled_since || use->counted_for == timeline->last_count)
		return 0;
	use->counted_for = timeline->last_count;
	use->creator_holds |= use->row.creator_pid == process->pid;
	return 1;
}

static void add_holder(struct timeline *timeline, struct pile *pile, const struct process *process)
{
	struct pile_holder holder = {.pid = process->pid};

	timeline->last_count++;
	for (struct mapping *at = first_in(process, EVERYWHERE); at;
	     at = first_in(process, at->end, ~0ULL))
		holder.count += count_hold(timeline, process, at->use);
	for (size_t i = 0; i < process->descriptor_count; i++) {
		struct segment *segment = find_segment(timeline, process->descriptors[i]);

		if (segment)
			holder.count +=
				count_hold(timeline, process, find_use(segment, process->job));
	}
	memcpy(holder.comm, process->comm, sizeof(holder.comm));
	if (holder.count)
		RANK(pile->holders, pile->holder_count, holder, count);
}

static __u64 longest_run(__u64 *values, size_t count)
{
	__u64 longest = 0, run = 0;

	if (count)
		qsort(values, count, sizeof(*values), compare_u64);
	for (size_t i = 0; i < count; i++) {
		run = i && values[i] == values[i - 1] ? run + 1 : 1;
		longest = max_u64(longest, run);
	}
	return longest;
}

const struct pile *measure_pile(struct timeline *timeline, struct job *job, struct pile *pile)
{
	const struct use *oldest = job->piled.uses, *newest;
	__u64 *creators = NULL;
	size_t creator_count = 0;

	if (!oldest || job->piled.count < SMALLEST_PILE)
		return NULL;
	/* A checkpoint adds them in any order. */
	for (const struct use *use = newest = oldest; use; use = use->pile_next) {
		oldest = use->row.piled_since < oldest->row.piled_since ? use : oldest;
		newest = use->row.piled_since >= newest->row.piled_since ? use : newest;
	}
	*pile = (struct pile){
		.count = job->piled.count,
		.deleted_ever = job->piled.ever,
		.grew = has_grown(&job->piled),
		.oldest = {oldest->row.segment, oldest->row.piled_since},
		.newest = {newest->row.segment, newest->row.piled_since},
	};
	(void)snprintf(pile->name, sizeof(pile->name), "%s", newest->segment->name);
	for (struct process *process = timeline->processes; process; process = process->hh.next)
		if (process->job == job)
			add_holder(timeline, pile, process);
	for (struct use *use = job->piled.uses; use; use = use->pile_next) {
		pile->resident += use->segment->resident;
		pile->is_untimed |= !use->is_timed;
		if (use->row.creator_pid != UNKNOWN) {
			*APPEND(creators, creator_count) = use->row.creator_pid;
			/* One that was never mapped may have a descriptor that no sample has met.
			 */
			pile->let_go += !use->creator_holds && use->row.mappers;
		}
		use->creator_holds = false;
	}
	pile->most_by_one_creator = longest_run(creators, creator_count);
	free(creators);
	return pile;
}

const struct pile *pile_at_exit(struct timeline *timeline, struct process *process,
				struct pile *pile)
{
	struct piled *piled = &process->job->piled;

	if (!is_well_above(piled->count, piled->count_at_exit) ||
	    !(first_in(process, EVERYWHERE) || process->descriptor_count) ||
	    (process->space && process->space->users > 1))
		return NULL;
	piled->count_at_exit = piled->count;
	return measure_pile(timeline, process->job, pile);
}

const struct pile *pile_at_shortage(struct timeline *timeline, struct job *job, struct pile *pile)
{
	if (timeline->time < job->piled.measured + SECOND)
		return NULL;
	job->piled.measured = timeline->time;
	return measure_pile(timeline, job, pile);
}
