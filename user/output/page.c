// SPDX-License-Identifier: GPL-2.0-only
#include "output/page.h"

#include "base/tables.h"
#include "inventory/inventory.h"
#include "output/formats.h"
#include "output/page_groups.h"
#include "output/report.h"

#include <json-c/json.h>

/* Of each sort, in a job. As many again are taken if they failed, or are still there. */
#define MOST_SINGLY 3000
#define MOST_HOLDERS 64
#define MOST_SAMPLES 1024
#define DATA_MARK "\"the data\""

static const char shell[] = {
#include "page.inc"
	0};

enum sort { PROCESSES, SEGMENTS, CONNECTIONS, MARKS, SORT_COUNT };

struct hold {
	__u64 pid;
	__u64 start, end;
	__u64 mappings;
};

/* Of a living segment. */
struct holds {
	__u64 segment;
	struct hold *list;
	size_t count;
	UT_hash_handle hh;
};

/* A node's memory. When it is full, the higher of each two samples stays. */
struct curve {
	const char *node;
	struct memory_row *samples;
	size_t count;
	__u64 stride, seen;
	UT_hash_handle hh;
};

struct picture {
	struct {
		__u64 job, run, instance;
	} key;
	struct text report;
	__u64 start, end;
	struct list {
		struct text rows;
		size_t count;
		struct groups groups;
	} lists[SORT_COUNT];
	struct holds *holds;
	struct curve *curves;
	UT_hash_handle hh;
};

struct page {
	struct picture *pictures;
	struct text likeness;
};

struct page *page_new(void)
{
	return allocate(sizeof(struct page));
}

static struct picture *picture_of(struct page *page, const struct row_job *of)
{
	struct picture *picture;
	typeof(picture->key) key = {of->job, of->run, of->instance};

	TABLE_FIND(page->pictures, key, picture);
	if (!picture) {
		picture = allocate(sizeof(*picture));
		picture->key = key;
		picture->start = NEVER;
		TABLE_ADD(page->pictures, key, picture);
	}
	return picture;
}

/* Gives the row as an object for the caller to finish with add_row(); or groups it, and gives NULL.
 */
static json_object *admit(struct list *list, enum row_kind kind, const void *row,
			  struct member member, bool matters)
{
	if (list->count < (matters ? 2 : 1) * (size_t)MOST_SINGLY &&
	    (groups_admit_singly(&list->groups, &member) || matters))
		return json_of_row(columns_of(kind), row);
	groups_add(&list->groups, &member);
	return NULL;
}

static void add_row(struct list *list, json_object *object)
{
	if (!object)
		return;
	text_add(&list->rows, list->count++ ? ",\n" : "");
	text_add_json(&list->rows, object);
}

static void follow_hold(struct picture *picture, const struct event *event)
{
	struct holds *holds;
	struct hold *hold;

	TABLE_FIND(picture->holds, event->segment, holds);
	if (!holds) {
		holds = allocate(sizeof(*holds));
		holds->segment = event->segment;
		TABLE_ADD(picture->holds, segment, holds);
	}
	for (hold = holds->list;
	     hold && hold < holds->list + holds->count && hold->pid != event->process.pid;)
		hold++;
	if (!hold || hold == holds->list + holds->count) {
		if (holds->count == MOST_HOLDERS || event->type != EVENT_MMAP)
			return;
		hold = APPEND(holds->list, holds->count);
		*hold = (struct hold){.pid = event->process.pid, .start = event->time};
	}
	/* A partial munmap looks like a whole one here, so the last counts. */
	hold->mappings += event->type == EVENT_MMAP ? 1 : -(__u64)(hold->mappings > 0);
	hold->end = hold->mappings ? UNKNOWN : event->time;
}

static void put_event(struct page *page, struct picture *picture, const struct event *event)
{
	bool is_grave = event->type == EVENT_OOM_KILL || event->type == EVENT_LOST;

	picture->start = min_u64(picture->start, event->time - event->elapsed);
	if (event->type == EVENT_MMAP || event->type == EVENT_MUNMAP)
		follow_hold(picture, event);
	/* An exit and a connect show how they went in their own bars. */
	if (!is_grave &&
	    (!event_is_failure(event) || event->type == EVENT_EXIT || event->type == EVENT_CONNECT))
		return;
	page->likeness.length = 0;
	text_add_format(&page->likeness, "%s ", event->event);
	text_add_errno(&page->likeness, event->error);
	add_row(&picture->lists[MARKS],
		admit(&picture->lists[MARKS], ROW_EVENT, event,
		      (struct member){event->of.node, text_string(&page->likeness), true,
				      event->time, event->time, 0},
		      is_grave));
}

static void drop_holds(struct picture *picture, struct holds *holds)
{
	TABLE_DELETE(picture->holds, holds);
	free(holds->list);
	free(holds);
}

static void put_segment(struct page *page, struct picture *picture, const struct segment_row *row)
{
	static const struct column columns[] = {
		{"pid", offsetof(struct hold, pid), CELL_NUMBER, 0},
		{"start", offsetof(struct hold, start), CELL_TIME, 0},
		{"end", offsetof(struct hold, end), CELL_TIME, 0},
	};
	json_object *object, *holders;
	struct holds *holds;

	page->likeness.length = 0;
	text_add_name_pattern(&page->likeness, row->name);
	object = admit(&picture->lists[SEGMENTS], ROW_SEGMENT, row,
		       (struct member){row->of.node, text_string(&page->likeness), false,
				       row->created, row->freed, row->peak_resident},
		       row->freed == UNKNOWN || row->peak_resident >= 1 << 20);
	TABLE_FIND(picture->holds, row->segment, holds);
	holders = object ? json_put(object, "holders", json_object_new_array()) : NULL;
	for (size_t i = 0; holders && holds && i < holds->count; i++)
		json_append(holders, json_of_row((struct columns){columns, ARRAY_SIZE(columns)},
						 &holds->list[i]));
	add_row(&picture->lists[SEGMENTS], object);
	if (holds)
		drop_holds(picture, holds);
}

static void put_connection(struct page *page, struct picture *picture,
			   const struct connection_row *row)
{
	bool has_ended = row->started != UNKNOWN && row->duration != UNKNOWN;

	page->likeness.length = 0;
	text_add_host(&page->likeness, &row->remote);
	text_add(&page->likeness, row->error ? " " : "");
	text_add_errno(&page->likeness, row->error);
	add_row(&picture->lists[CONNECTIONS],
		admit(&picture->lists[CONNECTIONS], ROW_CONNECTION, row,
		      (struct member){row->of.node, text_string(&page->likeness), row->error,
				      row->started,
				      has_ended ? row->started + row->duration : UNKNOWN, 0},
		      false));
}

static void put_process(struct picture *picture, const struct process_row *row)
{
	bool failed = row->status && row->status != UNKNOWN;
	bool lasted = row->ended == UNKNOWN || row->ended - row->started >= 10 * SECOND;

	add_row(&picture->lists[PROCESSES],
		admit(&picture->lists[PROCESSES], ROW_PROCESS, row,
		      (struct member){row->of.node, row->process.comm, failed, row->started,
				      row->ended, 0},
		      failed || lasted));
}

static const struct memory_row *higher(const struct memory_row *a, const struct memory_row *b)
{
	return a->use.anon + a->use.shmem > b->use.anon + b->use.shmem ? a : b;
}

static void put_sample(struct picture *picture, const struct memory_row *row)
{
	struct curve *curve;

	/* The page makes its own estimate for a job that had no sample. */
	if (row->use.anon == UNKNOWN || row->shmem_deleted == UNKNOWN)
		return;
	HASH_FIND_STR(picture->curves, row->of.node, curve);
	if (!curve) {
		curve = allocate(sizeof(*curve));
		*curve = (struct curve){.node = row->of.node, .stride = 1};
		HASH_ADD_KEYPTR(hh, picture->curves, curve->node, strlen(curve->node), curve);
	}
	if (curve->count && curve->seen++ % curve->stride) {
		curve->samples[curve->count - 1] = *higher(&curve->samples[curve->count - 1], row);
		return;
	}
	/* Many nodes get fewer each. */
	if (curve->count >= max_u64(16, MOST_SAMPLES * 4 / (3 + HASH_COUNT(picture->curves)))) {
		for (size_t i = 0; i < curve->count; i += 2)
			curve->samples[i / 2] =
				*higher(&curve->samples[i],
					&curve->samples[min_u64(i + 1, curve->count - 1)]);
		curve->count = (curve->count + 1) / 2;
		curve->stride *= 2;
	}
	*APPEND(curve->samples, curve->count) = *row;
}

void page_put(struct page *page, enum row_kind kind, const void *row)
{
	struct picture *picture = picture_of(page, row);

	if (kind == ROW_EVENT)
		put_event(page, picture, row);
	else if (kind == ROW_SEGMENT)
		put_segment(page, picture, row);
	else if (kind == ROW_CONNECTION)
		put_connection(page, picture, row);
	else if (kind == ROW_PROCESS)
		put_process(picture, row);
	else if (kind == ROW_MEMORY)
		put_sample(picture, row);
	else if (kind == ROW_SUMMARY)
		picture->end = max_u64(picture->end, ((const struct job_summary *)row)->time);
}

void page_put_report(struct page *page, const struct report *report)
{
	struct picture *picture = picture_of(page, &report->nodes[0]->of);

	picture->report.length = 0;
	text_add_json(&picture->report, json_of_report(report));
}

static void add_curves(struct text *text, struct picture *picture)
{
	size_t start = text->length;

	while (picture->curves) {
		struct curve *curve = picture->curves;

		for (size_t i = 0; i < curve->count; i++) {
			text_add(text, text->length > start ? ",\n" : "");
			text_add_json(text,
				      json_of_row(columns_of(ROW_MEMORY), &curve->samples[i]));
		}
		TABLE_DELETE(picture->curves, curve);
		free(curve->samples);
		free(curve);
	}
}

static void add_picture(struct text *text, struct picture *picture)
{
	static const char *const names[SORT_COUNT] = {"processes", "segments", "connections",
						      "marks"};

	text_add_format(text, "{\"report\":%s,\"start\":%llu,\"end\":%llu,\"memory\":[",
			picture->report.length ? text_string(&picture->report) : "null",
			picture->start / MICROSECOND, picture->end / MICROSECOND);
	add_curves(text, picture);
	for (int sort = 0; sort < SORT_COUNT; sort++) {
		text_add_format(text, "],\n\"%s\":[%s],\n\"grouped_%s\":[", names[sort],
				text_string(&picture->lists[sort].rows), names[sort]);
		text_add_groups(text, &picture->lists[sort].groups);
		text_free(&picture->lists[sort].rows);
	}
	text_add(text, "]}");
	text_free(&picture->report);
	while (picture->holds)
		drop_holds(picture, picture->holds);
}

void text_add_page(struct text *text, struct page *page)
{
	const char *mark = strstr(shell, DATA_MARK);
	struct text data = {0};

	while (page->pictures) {
		struct picture *picture = page->pictures;

		text_add(&data, data.length ? ",\n" : "");
		add_picture(&data, picture);
		TABLE_DELETE(page->pictures, picture);
		free(picture);
	}
	text_add_bytes(text, shell, mark - shell);
	text_add_char(text, '[');
	/* Without a "<", nothing in a name can end the script element that the data stands in. */
	for (size_t i = 0; i < data.length; i++) {
		if (data.bytes[i] == '<')
			text_add(text, "\\u003c");
		else
			text_add_char(text, data.bytes[i]);
	}
	text_add_char(text, ']');
	text_add(text, mark + strlen(DATA_MARK));
	text_free(&data);
	text_free(&page->likeness);
	free(page);
}
