// SPDX-License-Identifier: GPL-2.0-only
/* Names: a segment's, and those of the other files that a job removes. */
#include "timeline/names.h"

#include "timeline/processes.h"

#define MAX_OTHER_NAMES 64
/* Half a million segments with 64 names of 4 KiB each would take more memory than a node has. */
#define MAX_EXTRA_NAME_BYTES (16 << 20)
#define USUAL_NAME_LENGTH 255

static size_t extra_bytes(const char *name)
{
	size_t length = name ? strlen(name) : 0;

	return length > USUAL_NAME_LENGTH ? length : 0;
}

static void free_other_name(struct timeline *timeline, char *path)
{
	timeline->extra_name_bytes -= sizeof(struct other_name) + strlen(path);
	free(path);
}

static void unindex(struct timeline *timeline, struct segment *segment)
{
	if (segment->named && !segment->is_sysv)
		HASH_DELETE(by_name, timeline->segments_by_name, segment);
	segment->named = false;
}

/* A deleted segment keeps its last name, but can no longer be found by it. */
void drop_name(struct timeline *timeline, struct segment *segment)
{
	unindex(timeline, segment);
	while (segment->other_name_count)
		free_other_name(timeline, segment->other_names[--segment->other_name_count].path);
	free(segment->other_names);
	segment->other_names = NULL;
}

void free_name(struct timeline *timeline, struct segment *segment)
{
	timeline->extra_name_bytes -= extra_bytes(segment->name);
	free(segment->name);
}

void set_name(struct timeline *timeline, struct segment *segment, const char *name, bool named)
{
	size_t extra = extra_bytes(name);
	bool fits = !extra || timeline->extra_name_bytes + extra <=
				      MAX_EXTRA_NAME_BYTES + extra_bytes(segment->name);
	char *copy = fits ? duplicate(name)
			  : formatted("...%s", name + extra - (USUAL_NAME_LENGTH - strlen("...")));

	unindex(timeline, segment);
	segment->renamed |= segment->name && strcmp(segment->name, copy) != 0;
	free_name(timeline, segment);
	segment->name = copy;
	timeline->extra_name_bytes += extra_bytes(copy);
	segment->named = named;
	if (named && !segment->is_sysv)
		HASH_ADD_KEYPTR(by_name, timeline->segments_by_name, copy, strlen(copy), segment);
}

/* One that no job has used may have gone as it was being found, and hide its successor. */
static struct segment *take_for_path(struct timeline *timeline, const char *path)
{
	for (;;) {
		struct segment *segment;

		HASH_FIND(by_name, timeline->segments_by_name, path, strlen(path), segment);
		if (!segment || segment->number)
			return segment;
		drop_name(timeline, segment);
		review_segment(timeline, segment);
	}
}

static struct segment *unlinked_segment(struct timeline *timeline, const struct record_path *record,
					const char *path)
{
	struct segment *listed = find_segment(timeline, record->segment.id), *segment = NULL;
	/* A name that was listed after its segment had gone is matched to the next such unlink. */
	bool is_stale = listed && !listed->number && record->segment.flags & SEGMENT_GONE;

	if (record->flags & PATH_AMBIGUOUS || is_stale)
		segment = take_for_path(timeline, path);
	if (!segment && timeline->has_unfollowed && !record->segment.id && !record->error) {
		HASH_FIND(by_name, timeline->segments_by_name, path, strlen(path), segment);
		return segment && segment->is_unfollowed ? segment : NULL;
	}
	return segment || is_stale ? segment : find_segment(timeline, record->segment.id);
}

/* Forgets one of the names of a segment that has others. The last that we know of stays. */
static void forget_name(struct timeline *timeline, struct segment *segment, __u64 id)
{
	struct other_name *names = segment->other_names;

	if (segment->name_id == id && segment->other_name_count) {
		const struct other_name *heir = &names[segment->other_name_count - 1];

		set_name(timeline, segment, heir->path, true);
		id = segment->name_id = heir->id;
	}
	for (size_t i = 0; i < segment->other_name_count; i++) {
		if (names[i].id == id) {
			free_other_name(timeline, names[i].path);
			names[i] = names[--segment->other_name_count];
			return;
		}
	}
}

void on_unlink(struct timeline *timeline, const struct record_path *record)
{
	struct process *process = current_process(timeline);
	const char *path = record_full_path(record, &timeline->path);
	struct segment *segment = unlinked_segment(timeline, record, path);
	struct use *use;

	if (!segment) {
		/* IPC_RMID has no path. */
		if (process && !(record->flags & PATH_ONLY_IF_SEGMENT) &&
		    (*path || record->error)) {
			struct event event = begin_event(timeline, process->job, EVENT_UNLINK);

			event.name = path;
			event.error = record->error;
			emit(timeline, process->job, &event);
		}
		return;
	}
	if (process)
		use_segment(timeline, segment, process->job);
	if (record->segment.flags & SEGMENT_GONE)
		segment->fatal_unlink = record->header;
	if (record->segment.id == segment->id)
		update_segment(segment, &record->segment);
	if (record->segment.id == segment->id && record->segment.links)
		forget_name(timeline, segment, record->name_id);
	else
		drop_name(timeline, segment);
	LL_FOREACH (segment->uses, use) {
		struct event event = begin_segment_event(timeline, use, EVENT_UNLINK);

		if (*path)
			event.name = path;
		if (!segment->named) {
			use->row.unlinked = timeline->time;
			use->is_timed |= !use->row.piled_since;
			add_to_pile(timeline, use);
		}
		emit(timeline, use->job, &event);
	}
	review_segment(timeline, segment);
}

void on_removal(struct timeline *timeline, const struct record_path *record, enum event_type type)
{
	struct process *process = current_process(timeline);
	struct event event;

	if (!process)
		return;
	event = begin_event(timeline, process->job, type);
	event.name = record_full_path(record, &timeline->path);
	event.error = record->error;
	emit(timeline, process->job, &event);
}

static void add_other_name(struct timeline *timeline, struct segment *segment, __u64 id,
			   const char *path)
{
	size_t size = sizeof(struct other_name) + strlen(path);

	if (segment->other_name_count == MAX_OTHER_NAMES ||
	    timeline->extra_name_bytes + size > MAX_EXTRA_NAME_BYTES)
		return;
	timeline->extra_name_bytes += size;
	*APPEND(segment->other_names, segment->other_name_count) =
		(struct other_name){id, duplicate(path)};
}

void on_name(struct timeline *timeline, const struct record_path *record)
{
	struct segment *segment = find_segment(timeline, record->segment.id);
	const char *path = record_full_path(record, &timeline->path);
	bool is_withheld = !strcmp(path, WITHHELD_NAME), is_another;
	struct use *use;

	if (!segment)
		return;
	LL_FOREACH (segment->uses, use)
		remove_from_pile(use);
	is_another = segment->named && segment->name_id != record->name_id;
	if (is_another)
		forget_name(timeline, segment, record->name_id);
	/* The job may know another user's segment by its name, which is only being read again. */
	if (is_withheld && record->segment.flags & SEGMENT_FOUND &&
	    segment->name_id == record->name_id)
		path = segment->name;
	if (is_another && is_withheld) {
		add_other_name(timeline, segment, record->name_id, path);
	} else {
		if (is_another)
			add_other_name(timeline, segment, segment->name_id, segment->name);
		set_name(timeline, segment, path, true);
		segment->name_id = record->name_id;
	}
	update_segment(segment, &record->segment);
	review_segment(timeline, segment);
}
