// SPDX-License-Identifier: GPL-2.0-only
#include "output/page_process.h"

#include "base/tables.h"
#include "findings/wait_graph.h"
#include "output/formats.h"
#include "output/minor.h"
#include "output/page_series.h"

#include <json-c/json.h>

#define MOST_SAMPLES 64
#define MOST_WAITS 32

struct wait_span {
	__u64 from, to; /* `to` is NEVER while it lasts */
	char *words;
};

struct living {
	__u32 pid;
	struct command command;
	enum brevity brevity;
	struct series memory;
	struct wait_span *waits;
	size_t wait_count;
	UT_hash_handle hh;
};

static struct living *find(struct living *all, __u32 pid)
{
	struct living *process;

	TABLE_FIND(all, pid, process);
	return process;
}

static struct living *living_of(struct living **all, __u32 pid)
{
	struct living *process = find(*all, pid);

	if (!process) {
		process = allocate(sizeof(*process));
		process->pid = pid;
		TABLE_ADD(*all, pid, process);
	}
	return process;
}

/* Only a process that is known to get a row is followed, so none is left behind. */
static void put_event(struct living **all, const struct event *event)
{
	struct living *process = event->type == EVENT_FORK ? living_of(all, event->process.pid)
							   : find(*all, event->process.pid);

	if (!process)
		return;
	follow_command(&process->command, event);
	if (event->type == EVENT_EXIT && is_short_command(&process->command, event))
		process->brevity =
			is_usual_end(&process->command, event) ? SHORT_AND_USUAL : SHORT_BUT_FAILED;
}

static void drop_shortest_wait(struct living *process)
{
	struct wait_span *shortest = process->waits, *end = process->waits + process->wait_count;

	for (struct wait_span *wait = process->waits; wait < end; wait++)
		if (wait->to - wait->from < shortest->to - shortest->from)
			shortest = wait;
	free(shortest->words);
	memmove(shortest, shortest + 1, (end - shortest - 1) * sizeof(*shortest));
	process->wait_count--;
}

static void put_activity(struct living *process, const struct activity_row *row)
{
	const char *words = activity_phrase(row->activity);
	__u64 from = max_u64(row->progress_time, row->started);

	if (process->wait_count) {
		struct wait_span *last = &process->waits[process->wait_count - 1];

		if (last->to == NEVER && words && from <= last->from && !strcmp(words, last->words))
			return;
		if (last->to == NEVER)
			last->to = from > last->from ? from : row->time;
		from = max_u64(from, last->to);
	}
	if (!words)
		return;
	if (process->wait_count == MOST_WAITS)
		drop_shortest_wait(process);
	*APPEND(process->waits, process->wait_count) =
		(struct wait_span){from ? from : row->time, NEVER, duplicate(words)};
}

void living_put(struct living **all, enum row_kind kind, const void *row)
{
	const struct activity_row *activity = row;
	const struct rss_row *rss = row;

	if (kind == ROW_EVENT)
		put_event(all, row);
	else if (kind == ROW_ACTIVITY && activity->activity)
		put_activity(living_of(all, activity->process.pid), activity);
	else if (kind == ROW_RSS)
		series_add(&living_of(all, rss->pid)->memory,
			   (struct sample){.time = rss->time, .anon = rss->rss.anon}, MOST_SAMPLES);
}

enum brevity living_brevity(struct living *all, __u32 pid)
{
	const struct living *process = find(all, pid);

	return process ? process->brevity : NOT_SHORT;
}

static void add_to_object(json_object *object, const struct living *process, __u64 origin)
{
	json_object *waits =
		process->wait_count ? json_put(object, "waits", json_object_new_array()) : NULL;

	if (process->brevity != NOT_SHORT)
		json_put(object, "short", json_object_new_boolean(true));
	if (process->memory.count)
		json_put(object, "memory", json_of_series(&process->memory, origin, false));
	for (size_t i = 0; i < process->wait_count; i++) {
		json_object *wait = json_append(waits, json_object_new_array());

		json_append(wait, json_object_new_string(process->waits[i].words));
		json_append(wait, json_of_time(process->waits[i].from, origin));
		if (process->waits[i].to != NEVER)
			json_append(wait, json_of_time(process->waits[i].to, origin));
	}
}

static void forget(struct living **all, struct living *process)
{
	TABLE_DELETE(*all, process);
	for (size_t i = 0; i < process->wait_count; i++)
		free(process->waits[i].words);
	free(process->waits);
	free(process->memory.samples);
	free(process);
}

void living_end(struct living **all, __u32 pid, json_object *object, __u64 origin)
{
	struct living *process = find(*all, pid);

	if (!process)
		return;
	if (object)
		add_to_object(object, process, origin);
	forget(all, process);
}

void living_free(struct living **all)
{
	while (*all)
		forget(all, *all);
}
