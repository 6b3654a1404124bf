// SPDX-License-Identifier: GPL-2.0-only
#include "output/coalescer.h"

#include "base/tables.h"
#include "findings/words.h"

#define FIRST_REPORT SECOND
#define RAREST_REPORT (60 * SECOND)

/* Beyond this many at once, likeness no longer goes by the process. */
#define MAX_BURSTS 64
#define MAX_EXAMPLES 4

/* How many are shown at once, how long until one more is, and what pause ends a burst. */
struct allowance {
	__u64 lines;
	__u64 refill;
	__u64 pause;
};

struct likeness {
	__u64 job;
	__u64 kind;
	__u64 type;
	__u64 of_segment;
	__u64 outcome;
	struct {
		const struct node_facts *node;
		__u64 pid;
		char comm[COMM_SIZE + 8];
	} process;
};

struct burst {
	struct likeness likeness;
	struct allowance allowance;
	__u64 owed_until; /* when the lines shown so far will have been earned back */
	__u64 latest;
	bool folding;
	__u64 report_at;
	__u64 report_interval;

	__u64 count; /* folded and not yet told of */
	struct kept_event last;
	char *examples[MAX_EXAMPLES]; /* of a minor line: the first different names */
	bool has_more_examples;
	UT_hash_handle hh;
};

static bool is_minor(enum line_kind kind)
{
	return kind >= LINE_SHORT_COMMANDS;
}

static struct allowance allowance_for(const struct table_line *line)
{
	if (is_minor(line->kind))
		return (struct allowance){0, 0, 10 * SECOND};
	if (line->kind == LINE_MEMORY)
		return (struct allowance){16, 10 * SECOND, 5 * SECOND};
	/* Ordinary files matter least, and come in the greatest numbers. */
	if (event_is_removal(line->event) && line->event->segment == UNKNOWN)
		return (struct allowance){5, 200 * MILLISECOND, 500 * MILLISECOND};
	return (struct allowance){12, 10 * MILLISECOND, 500 * MILLISECOND};
}

static void show(struct coalescer *coalescer, const struct table_line *line)
{
	coalescer->last_shown = max_u64(coalescer->last_shown, line->event->time);
	coalescer->consume(coalescer->context, line);
}

static void add_example(struct burst *burst, const char *name)
{
	for (size_t i = 0; i < MAX_EXAMPLES; i++) {
		if (!burst->examples[i])
			burst->examples[i] = duplicate(name);
		if (!strcmp(burst->examples[i], name))
			return;
	}
	burst->has_more_examples = true;
}

/* "57 short commands: readlink, sed" */
static void show_count(struct coalescer *coalescer, const struct burst *burst)
{
	static const char *const names[][2] = {
		[LINE_SHORT_COMMANDS] = {"commands", "short command"},
		[LINE_SMALL_SEGMENTS] = {"segments", "small segment"},
		[LINE_FAILED_CALLS] = {"errors", "failed call"},
	};
	enum line_kind kind = burst->likeness.kind;
	struct event event = burst->last.event;
	struct text words = {0};

	text_add(&words, counted(burst->count, names[kind][1]));
	for (size_t i = 0; i < MAX_EXAMPLES && burst->examples[i]; i++)
		text_add_format(&words, "%s %s", i ? "," : ":", burst->examples[i]);
	text_add(&words, burst->has_more_examples ? " and others" : "");
	event.event = names[kind][0];
	event.detail = text_string(&words);
	show(coalescer, &(struct table_line){kind, UNCITED, &event, 1});
	text_free(&words);
}

static void report(struct coalescer *coalescer, struct burst *burst)
{
	enum line_kind kind = burst->likeness.kind;
	struct event *last = &burst->last.event;

	if (!burst->count)
		return;
	last->time = max_u64(last->time, coalescer->last_shown);
	if (kind == LINE_FAILED_CALLS && burst->count == 1)
		kind = LINE_EVENT;
	if (is_minor(kind))
		show_count(coalescer, burst);
	else
		show(coalescer, &(struct table_line){kind, UNCITED, last, burst->count});
	for (size_t i = 0; i < MAX_EXAMPLES; i++) {
		free(burst->examples[i]);
		burst->examples[i] = NULL;
	}
	burst->has_more_examples = false;
	burst->count = 0;
}

/* Whether it belongs above that line: what a process did comes before its next step in life. */
static bool precedes(const struct burst *burst, const struct event *event)
{
	const struct event *last = &burst->last.event;
	__u64 pid = event->type == EVENT_FORK ? event->process.ppid : event->process.pid;

	return last->process.pid == pid && last->of.facts == event->of.facts &&
	       (event->type == EVENT_EXIT || is_minor(burst->likeness.kind));
}

/* In the order of their last events. With no event, every burst is told. */
static void report_before(struct coalescer *coalescer, const struct event *event)
{
	for (;;) {
		struct burst *earliest = NULL;

		for (struct burst *burst = coalescer->bursts; burst; burst = burst->hh.next)
			if (burst->count && (!event || precedes(burst, event)) &&
			    (!earliest || burst->latest < earliest->latest))
				earliest = burst;
		if (!earliest)
			return;
		report(coalescer, earliest);
	}
}

static struct burst *burst_of(struct coalescer *coalescer, const struct table_line *line)
{
	const struct event *event = line->event;
	struct likeness likeness;
	struct burst *burst;

	/* It is hashed as bytes. */
	memset(&likeness, 0, sizeof(likeness));
	likeness.job = event->of.job;
	likeness.kind = line->kind;
	if (line->kind == LINE_EVENT) {
		likeness.type = event->type;
		likeness.of_segment = event->segment != UNKNOWN;
		likeness.outcome = event->status != UNKNOWN ? event->status : event->error;
		if (event->process.comm)
			strncpy(likeness.process.comm, event->process.comm, COMM_SIZE);
	} else if (is_minor(line->kind)) {
		likeness.process.node = event->of.facts;
		likeness.process.pid = event->process.pid;
	}
	TABLE_FIND(coalescer->bursts, likeness, burst);
	if (!burst && HASH_COUNT(coalescer->bursts) >= MAX_BURSTS) {
		memset(&likeness.process, 0, sizeof(likeness.process));
		TABLE_FIND(coalescer->bursts, likeness, burst);
	}
	if (!burst) {
		burst = allocate(sizeof(*burst));
		burst->likeness = likeness;
		burst->allowance = allowance_for(line);
		TABLE_ADD(coalescer->bursts, likeness, burst);
	}
	return burst;
}

static void fold(struct burst *burst, const struct table_line *line)
{
	const struct event *event = line->event;
	bool same_process = !burst->count || burst->last.event.process.pid == event->process.pid;
	bool same_node = !burst->count || !strcmp(burst->last.event.of.node, event->of.node);

	burst->count++;
	keep_event(&burst->last, event);
	if (!same_process || (!same_node && event->process.comm))
		burst->last.event.process.pid = UNKNOWN;
	if (!same_node)
		burst->last.event.of.node = SEVERAL;
	if (is_minor(line->kind) && (line->kind == LINE_FAILED_CALLS || *event->detail))
		add_example(burst, line->kind == LINE_FAILED_CALLS ? errno_word(event->error)
								   : event->detail);
}

static bool is_allowed(struct burst *burst, __u64 time)
{
	const struct allowance *allowance = &burst->allowance;

	burst->owed_until = max_u64(burst->owed_until, time);
	if (!allowance->lines ||
	    burst->owed_until - time > (allowance->lines - 1) * allowance->refill)
		return false;
	burst->owed_until += allowance->refill;
	return true;
}

static bool is_event(const struct table_line *line, enum event_type type)
{
	return line->kind == LINE_EVENT && line->event->type == type;
}

void coalescer_put(struct coalescer *coalescer, const struct table_line *line)
{
	const struct event *event = line->event;
	struct burst *burst;

	if (event->time >= coalescer->due)
		coalescer_advance(coalescer, event->time);
	if (line->weight != UNCITED || is_event(line, EVENT_JOB_START) ||
	    is_event(line, EVENT_JOB_END)) {
		report_before(coalescer, NULL);
		return show(coalescer, line);
	}
	/* It is a count already. */
	if (is_event(line, EVENT_LOST))
		return show(coalescer, line);
	burst = burst_of(coalescer, line);
	if (event->time >= burst->latest + burst->allowance.pause)
		burst->folding = false;
	burst->latest = event->time;
	coalescer->due = min_u64(coalescer->due,
				 event->time + min_u64(burst->allowance.pause, FIRST_REPORT));
	if (!burst->folding && is_allowed(burst, event->time)) {
		if (is_event(line, EVENT_FORK) || is_event(line, EVENT_EXEC) ||
		    is_event(line, EVENT_EXIT))
			report_before(coalescer, event);
		return show(coalescer, line);
	}
	if (!burst->folding) {
		burst->folding = true;
		burst->report_interval = FIRST_REPORT;
		burst->report_at = event->time + FIRST_REPORT;
	}
	fold(burst, line);
}

__u64 coalescer_advance(struct coalescer *coalescer, __u64 time)
{
	struct burst *burst, *next;

	coalescer->due = NEVER;
	if (time == NEVER)
		report_before(coalescer, NULL);
	HASH_ITER (hh, coalescer->bursts, burst, next) {
		__u64 end = burst->latest + burst->allowance.pause;

		if (time >= end) {
			report(coalescer, burst);
		} else if (burst->count && time >= burst->report_at) {
			report(coalescer, burst);
			burst->report_interval = min_u64(3 * burst->report_interval, RAREST_REPORT);
			burst->report_at = time + burst->report_interval;
		}
		if (burst->count)
			coalescer->due = min_u64(coalescer->due, min_u64(end, burst->report_at));
		if (time >= max_u64(end, burst->owed_until)) {
			TABLE_DELETE(coalescer->bursts, burst);
			kept_event_free(&burst->last);
			free(burst);
		}
	}
	return coalescer->due;
}
