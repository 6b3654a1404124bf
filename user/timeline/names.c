// SPDX-License-Identifier: GPL-2.0-only
/* Names: a segment's, and those of the other files that a job unlinks. */
#include "timeline/model.h"

/* A deleted segment keeps its last name, but can no longer be found by it. */
void drop_name(struct timeline *timeline, struct segment *segment)
{
	if (segment->named && !segment->is_sysv)
		HASH_DELETE(by_name, timeline->segments_by_name, segment);
	segment->named = false;
}

void set_name(struct timeline *timeline, struct segment *segment, const char *name, bool named)
{
	char *copy = duplicate(name);

	drop_name(timeline, segment);
	free(segment->name);
	segment->name = copy;
	segment->named = named;
	if (named && !segment->is_sysv)
		HASH_ADD_KEYPTR(by_name, timeline->segments_by_name, copy, strlen(copy), segment);
}

static const char *last_component(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static struct segment *unlinked_segment(struct timeline *timeline, const struct record_path *record,
					const char *path)
{
	struct segment *segment = NULL;

	if (record->flags & PATH_AMBIGUOUS)
		HASH_FIND(by_name, timeline->segments_by_name, path, strlen(path), segment);
	return segment ? segment : find_segment(timeline, record->segment.id);
}

static void remove_link(struct timeline *timeline, struct segment *segment,
			const struct record_path *record, const char *path)
{
	char *other = segment->other_name;

	if (record->segment.id != segment->id || !record->segment.links || segment->is_sysv) {
		drop_name(timeline, segment);
		return;
	}
	if (other && !strcmp(last_component(path), last_component(segment->name)))
		set_name(timeline, segment, other, true);
	free(other);
	segment->other_name = NULL;
}

void on_unlink(struct timeline *timeline, const struct record_path *record)
{
	const char *path = record_full_path(record, &timeline->path);
	struct segment *segment = unlinked_segment(timeline, record, path);
	struct process *process = current_process(timeline);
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
	if (record->segment.id == segment->id)
		update_segment(segment, &record->segment);
	remove_link(timeline, segment, record, path);
	LL_FOREACH (segment->uses, use) {
		struct event event = begin_segment_event(timeline, use, EVENT_UNLINK);

		if (*path)
			event.name = path;
		if (!segment->named)
			use->row.unlinked = timeline->time;
		emit(timeline, use->job, &event);
	}
	review_segment(timeline, segment);
}

void on_new_name(struct timeline *timeline, const struct record_path *record)
{
	struct segment *segment = find_segment(timeline, record->segment.id);

	if (!segment)
		return;
	if (record->header.type == RECORD_LINK && segment->named) {
		free(segment->other_name);
		segment->other_name = duplicate(segment->name);
	}
	set_name(timeline, segment, record_full_path(record, &timeline->path), true);
	update_segment(segment, &record->segment);
	review_segment(timeline, segment);
}
