// SPDX-License-Identifier: GPL-2.0-only
/* A segment, from its creation to the freeing of its pages, in each job that uses it. */
#include "timeline/segments.h"

#include "timeline/names.h"
#include "timeline/processes.h"
#include "timeline/questions.h"

/* How long a `free` waits for the unlink or munmap behind it, which may have been lost. */
#define EXPLANATION_TIMEOUT (30 * SECOND)
/* How long one that is found gone, but has a name, waits for an unlink that has yet to return. */
#define UNLINK_TIMEOUT (500 * MILLISECOND)

struct segment *find_segment(struct timeline *timeline, __u64 id)
{
	struct segment *segment;

	TABLE_FIND(timeline->segments, id, segment);
	return segment;
}

struct use *find_use(const struct segment *segment, const struct job *job)
{
	struct use *use;

	LL_SEARCH_SCALAR(segment->uses, use, job, job);
	return use;
}

bool is_deleted(const struct segment *segment)
{
	return !segment->named && strcmp(segment->name, "anon") != 0;
}

struct use *use_segment(struct timeline *timeline, struct segment *segment, struct job *job)
{
	struct use *use = find_use(segment, job);

	if (use)
		return use;
	if (!segment->number)
		segment->number = ++*timeline->last_segment_number;
	use = allocate(sizeof(*use));
	use->job = job;
	use->segment = segment;
	use->row = (struct segment_row){
		.of = job->summary.of,
		.segment = segment->number,
		.kind = segment->kind,
		.creator_pid = UNKNOWN,
		.created = UNKNOWN,
		.first_mapped = UNKNOWN,
		.unlinked = UNKNOWN,
		.last_unmapped = UNKNOWN,
		.freed = UNKNOWN,
		.peak_resident = segment->resident,
		.id = segment->id,
		.identity = segment->identity,
		.is_huge = segment->is_huge,
	};
	begin_span(job, &use->span);
	if (is_deleted(segment))
		add_to_pile(timeline, use);
	LL_APPEND(segment->uses, use);
	job->summary.segments++;
	return use;
}

struct event begin_segment_event(struct timeline *timeline, struct use *use, enum event_type type)
{
	struct event event = begin_event(timeline, use->job, type);

	event.segment = use->segment->number;
	event.name = use->segment->name;
	event.bytes = use->segment->bytes;
	event.resident = use->segment->resident;
	use->row.bytes = use->segment->bytes;
	event.life = &use->row;
	return event;
}

void update_segment(struct segment *segment, const struct segment_state *state)
{
	struct use *use;

	if (state->flags & SEGMENT_GONE || segment->early_free)
		return;
	/* An unlink that was matched by its path may have spoken of a namesake. */
	segment->fatal_unlink.pid = 0;
	segment->bytes = state->bytes;
	segment->resident = state->resident;
	LL_FOREACH (segment->uses, use)
		use->row.peak_resident = max_u64(use->row.peak_resident, state->resident);
}

static void free_use(struct use *use)
{
	free(use->mappers);
	free(use);
}

static struct event creation_of(struct timeline *timeline, const struct use *use)
{
	struct event event =
		begin_past_event(timeline, use->job, EVENT_CREATE, use->row.created, &use->creator);

	event.segment = use->row.segment;
	event.name = use->segment->name;
	event.bytes = use->bytes_at_creation;
	event.resident = use->resident_at_creation;
	event.detail = use->segment->kind;
	event.life = &use->row;
	return event;
}

static void close_use(struct timeline *timeline, struct segment *segment, struct use *use)
{
	struct job_summary *summary = &use->job->summary;
	__u64 charged = segment->is_huge ? 0 : use->row.peak_resident;
	struct event creation;

	use->row.name = segment->name;
	use->row.bytes = segment->bytes;
	use->row.resident = segment->resident;
	if (use->row.freed != UNKNOWN) {
		use->row.state = "freed";
		summary->freed++;
	} else if (!use->row.state) {
		struct tally *left = segment->named ? &summary->named : &summary->deleted;

		use->row.is_named = segment->named;
		use->row.state = segment->named ? "named" : "deleted";
		left->count++;
		left->bytes += segment->resident;
		if (use->row.created != UNKNOWN && !segment->renamed) {
			creation = creation_of(timeline, use);
			use->row.creation = &creation;
		}
	}
	end_span(use->job, &use->span, charged);
	if (use->row.created != UNKNOWN && charged) {
		raise_peak(&summary->peaks.shmem, charged);
		raise_peak(&summary->peaks.at_least, charged);
	}
	timeline->consume(timeline->context, ROW_SEGMENT, &use->row);
	use->row.creation = NULL;
	remove_from_pile(use);
	LL_DELETE(segment->uses, use);
	use->job = NULL;
	use->segment = NULL;
	if (!use->row.mappings)
		free_use(use);
}

void release_use(struct timeline *timeline, struct use *use)
{
	if (--use->row.mappings)
		return;
	if (use->job)
		review_segment(timeline, use->segment);
	else
		free_use(use);
}

static void set_doubt(struct timeline *timeline, struct segment *segment, bool in_doubt)
{
	if (in_doubt && !segment->in_doubt) {
		DL_APPEND(timeline->in_doubt, segment);
		segment->newly_in_doubt = true;
	} else if (!in_doubt && segment->in_doubt) {
		DL_DELETE(timeline->in_doubt, segment);
	}
	segment->in_doubt = in_doubt;
}

static void forget_segment(struct timeline *timeline, struct segment *segment)
{
	drop_name(timeline, segment);
	set_doubt(timeline, segment, false);
	TABLE_DELETE(timeline->segments, segment);
	free(segment->early_free);
	free_name(timeline, segment);
	free(segment);
}

static void free_segment(struct timeline *timeline, struct segment *segment,
			 const struct record_segment *record)
{
	const struct record_header *actor =
		record->header.pid ? &record->header : &segment->fatal_unlink;
	char comm[COMM_SIZE + 1] = "";
	struct use *use, *next;

	memcpy(comm, actor->comm, COMM_SIZE);
	LL_FOREACH_SAFE (segment->uses, use, next) {
		struct event event = begin_segment_event(timeline, use, EVENT_FREE);

		set_actor(&event, actor, comm);
		if (record->segment.flags & SEGMENT_GONE) {
			event.resident = 0;
			event.detail = "inferred";
		}
		if (use->row.created != UNKNOWN)
			event.duration = timeline->time - use->row.created;
		use->row.freed = timeline->time;
		emit(timeline, use->job, &event);
		close_use(timeline, segment, use);
	}
	forget_segment(timeline, segment);
}

void free_unseen(struct timeline *timeline, struct segment *segment)
{
	const struct record_segment gone = {.header.job = NO_JOB, .segment.flags = SEGMENT_GONE};

	free_segment(timeline, segment, segment->early_free ? segment->early_free : &gone);
}

static bool is_held(const struct segment *segment)
{
	struct use *use;

	LL_FOREACH (segment->uses, use)
		if (use->row.mappings)
			return true;
	return segment->named;
}

void review_segment(struct timeline *timeline, struct segment *segment)
{
	if (segment->early_free && !is_held(segment))
		free_segment(timeline, segment, segment->early_free);
	else
		set_doubt(timeline, segment, segment->early_free || !is_held(segment));
}

static struct segment *add_segment(struct timeline *timeline, const struct record_path *record)
{
	struct segment *segment = allocate(sizeof(*segment));

	segment->id = record->segment.id;
	segment->identity = record->identity;
	segment->name_id = record->name_id;
	segment->is_sysv = record->identity.ipc_namespace;
	segment->is_huge = record->segment.flags & SEGMENT_HUGE;
	segment->is_internal = record->segment.flags & SEGMENT_INTERNAL;
	segment->kind = record_segment_name(record, &timeline->path);
	set_name(timeline, segment, text_string(&timeline->path), record->segment.links);
	TABLE_ADD(timeline->segments, id, segment);
	if (!segment->is_internal)
		note_device(timeline, segment->identity.device);
	return segment;
}

static void note_creation(struct timeline *timeline, struct use *use, const struct process *process)
{
	const struct record_header *header = timeline->header;
	struct event event;

	memcpy(use->creator_comm, timeline->comm, sizeof(use->creator_comm));
	use->creator = row_process_of(header, use->creator_comm);
	use->bytes_at_creation = use->segment->bytes;
	use->resident_at_creation = use->segment->resident;
	use->row.created = timeline->time;
	use->is_timed = use->row.piled_since;
	use->row.creator_pid = process->pid;
	event = creation_of(timeline, use);
	emit(timeline, use->job, &event);
}

/* A checkpoint has the segment as it is, whatever was missed, with its creator for a process. */
static void confirm_segment(struct timeline *timeline, struct segment *segment,
			    const struct record_path *record)
{
	__u64 time = record->header.time + timeline->clock_offset;
	struct job *job = watched_job(timeline);
	struct use *use;

	segment->unconfirmed = false;
	drop_name(timeline, segment);
	record_segment_name(record, &timeline->path);
	set_name(timeline, segment, text_string(&timeline->path), record->segment.links);
	segment->name_id = record->name_id;
	if (!job)
		return;
	use = use_segment(timeline, segment, job);
	if (record->header.pid)
		use->row.creator_pid = record->header.pid;
	if (!is_deleted(segment))
		return remove_from_pile(use);
	add_to_pile(timeline, use);
	if (time && time < timeline->time) {
		use->row.piled_since = time;
		use->is_timed = true;
	}
}

void on_segment(struct timeline *timeline, const struct record_path *record)
{
	/* One that was found may have gone since. The hold that follows has been checked. */
	struct process *process =
		record->segment.flags & SEGMENT_FOUND ? NULL : current_process(timeline);
	struct segment *segment = find_segment(timeline, record->segment.id);

	if (!segment)
		segment = add_segment(timeline, record);
	segment->is_unfollowed = false;
	if (timeline->in_checkpoint)
		confirm_segment(timeline, segment, record);
	update_segment(segment, &record->segment);
	if (process) {
		struct use *use = use_segment(timeline, segment, process->job);

		if (record->segment.flags & SEGMENT_CREATED && use->row.created == UNKNOWN)
			note_creation(timeline, use, process);
	}
	review_segment(timeline, segment);
}

void on_resize(struct timeline *timeline, const struct record_segment *record)
{
	struct process *process = current_process(timeline);
	struct segment *segment = find_segment(timeline, record->segment.id);
	struct use *use;

	if (!segment)
		return;
	if (process)
		use_segment(timeline, segment, process->job);
	update_segment(segment, &record->segment);
	LL_FOREACH (segment->uses, use) {
		struct event event = begin_segment_event(timeline, use, EVENT_RESIZE);

		emit(timeline, use->job, &event);
	}
}

bool sample_is_news(struct timeline *timeline, const struct record_segment *record)
{
	const struct segment_state *state = &record->segment;
	const struct segment *segment = find_segment(timeline, state->id);
	const struct use *use;

	if (!segment)
		return false;
	LL_FOREACH (segment->uses, use)
		if (state->resident > use->row.peak_resident)
			return true;
	return state->flags & SEGMENT_NAMES_FOLLOW || segment->fatal_unlink.pid ||
	       state->bytes != segment->bytes || state->resident != segment->resident ||
	       (state->links ? segment->found_nameless : segment->named);
}

void on_sample(struct timeline *timeline, const struct record_segment *record)
{
	struct segment *segment = find_segment(timeline, record->segment.id);
	bool nameless = !record->segment.links;

	if (!segment)
		return;
	update_segment(segment, &record->segment);
	if (record->segment.flags & SEGMENT_NAMES_FOLLOW)
		drop_name(timeline, segment);
	/* Its unlink was lost, or went through io_uring. Or it has yet to return: so ask twice. */
	if (nameless && segment->named && (segment->found_nameless || timeline->has_lost)) {
		drop_name(timeline, segment);
		review_segment(timeline, segment);
		return;
	}
	segment->found_nameless = nameless;
}

static __u64 end_of_wait(const struct segment *segment)
{
	const struct record_segment *first = segment->early_free;
	bool awaits_unlink = first->segment.flags & SEGMENT_GONE && segment->named;

	return first->header.time + (awaits_unlink ? UNLINK_TIMEOUT : EXPLANATION_TIMEOUT);
}

void on_free(struct timeline *timeline, const struct record_segment *record)
{
	struct segment *segment = find_segment(timeline, record->segment.id);

	/* The kernel says "gone" of any segment that it does not follow. */
	if (!segment || (segment->is_unfollowed && segment->named))
		return;
	if (segment->early_free) {
		if (record->header.time > end_of_wait(segment))
			free_segment(timeline, segment, segment->early_free);
		return;
	}
	update_segment(segment, &record->segment);
	/* With links left, its filesystem was unmounted. IPC_RMID returns before the pages go. */
	if (record->segment.links || segment->is_sysv)
		drop_name(timeline, segment);
	segment->early_free = allocate(sizeof(*record));
	*segment->early_free = *record;
	review_segment(timeline, segment);
}

void free_overdue_segments(struct timeline *timeline)
{
	struct segment *segment, *next;

	DL_FOREACH_SAFE (timeline->in_doubt, segment, next)
		if (segment->early_free &&
		    timeline->time > end_of_wait(segment) + timeline->clock_offset)
			free_segment(timeline, segment, segment->early_free);
}

void abandon_segments(struct timeline *timeline, struct job *job)
{
	struct segment *segment, *next;

	job->summary.lacks_segments = true;
	HASH_ITER (hh, timeline->segments, segment, next) {
		struct use *use = find_use(segment, job);

		if (use) {
			use->row.state = "unknown";
			close_use(timeline, segment, use);
		}
	}
}

void close_segments(struct timeline *timeline, struct job *job)
{
	struct segment *segment, *next;

	HASH_ITER (hh, timeline->segments, segment, next) {
		struct use *use = find_use(segment, job);

		if (use && segment->early_free)
			free_segment(timeline, segment, segment->early_free);
		else if (use)
			close_use(timeline, segment, use);
	}
}

void forget_segments(struct timeline *timeline)
{
	while (timeline->segments)
		forget_segment(timeline, timeline->segments);
}

__u64 *timeline_select_segments(struct timeline *timeline, enum segment_selection selection,
				size_t *count)
{
	struct segment *first = timeline->in_doubt;
	__u64 *ids = NULL;

	*count = 0;
	if (selection >= SEGMENTS_ALL) {
		for (struct segment *at = timeline->segments; at; at = at->hh.next)
			*APPEND(ids, *count) = at->id;
		return ids;
	}
	if (selection == SEGMENTS_NEWLY_IN_DOUBT && first) {
		struct segment *oldest_new = NULL;

		/* The list's first element points back to its last. */
		for (struct segment *at = first->prev; oldest_new != first && at->newly_in_doubt;
		     at = at->prev)
			oldest_new = at;
		first = oldest_new;
	}
	for (struct segment *at = first; at; at = at->next) {
		at->newly_in_doubt = false;
		*APPEND(ids, *count) = at->id;
	}
	return ids;
}

void timeline_list_named(const struct timeline *timeline, row_consumer *consume, void *context)
{
	for (const struct segment *at = timeline->segments; at; at = at->hh.next)
		for (const struct use *use = at->uses; use && at->named; use = use->next)
			consume(context, ROW_SEGMENT, &use->row);
}
