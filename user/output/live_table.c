// SPDX-License-Identifier: GPL-2.0-only
#include "output/live_table.h"

#include "base/tables.h"
#include "findings/words.h"
#include "output/coalescer.h"
#include "output/line_queue.h"
#include "output/minor.h"

#include <time.h>

#define LEAST_MEMORY_CHANGE (16ULL << 20)
#define PARTS_OF_LIMIT 4

/* Of a job on a node. */
struct shown_memory {
	struct {
		const struct node_facts *node;
		__u64 job;
	} key;
	__u64 job_start;
	__u64 bytes;
	UT_hash_handle hh;
};

struct live_table {
	struct live_table_options options;
	struct line_queue *queue;
	struct coalescer coalescer;
	struct shown_memory *memories;
	__u64 latest; /* of the lines so far */
};

static void coalesce(void *context, const struct table_line *line)
{
	coalescer_put(context, line);
}

struct live_table *live_table_new(const struct live_table_options *options)
{
	struct live_table *table = allocate(sizeof(*table));

	table->options = *options;
	table->coalescer =
		(struct coalescer){.consume = options->consume, .context = options->context};
	/* Who asks for certain events wants them, minor or not. */
	table->queue = options->shows_all
			       ? line_queue_new(false, options->is_replay, options->consume,
						options->context)
			       : line_queue_new(!filter_picks(options->filter), options->is_replay,
						coalesce, &table->coalescer);
	return table;
}

static void put_line(struct live_table *table, enum line_kind kind, enum line_weight weight,
		     const struct event *event)
{
	table->latest = max_u64(table->latest, event->time);
	line_queue_put(table->queue, &(struct table_line){kind, weight, event, 1});
}

static struct event event_of_job(const struct row_job *of, __u64 time, const char *name)
{
	return (struct event){
		.of = *of,
		.event = name,
		.time = time,
		.process = {.step = NO_STEP, .pid = UNKNOWN},
	};
}

static struct shown_memory *find_memory(const struct live_table *table, const struct row_job *of)
{
	struct shown_memory *memory;
	typeof(memory->key) key = {of->facts, of->job};

	TABLE_FIND(table->memories, key, memory);
	return memory;
}

static void forget_memory(struct live_table *table, struct shown_memory *memory)
{
	if (!memory)
		return;
	TABLE_DELETE(table->memories, memory);
	free(memory);
}

/* It has doubled or halved, or has changed by a good part of the limit. */
static bool has_changed_much(__u64 before, __u64 now, __u64 limit)
{
	__u64 change = max_u64(before, now) - min_u64(before, now);

	return change >= LEAST_MEMORY_CHANGE &&
	       change >= min_u64(min_u64(before, now), limit / PARTS_OF_LIMIT);
}

static void put_memory(struct live_table *table, const struct memory_row *row)
{
	struct shown_memory *shown = find_memory(table, &row->of);
	struct event event = event_of_job(&row->of, row->time, "memory");
	__u64 bytes = row->use.anon + row->use.shmem;
	struct text words = {0};

	if (!shown || row->use.anon == UNKNOWN || row->shmem_deleted == UNKNOWN ||
	    !has_changed_much(shown->bytes, bytes, row->use.limit))
		return;
	shown->bytes = bytes;
	text_add(&words, size_word(bytes));
	if (row->use.limit != UNKNOWN)
		text_add_format(&words, " of %s", size_word(row->use.limit));
	if (row->deleted >= LEAST_MEMORY_CHANGE)
		text_add_format(&words, "; %s is deleted but held", size_word(row->deleted));
	else if (row->use.shmem >= LEAST_MEMORY_CHANGE)
		text_add_format(&words, "; %s is shared", size_word(row->use.shmem));
	event.detail = text_string(&words);
	event.elapsed = row->time - min_u64(shown->job_start, row->time);
	if (filter_passes(table->options.filter, &event))
		put_line(table, LINE_MEMORY, UNCITED, &event);
	text_free(&words);
}

static void put_event(struct live_table *table, const struct event *event)
{
	struct shown_memory *memory;

	if (!filter_picks(table->options.filter) && !find_memory(table, &event->of)) {
		memory = allocate(sizeof(*memory));
		memory->key = (typeof(memory->key)){event->of.facts, event->of.job};
		memory->job_start = event->time - event->elapsed;
		TABLE_ADD(table->memories, key, memory);
	}
	/* The report blames every OOM kill, so it need not be waited for. */
	if (filter_passes(table->options.filter, event))
		put_line(table, LINE_EVENT, event->type == EVENT_OOM_KILL ? BLAMED : UNCITED,
			 event);
}

void live_table_put(struct live_table *table, enum row_kind kind, const void *row)
{
	if (kind == ROW_EVENT)
		put_event(table, row);
	else if (kind == ROW_MEMORY)
		put_memory(table, row);
	else if (kind == ROW_SUMMARY)
		forget_memory(table, find_memory(table, row));
}

/* Its evidence may have been printed long ago, when it could not yet be told from the harmless. */
static void put_cause(struct live_table *table, const struct report *report,
		      const struct finding *cause)
{
	struct event event = event_of_job(&report->nodes[0]->of, table->latest, "cause");
	time_t second = (time_t)(cause->time / SECOND);
	struct tm local;

	localtime_r(&second, &local);
	event.of.node = cause->nodes[0];
	event.elapsed = report->elapsed;
	event.detail =
		phrase("%s%s, at %s", cause->is_doubtful ? "likely " : "",
		       finding_codes[cause->code], clock_word(cause->time, (int)local.tm_gmtoff));
	if (filter_passes(table->options.filter, &event))
		put_line(table, LINE_CAUSE, BLAMED, &event);
}

void live_table_put_report(struct live_table *table, const struct report *report)
{
	line_queue_put_report(table->queue, report);
	for (size_t i = 0; i < report->finding_count; i++)
		if (report->findings[i].severity == CAUSE && !filter_picks(table->options.filter))
			put_cause(table, report, &report->findings[i]);
}

__u64 live_table_advance(struct live_table *table, __u64 time)
{
	__u64 waiting = line_queue_advance(table->queue, time);

	/* Later lines of a burst may still be in the queue. */
	if (waiting != NEVER) {
		coalescer_advance(&table->coalescer, min_u64(waiting, time));
		return waiting + SHORT_LIFE;
	}
	return coalescer_advance(&table->coalescer, time);
}

void live_table_finish(struct live_table *table)
{
	if (!table)
		return;
	line_queue_finish(table->queue);
	coalescer_advance(&table->coalescer, NEVER);
	while (table->memories)
		forget_memory(table, table->memories);
	free(table);
}
