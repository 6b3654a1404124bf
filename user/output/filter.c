// SPDX-License-Identifier: GPL-2.0-only
#include "output/filter.h"

#include "base/units.h"

#include <fnmatch.h>
#include <string.h>

/* A glob may be meant for the whole path or for its last component. */
static bool name_passes(const struct filter *filter, const char *name)
{
	const char *slash = name ? strrchr(name, '/') : NULL;

	for (size_t i = 0; name && i < filter->glob_count; i++)
		if (!fnmatch(filter->globs[i], name, 0) ||
		    (slash && !fnmatch(filter->globs[i], slash + 1, 0)))
			return true;
	return !filter->glob_count;
}

static bool pid_passes(const struct filter *filter, __u64 pid)
{
	for (size_t i = 0; i < filter->pid_count; i++)
		if (filter->pids[i] == pid)
			return true;
	return !filter->pid_count;
}

/* As it is printed, so that a time copied from one row takes that row in. */
static __u64 time_for(const struct time_bound *bound, const struct event *event)
{
	return (bound->is_date ? event->time : event->elapsed) / MICROSECOND * MICROSECOND;
}

static bool time_passes(const struct filter *filter, const struct event *event)
{
	return (!filter->since.set || time_for(&filter->since, event) >= filter->since.ns) &&
	       (!filter->until.set || time_for(&filter->until, event) <= filter->until.ns);
}

bool filter_picks(const struct filter *filter)
{
	return filter->events || filter->glob_count || filter->pid_count || filter->failed;
}

bool filter_passes(const struct filter *filter, const struct event *event)
{
	/* What was lost might have passed. */
	if (event->type == EVENT_LOST)
		return true;
	return (!filter->events || filter->events & 1U << event->type) &&
	       (!filter->failed || event_is_failure(event)) && time_passes(filter, event) &&
	       pid_passes(filter, event->process.pid) && name_passes(filter, event->name);
}

void filter_note_time(const struct filter *filter, const struct event *event,
		      struct times_seen *seen)
{
	seen->any_within |= time_passes(filter, event);
	seen->first = seen->first ? min_u64(seen->first, event->time) : event->time;
	seen->last = max_u64(seen->last, event->time);
	if (event->elapsed != UNKNOWN)
		seen->longest_elapsed = max_u64(seen->longest_elapsed, event->elapsed);
}

static void add_local_date(struct text *text, __u64 ns)
{
	time_t second = (time_t)(ns / SECOND);
	char date[64];
	struct tm local;

	(void)strftime(date, sizeof(date), "%FT%T%z", localtime_r(&second, &local));
	text_add(text, date);
}

void filter_explain_times(const struct times_seen *seen)
{
	struct text span = {0};

	if (seen->any_within || !seen->last)
		return;
	add_local_date(&span, seen->first);
	text_add(&span, " to ");
	add_local_date(&span, seen->last);
	text_add(&span, ", and up to ");
	text_add_duration(&span, seen->longest_elapsed);
	say("--since or --until leaves out every event; they run from %s into the job",
	    text_string(&span));
	text_free(&span);
}
