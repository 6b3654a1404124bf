// SPDX-License-Identifier: GPL-2.0-only
#include "activity/pace.h"

#include "activity/libraries.h"

/* Timers and garbage collectors of an idle runtime take less than this share of a CPU... */
#define IDLE_PERCENT 1
/* ...and less than this at a time. */
#define IDLE_BURST (20 * MILLISECOND)
/* Runtimes and monitors read a little from /proc and /sys all the time. In bytes a second. */
#define IDLE_READING (64ULL << 10)
/* A loop that does nothing but poll spends more than this share of its time in the kernel. */
#define POLLING_PERCENT 3
/* A spinning thread is in the C library in up to half the looks, but not in so many in a row. */
#define COMMON_LOOKS 16
/* A filesystem's client may wake now and then to try a dead server again. */
#define FEWEST_ANSWERS 3
#define EVENTFD_WRITE_SIZE 8

/* A thread that exits during the walk may be counted twice, and so once in the next. */
#define GAIN(field) (now->counters.field - min_u64(now->counters.field, before->counters.field))

enum look { AT_WORK, AT_POLLING, AT_EITHER };

static bool exceeds_idle(__u64 cpu, __u64 span)
{
	return cpu >= IDLE_BURST + span / 100 * IDLE_PERCENT;
}

static bool uses_cpu(struct pace_meter *meter, const struct record_activity *now, __u64 span)
{
	const struct record_activity *before = &meter->last;

	meter->unexplained_cpu += GAIN(cpu);
	if (exceeds_idle(meter->unexplained_cpu, span)) {
		meter->unexplained_cpu = 0;
		return true;
	}
	meter->unexplained_cpu -= min_u64(meter->unexplained_cpu, span / 100 * IDLE_PERCENT);
	/* On a crowded node it may get next to none. */
	return (now->running && before->running) || now->flags & ACTIVITY_PARTIAL;
}

/*
 * The registers are those of the thread's last entry into the kernel. That may be long ago on a CPU
 * without timer ticks, and is mostly a system call if it makes any.
 */
static enum look judge_look(const struct record_activity *now, const struct record_activity *before)
{
	enum library_kind library = library_kind_of(now->library);

	if (!now->running)
		return now->wait.kind == WAIT_SLEEP ? AT_EITHER : AT_WORK;
	if (library == LIBRARY_OF_WORK || now->flags & ACTIVITY_PARTIAL)
		return AT_WORK;
	if (library != LIBRARY_COMMON)
		return GAIN(ticked_cpu) ? AT_POLLING : AT_EITHER;
	return now->flags & ACTIVITY_POLLS &&
			       GAIN(system_cpu) * now->running > GAIN(cpu) / 100 * POLLING_PERCENT
		       ? AT_POLLING
		       : AT_EITHER;
}

static bool spins(struct pace_meter *meter, const struct record_activity *now)
{
	enum look look = judge_look(now, &meter->last);

	if (look == AT_POLLING) {
		/* The first that is more than the C library stays. */
		if (!meter->looks_to_spare || library_kind_of(meter->spins_in) == LIBRARY_COMMON)
			memcpy(meter->spins_in, now->library, sizeof(meter->spins_in));
		meter->looks_to_spare = COMMON_LOOKS;
	} else if (look == AT_WORK) {
		meter->looks_to_spare = 0;
	} else if (meter->looks_to_spare) {
		meter->looks_to_spare--;
	}
	return meter->looks_to_spare;
}

/* Threads wake each other through an eventfd. */
static bool has_written(const struct record_activity *now, const struct record_activity *before)
{
	return GAIN(written) &&
	       !(now->files.has_eventfd && GAIN(written) == GAIN(writes) * EVENTFD_WRITE_SIZE);
}

/* A call without a timeout returns only when it has got something, which no counter may show. */
static bool was_answered(const struct wait *now, const struct wait *before)
{
	__u64 wakeups = now->wakeups - min_u64(now->wakeups, before->wakeups);

	if (now->flags & WAIT_IN_POLL)
		return false;
	switch (now->kind) {
	case WAIT_PIPE_READ:
	case WAIT_PIPE_WRITE:
	case WAIT_RECEIVE:
	case WAIT_SEND:
	case WAIT_ACCEPT:
		return now->kind == before->kind && wakeups;
	case WAIT_FILESYSTEM:
		return now->kind != before->kind || wakeups >= FEWEST_ANSWERS ||
		       strcmp(now->path.text, before->path.text) != 0;
	default:
		return now->flags & WAIT_UNINTERRUPTIBLE && wakeups >= FEWEST_ANSWERS;
	}
}

static bool transfers(const struct record_activity *now, const struct record_activity *before,
		      __u64 span)
{
	return has_written(now, before) || now->counters.tcp_bytes != before->counters.tcp_bytes ||
	       GAIN(read) >= IDLE_READING * (1 + span / SECOND) ||
	       exceeds_idle(GAIN(children_cpu), span) || was_answered(&now->wait, &before->wait);
}

void measure_pace(struct pace_meter *meter, const struct record_activity *record)
{
	const struct record_activity *before = &meter->last;
	__u64 time = record->header.time, earlier = before->header.time;
	/* At the first look it is not known when it did what it has done, so all of that counts. */
	__u64 span = earlier ? time - min_u64(time, earlier) : 0;
	__u64 last_ran = max_u64(time - min_u64(time, record->asleep_for), earlier);
	enum pace pace = PACE_IDLE;

	if (uses_cpu(meter, record, span))
		pace = spins(meter, record) ? PACE_SPINS : PACE_COMPUTES;
	/* A rank that spins while its messages flow is as busy as one that computes. */
	if (pace != PACE_COMPUTES && transfers(record, before, span))
		pace = pace == PACE_SPINS ? PACE_COMPUTES : PACE_TRANSFERS;
	last_ran = max_u64(last_ran, record->started);
	/* It may have computed until a moment before it was first seen to spin. */
	if (pace == PACE_COMPUTES ||
	    (pace == PACE_SPINS && (meter->pace == PACE_COMPUTES || !span)))
		meter->computed = meter->progressed = last_ran;
	if (pace == PACE_TRANSFERS)
		meter->progressed = last_ran;
	if (has_written(record, before))
		meter->wrote = last_ran;
	meter->pace = pace;
	meter->last = *record;
}
