// SPDX-License-Identifier: GPL-2.0-only
/*
 * mem-throttled and swapping: the job needs more than it asked for, and is slowed down rather than
 * killed. RHEL has pressure stall information off, so the time is estimated from samples.
 */
#include "findings/hangs.h"
#include "findings/rules.h"

struct stalls {
	struct memory_row last;
	__u64 throttled_at, faulted_at;
	double fault_rate;
	__u64 throttled, swapping; /* for how long */
	__u64 first_time, last_time;
	__u64 asked;
	bool by_step;
};

static __u64 asked_in(const struct job_analysis *job, const struct memory_row *row)
{
	return row->pressure.request ? row->pressure.request : request_on_node(job->allocation);
}

/* The kernel counts faults in batches, so their rate is from one rise to the next. */
static void note_counts(struct stalls *stalls, const struct memory_row *row)
{
	const struct memory_pressure *last = &stalls->last.pressure;

	if (row->pressure.throttles > last->throttles)
		stalls->throttled_at = row->time;
	if (row->pressure.major_faults > last->major_faults && row->time > stalls->faulted_at) {
		stalls->fault_rate = (double)(row->pressure.major_faults - last->major_faults) *
				     SECOND / (double)(row->time - stalls->faulted_at);
		stalls->faulted_at = row->time;
	}
}

static bool swaps(const struct stalls *stalls, const struct memory_row *row)
{
	return row->pressure.swap && stalls->faulted_at + COUNTER_PAUSE > row->time &&
	       stalls->fault_rate >= (row->is_blocked ? FEWEST_SWAP_INS : MANY_SWAP_INS);
}

static void note_stall(struct stalls *stalls, const struct memory_row *row, __u64 asked)
{
	__u64 span = row->time - stalls->last.time;

	if (swaps(stalls, row))
		stalls->swapping += span;
	else if (row->is_blocked && stalls->throttled_at + COUNTER_PAUSE > row->time)
		stalls->throttled += span;
	else
		return;
	stalls->first_time = stalls->first_time ? stalls->first_time : stalls->last.time;
	stalls->last_time = row->time;
	stalls->by_step = row->pressure.step_request;
	stalls->asked = stalls->by_step ? row->pressure.step_request : asked;
}

static void on_row(struct job_analysis *job, void *state, enum row_kind kind, const void *any)
{
	const struct memory_row *row = any;
	struct stalls *stalls = state;
	__u64 asked = asked_in(job, row);

	(void)kind;
	note_counts(stalls, row);
	if (stalls->last.time && row->time > stalls->last.time &&
	    (row->pressure.step_request || memory_need(&row->use, &row->pressure) > asked))
		note_stall(stalls, row, asked);
	stalls->last = *row;
}

static void add_message(const struct job_analysis *job, const struct stalls *stalls,
			struct finding *finding, bool goes_on)
{
	const struct peaks *peaks = &job->summary.peaks;
	const char *time = span_word(stalls->throttled + stalls->swapping);

	add_sentence(&finding->message, "%s %s more than the %s of memory that it asked for.",
		     stalls->by_step ? "a step" : "the job", goes_on ? "needs" : "needed",
		     size_word(stalls->asked));
	if (finding->code == CODE_MEM_THROTTLED)
		add_sentence(&finding->message,
			     "On this cluster the kernel then slows it almost to a stop, and does "
			     "not kill it at once. It %s held up for about %s.",
			     goes_on ? "has been" : "was", time);
	else
		add_sentence(&finding->message,
			     "The rest%s %s swapped out to disk, which is far slower than memory. "
			     "It %s reading that back for about %s.",
			     peaks->swap == UNKNOWN ? ""
						    : phrase(", up to %s,", size_word(peaks->swap)),
			     goes_on ? "is" : "was", goes_on ? "has been" : "was", time);
}

static void add_advice(struct job_analysis *job, const struct stalls *stalls,
		       struct finding *finding)
{
	const struct peaks *peaks = &job->summary.peaks;
	/* The peaks are the whole job's. */
	__u64 need = stalls->by_step ? stalls->asked + (peaks->swap == UNKNOWN ? 0 : peaks->swap)
				     : peaks->at_least;

	if (find_finding(job, CODE_OOM_KILL)) {
		add_sentence(&finding->advice, "Ask for more memory, as above.");
		return;
	}
	job->suggested_mem = mem_with_margin(need);
	if (job->conclusion->outcome != OUTCOME_COMPLETED)
		job->suggested_mem = max_u64(job->suggested_mem, round_up_mem(2 * stalls->asked));
	add_sentence(&finding->advice, "Ask for more memory%s. It needs %s or more.",
		     finding->severity == CAUSE ? ", rather than more time" : "", size_word(need));
	advise_memory(finding, "Try",
		      (stalls->by_step ? step_mem_option : mem_option)(job, job->suggested_mem,
								       stalls->asked));
}

static void conclude(struct job_analysis *job, void *state)
{
	const struct standstill *still = job->conclusion->standstill;
	const struct stalls *stalls = state;
	__u64 time = stalls->throttled + stalls->swapping, elapsed = job->summary.elapsed;
	bool lasts = still->time && stalls->last_time + SHORTEST_HANG > still->time;
	bool is_long = time >= SURE_HANG || is_at_least(time, HANG_SHARE, elapsed);
	struct finding *finding;

	/* Half, so that a stall is known by the time that it would pass for a hang. */
	if (time < SHORTEST_HANG / 2 ||
	    !(lasts || is_long || is_at_least(time, STALL_SHARE, elapsed)))
		return;
	job->lacked_memory_at_stop = lasts && is_long;
	finding = add_finding(
		job, stalls->swapping > stalls->throttled ? CODE_SWAPPING : CODE_MEM_THROTTLED,
		job->lacked_memory_at_stop && still->was_stopped ? CAUSE : WARNING,
		stalls->first_time);
	add_message(job, stalls, finding, lasts && !job->summary.ended);
	add_advice(job, stalls, finding);
}

const struct rule memory_stall_rule = {
	.state_size = sizeof(struct stalls),
	.rows = BIT(ROW_MEMORY),
	.on_row = on_row,
	.conclude = conclude,
};
