// SPDX-License-Identifier: GPL-2.0-only
#include "output/filter.h"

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

bool filter_passes(const struct filter *filter, const struct event *event)
{
	/* What was lost might have passed. */
	if (event->type == EVENT_LOST)
		return true;
	return (!filter->events || filter->events & 1U << event->type) &&
	       (!filter->failed || event_is_failure(event)) &&
	       (!filter->since.set || time_for(&filter->since, event) >= filter->since.ns) &&
	       (!filter->until.set || time_for(&filter->until, event) <= filter->until.ns) &&
	       pid_passes(filter, event->process.pid) && name_passes(filter, event->name);
}
