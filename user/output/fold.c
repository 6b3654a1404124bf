// SPDX-License-Identifier: GPL-2.0-only
#include "output/fold.h"

#include "base/tables.h"

#define QUIET (500 * MILLISECOND)
#define FIRST_REPORT SECOND
#define RAREST_REPORT (60 * SECOND)

/* Beyond this many at once, likeness no longer goes by the command's name. */
#define MAX_BURSTS 64

/* How many are shown at once, and how long until one more is. */
struct allowance {
	__u64 lines;
	__u64 refill;
};

struct likeness {
	__u64 job;
	__u64 type;
	__u64 of_segment;
	__u64 outcome;
	char comm[COMM_SIZE + 8];
};

struct burst {
	struct likeness likeness;
	__u64 owed_until; /* when the lines shown so far will have been earned back */
	__u64 latest;
	bool folding;
	__u64 report_at;
	__u64 report_interval;

	__u64 count; /* folded and not yet told of */
	struct kept_event last;
	UT_hash_handle hh;
};

/* Ordinary files matter least, and come in the greatest numbers. */
static struct allowance allowance_for(const struct event *event)
{
	if (event_is_removal(event) && event->segment == UNKNOWN)
		return (struct allowance){5, 200 * MILLISECOND};
	return (struct allowance){12, 10 * MILLISECOND};
}

static void report(struct folder *folder, struct burst *burst)
{
	if (burst->count)
		folder->consume(folder->context, &burst->last.event, burst->count);
	burst->count = 0;
}

/* In the order of their last events, so that the table's times go forward where they can. */
static void report_all(struct folder *folder, __u64 pid)
{
	for (;;) {
		struct burst *earliest = NULL;

		for (struct burst *burst = folder->bursts; burst; burst = burst->hh.next)
			if (burst->count &&
			    (pid == UNKNOWN || burst->last.event.process.pid == pid) &&
			    (!earliest || burst->latest < earliest->latest))
				earliest = burst;
		if (!earliest)
			return;
		report(folder, earliest);
	}
}

static struct burst *burst_of(struct folder *folder, const struct event *event)
{
	struct likeness likeness;
	struct burst *burst;

	/* It is hashed as bytes. */
	memset(&likeness, 0, sizeof(likeness));
	likeness.job = event->of.job;
	likeness.type = event->type;
	likeness.of_segment = event->segment != UNKNOWN;
	likeness.outcome = event->status != UNKNOWN ? event->status : event->error;
	if (event->process.comm)
		strncpy(likeness.comm, event->process.comm, COMM_SIZE);
	TABLE_FIND(folder->bursts, likeness, burst);
	if (!burst && HASH_COUNT(folder->bursts) >= MAX_BURSTS) {
		memset(likeness.comm, 0, sizeof(likeness.comm));
		TABLE_FIND(folder->bursts, likeness, burst);
	}
	if (!burst) {
		burst = allocate(sizeof(*burst));
		burst->likeness = likeness;
		TABLE_ADD(folder->bursts, likeness, burst);
	}
	return burst;
}

static void fold(struct burst *burst, const struct event *event)
{
	bool same_process = !burst->count || burst->last.event.process.pid == event->process.pid;
	bool same_node = !burst->count || !strcmp(burst->last.event.of.node, event->of.node);

	burst->count++;
	keep_event(&burst->last, event);
	if (!same_process || (!same_node && event->process.comm))
		burst->last.event.process.pid = UNKNOWN;
	if (!same_node)
		burst->last.event.of.node = SEVERAL;
}

static bool is_allowed(struct burst *burst, const struct event *event)
{
	struct allowance allowance = allowance_for(event);

	burst->owed_until = max_u64(burst->owed_until, event->time);
	if (burst->owed_until - event->time > (allowance.lines - 1) * allowance.refill)
		return false;
	burst->owed_until += allowance.refill;
	return true;
}

void folder_put(struct folder *folder, const struct event *event)
{
	struct burst *burst;

	if (event->type == EVENT_JOB_START || event->type == EVENT_JOB_END ||
	    event->type == EVENT_OOM_KILL) {
		report_all(folder, UNKNOWN);
		folder->consume(folder->context, event, 1);
		return;
	}
	/* It is a count already. */
	if (event->type == EVENT_LOST) {
		folder->consume(folder->context, event, 1);
		return;
	}
	burst = burst_of(folder, event);
	if (event->time >= burst->latest + QUIET) {
		report(folder, burst);
		burst->folding = false;
	}
	burst->latest = event->time;
	if (!burst->folding && is_allowed(burst, event)) {
		/* What a process did comes before its end. */
		if (event->type == EVENT_EXIT)
			report_all(folder, event->process.pid);
		folder->consume(folder->context, event, 1);
		return;
	}
	if (!burst->folding) {
		burst->folding = true;
		burst->report_interval = FIRST_REPORT;
		burst->report_at = event->time + FIRST_REPORT;
	}
	fold(burst, event);
}

__u64 folder_advance(struct folder *folder, __u64 time)
{
	struct burst *burst, *next;
	__u64 due = NEVER;

	if (time == NEVER)
		report_all(folder, UNKNOWN);
	HASH_ITER (hh, folder->bursts, burst, next) {
		bool quiet = time >= burst->latest + QUIET;

		if (quiet) {
			report(folder, burst);
		} else if (burst->folding && time >= burst->report_at) {
			report(folder, burst);
			burst->report_interval = min_u64(3 * burst->report_interval, RAREST_REPORT);
			burst->report_at = time + burst->report_interval;
		}
		if (burst->count)
			due = min_u64(due, min_u64(burst->latest + QUIET, burst->report_at));
		if (quiet && time >= burst->owed_until) {
			TABLE_DELETE(folder->bursts, burst);
			kept_event_free(&burst->last);
			free(burst);
		}
	}
	return due;
}
