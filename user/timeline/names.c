// SPDX-License-Identifier: GPL-2.0-only
/* Names: a segment's, and those of the other files that a job unlinks. */
#include "timeline/model.h"

#define MAX_OTHER_NAMES 64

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
		free(segment->other_names[--segment->other_name_count]);
	free(segment->other_names);
	segment->other_names = NULL;
}

void set_name(struct timeline *timeline, struct segment *segment, const char *name, bool named)
{
	char *copy = duplicate(name);

	unindex(timeline, segment);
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

/* Two paths may lead to one name, so the same last component is the next best to the same path. */
static int likeness(const char *name, const char *path)
{
	return !strcmp(name, path) + !strcmp(last_component(name), last_component(path));
}

/* Forgets one of the names of a segment that has others. The last that we know of stays. */
static void forget_name(struct timeline *timeline, struct segment *segment, const char *path)
{
	char **names = segment->other_names;
	size_t count = segment->other_name_count;
	int best = likeness(segment->name, path);
	size_t chosen = count;

	for (size_t i = 0; i < count; i++) {
		if (likeness(names[i], path) > best) {
			best = likeness(names[i], path);
			chosen = i;
		}
	}
	if (!count || !best)
		return;
	if (chosen == count)
		set_name(timeline, segment, names[--chosen], true);
	free(names[chosen]);
	names[chosen] = names[--segment->other_name_count];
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
	if (record->segment.id == segment->id && record->segment.links)
		forget_name(timeline, segment, path);
	else
		drop_name(timeline, segment);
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

void on_name_added(struct timeline *timeline, const struct record_path *record)
{
	struct segment *segment = find_segment(timeline, record->segment.id);
	const char *path = record_full_path(record, &timeline->path);

	if (!segment || (segment->named && !strcmp(segment->name, path)))
		return;
	if (segment->named && segment->other_name_count < MAX_OTHER_NAMES)
		*APPEND(segment->other_names, segment->other_name_count) = duplicate(segment->name);
	set_name(timeline, segment, path, true);
	update_segment(segment, &record->segment);
	review_segment(timeline, segment);
}

/* Its new name follows at once, so it is not in doubt meanwhile. */
void on_name_removed(struct timeline *timeline, const struct record_path *record)
{
	struct segment *segment = find_segment(timeline, record->segment.id);

	if (segment && segment->other_name_count)
		forget_name(timeline, segment, record_full_path(record, &timeline->path));
	else if (segment)
		drop_name(timeline, segment);
}
