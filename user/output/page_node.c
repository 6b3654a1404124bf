// SPDX-License-Identifier: GPL-2.0-only
#include "output/page_node.h"

#include "base/tables.h"
#include "findings/words.h"
#include "inventory/inventory.h"
#include "output/describe.h"
#include "output/formats.h"
#include "output/minor.h"
#include "output/page_groups.h"
#include "output/page_process.h"
#include "output/page_series.h"

#include <json-c/json.h>

/* Of each sort. As many again are taken if they failed, or are still there. */
#define MOST_SINGLY 3000
/* The same, once all the job's nodes together have kept so many rows. */
#define MOST_OF_JOB 30000
#define FEW_SINGLY 256
#define MOST_HOLDERS 64
#define MOST_SAMPLES 1024
#define FEW_SAMPLES 32
/* Every row begins with its node, job and run, which the page knows. */
#define JOB_COLUMN_COUNT 3

enum sort { PROCESSES, SEGMENTS, CONNECTIONS, EVENTS, SORT_COUNT };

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

struct list {
	struct text rows;
	size_t count;
	__u64 seen;
	struct groups groups;
};

struct page_node {
	struct page_job_totals *totals;
	struct list lists[SORT_COUNT];
	struct holds *holds;
	struct living *living;
	struct series memory;
	__u64 likeness;
	__u64 start, end;
	struct text scratch;
};

struct page_node *page_node_new(struct page_job_totals *totals)
{
	struct page_node *node = allocate(sizeof(*node));

	node->totals = totals;
	node->start = NEVER;
	return node;
}

/* Gives the row as an object for add_row(); or groups it, and gives NULL. */
static json_object *admit(struct page_node *node, enum sort sort, const void *row,
			  struct member member, bool matters)
{
	static const enum row_kind kinds[] = {ROW_PROCESS, ROW_SEGMENT, ROW_CONNECTION, ROW_EVENT};
	size_t most = node->totals->rows < MOST_OF_JOB ? MOST_SINGLY : FEW_SINGLY;
	size_t skipped = sort == EVENTS ? 0 : JOB_COLUMN_COUNT;
	struct columns all = columns_of(kinds[sort]);
	struct list *list = &node->lists[sort];

	list->seen++;
	if (matters ? list->count < most + MOST_SINGLY
		    : list->count < most && groups_admit_singly(&list->groups, &member))
		return json_of_row((struct columns){all.list + skipped, all.count - skipped}, row);
	groups_add(&list->groups, &member);
	return NULL;
}

static void add_row(struct page_node *node, enum sort sort, json_object *object)
{
	struct list *list = &node->lists[sort];

	if (!object)
		return;
	node->totals->rows++;
	text_add(&list->rows, list->count++ ? ",\n" : "");
	text_add_json(&list->rows, object);
}

static void follow_hold(struct page_node *node, const struct event *event)
{
	struct holds *holds;
	struct hold *hold;

	TABLE_FIND(node->holds, event->segment, holds);
	if (!holds) {
		holds = allocate(sizeof(*holds));
		holds->segment = event->segment;
		TABLE_ADD(node->holds, segment, holds);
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

static void drop_holds(struct page_node *node, struct holds *holds)
{
	TABLE_DELETE(node->holds, holds);
	free(holds->list);
	free(holds);
}

void json_put_description(json_object *object, const struct event *event)
{
	struct text words = {0};

	text_add_description(&words, event);
	json_put(object, "what", json_object_new_string(text_string(&words)));
	if (event->type == EVENT_OOM_KILL)
		json_put(object, "anon", json_object_new_uint64(event->oom.rss.anon));
	text_free(&words);
}

/* An exit and a connect show how they went in their own bars. */
static bool gets_mark(const struct event *event)
{
	return event->type == EVENT_LOST || event->type == EVENT_LISTEN ||
	       (event_is_failure(event) && event->type != EVENT_EXIT &&
		event->type != EVENT_CONNECT);
}

static void put_event(struct page_node *node, const struct event *event)
{
	json_object *object;

	if (event->type == EVENT_MMAP || event->type == EVENT_MUNMAP)
		follow_hold(node, event);
	if (!gets_mark(event))
		return;
	node->likeness += event->type == EVENT_OOM_KILL;
	node->scratch.length = 0;
	text_add_format(&node->scratch, "%s ", event->event);
	text_add_errno(&node->scratch, event->error);
	object = admit(node, EVENTS, event,
		       (struct member){text_string(&node->scratch), event_is_failure(event),
				       event->time, event->time, 0},
		       event->type == EVENT_OOM_KILL || event->type == EVENT_LOST);
	if (object)
		json_put_description(object, event);
	add_row(node, EVENTS, object);
}

/* MPI libraries try each kind of shared memory with one page. */
static bool is_probe(const struct segment_row *row)
{
	return row->bytes <= SMALLEST_PAGE && row->created != UNKNOWN &&
	       row->freed < row->created + SHORT_LIFE;
}

static void put_segment(struct page_node *node, const struct segment_row *row)
{
	static const struct column columns[] = {
		{"pid", offsetof(struct hold, pid), CELL_NUMBER, 0},
		{"start", offsetof(struct hold, start), CELL_TIME, 0},
		{"end", offsetof(struct hold, end), CELL_TIME, 0},
	};
	json_object *object, *holders;
	struct holds *holds;

	node->scratch.length = 0;
	text_add_name_pattern(&node->scratch, row->name);
	object = admit(node, SEGMENTS, row,
		       (struct member){text_string(&node->scratch), false, row->created, row->freed,
				       row->peak_resident},
		       row->freed == UNKNOWN || row->peak_resident >= 1 << 20);
	TABLE_FIND(node->holds, row->segment, holds);
	holders = object ? json_put(object, "holders", json_object_new_array()) : NULL;
	for (size_t i = 0; holders && holds && i < holds->count; i++)
		json_append(holders, json_of_row(COLUMNS(columns), &holds->list[i]));
	if (object && (is_small_segment(row) || is_probe(row)))
		json_put(object, "small", json_object_new_boolean(true));
	add_row(node, SEGMENTS, object);
	if (holds)
		drop_holds(node, holds);
}

static void put_connection(struct page_node *node, const struct connection_row *row)
{
	bool has_ended = row->started != UNKNOWN && row->duration != UNKNOWN;

	node->scratch.length = 0;
	text_add_host(&node->scratch, &row->remote);
	text_add(&node->scratch, row->error ? " " : "");
	text_add_errno(&node->scratch, row->error);
	add_row(node, CONNECTIONS,
		admit(node, CONNECTIONS, row,
		      (struct member){text_string(&node->scratch), row->error, row->started,
				      has_ended ? row->started + row->duration : UNKNOWN, 0},
		      row->error && !is_usual_error(row->error)));
}

static void put_process(struct page_node *node, const struct process_row *row)
{
	enum brevity brevity = living_brevity(node->living, row->process.pid);
	bool failed = row->status && row->status != UNKNOWN;
	bool lasted = row->ended == UNKNOWN || row->ended - row->started >= 10 * SECOND;
	const char *program = program_of(&row->process);
	json_object *object = admit(node, PROCESSES, row,
				    (struct member){program, failed, row->started, row->ended, 0},
				    brevity != SHORT_AND_USUAL && (failed || lasted));

	if (brevity == NOT_SHORT)
		node->likeness += (__u64)hash_bytes(program, strlen(program)) << (failed ? 24 : 8);
	living_end(&node->living, row->process.pid, object, node->totals->origin);
	add_row(node, PROCESSES, object);
}

static void put_sample(struct page_node *node, const struct memory_row *row)
{
	/* The page makes its own estimate for a job that had no sample. */
	if (row->use.anon == UNKNOWN || row->shmem_deleted == UNKNOWN)
		return;
	series_add(
		&node->memory,
		(struct sample){row->time, row->use.anon, row->use.shmem, row->deleted, row->cpu},
		MOST_SAMPLES);
}

static void put_summary(struct page_node *node, const struct job_summary *summary)
{
	node->start = min_u64(node->start, summary->time - summary->elapsed);
	node->end = max_u64(node->end, summary->time);
}

void page_node_put(struct page_node *node, enum row_kind kind, const void *row)
{
	living_put(&node->living, kind, row);
	if (kind == ROW_EVENT)
		put_event(node, row);
	else if (kind == ROW_SEGMENT)
		put_segment(node, row);
	else if (kind == ROW_CONNECTION)
		put_connection(node, row);
	else if (kind == ROW_PROCESS)
		put_process(node, row);
	else if (kind == ROW_MEMORY)
		put_sample(node, row);
	else if (kind == ROW_SUMMARY)
		put_summary(node, row);
}

__u64 page_node_likeness(const struct page_node *node)
{
	return node->likeness;
}

void text_add_page_node(struct text *text, struct page_node *node, bool whole)
{
	static const char *const names[] = {"processes", "segments", "connections", "events"};

	if (!whole)
		series_thin(&node->memory, FEW_SAMPLES);
	text_add_format(text, "\"whole\":%s,\"start\":%llu,\"end\":%llu,\"memory\":",
			whole ? "true" : "false", node->start / MICROSECOND,
			node->end / MICROSECOND);
	text_add_json(text, json_of_series(&node->memory, node->totals->origin, true));
	for (int sort = 0; sort < SORT_COUNT; sort++) {
		struct list *list = &node->lists[sort];

		text_add_format(text, ",\n\"%s\":{\"count\":%llu,\"rows\":[%s],\"groups\":[",
				names[sort], list->seen, whole ? text_string(&list->rows) : "");
		if (whole)
			text_add_groups(text, &list->groups);
		text_add(text, "]}");
	}
}

void page_node_free(struct page_node *node)
{
	for (int sort = 0; sort < SORT_COUNT; sort++) {
		text_free(&node->lists[sort].rows);
		groups_free(&node->lists[sort].groups);
	}
	while (node->holds)
		drop_holds(node, node->holds);
	living_free(&node->living);
	free(node->memory.samples);
	text_free(&node->scratch);
	free(node);
}
