// SPDX-License-Identifier: GPL-2.0-only
/*
 * oom-kill and oom-outside. A job may fill its limit between two samples, so who held the memory is
 * put together from the processes and segments that were alive at the kill, as each ends.
 */
#include "findings/rules.h"

struct kills {
	struct kept_event first;
	struct rss victim;
	__u64 count;

	/* Alive at the first. */
	__u64 processes;
	__u64 namesakes; /* of the victim's, itself included, that were at least a quarter its size
			  */
	__u64 named_bytes;
	__u64 nameless_bytes;
};

struct ooms {
	struct kills own;
	struct kills outside;
};

bool is_own_oom(const struct event *kill)
{
	return !strcmp(kill->detail, "job") || !strcmp(kill->detail, "step");
}

static void on_event(struct inquiry *inquiry, void *state, const struct event *event)
{
	struct ooms *ooms = state;
	struct kills *kills = is_own_oom(event) ? &ooms->own : &ooms->outside;

	(void)inquiry;
	if (kills->count++)
		return;
	keep_event(&kills->first, event);
	kills->victim = event->source->oom_kill.rss;
}

static bool was_alive(const struct kills *kills, __u64 from, __u64 until)
{
	return kills->count && (from == UNKNOWN || from <= kills->first.event.time) &&
	       until >= kills->first.event.time;
}

static void count_process(struct kills *kills, const struct process_row *row)
{
	const struct event *kill = &kills->first.event;

	if (!was_alive(kills, row->started, row->ended) || row->process.step == STEP_EXTERN)
		return;
	kills->processes++;
	kills->namesakes += !strcmp(row->process.comm, kill->process.comm) &&
			    (row->peak_rss == UNKNOWN || row->peak_rss >= kill->resident / 4);
}

static void count_segment(struct kills *kills, const struct segment_row *row)
{
	bool was_named = row->unlinked != UNKNOWN ? row->unlinked > kills->first.event.time
						  : !strcmp(row->state, "named");

	if (was_alive(kills, row->created, row->freed) && !row->is_huge)
		*(was_named ? &kills->named_bytes : &kills->nameless_bytes) += row->peak_resident;
}

static void on_row(struct inquiry *inquiry, void *state, enum row_kind kind, const void *row)
{
	struct ooms *ooms = state;

	(void)inquiry;
	if (kind == ROW_PROCESS)
		count_process(&ooms->own, row);
	else
		count_segment(&ooms->own, row);
}

static void add_victim(struct finding *finding, const struct kills *kills, const char *reason)
{
	const struct event *kill = &kills->first.event;
	struct text step = {0};

	text_add_step(&step, kill->process.step);
	add_evidence(finding, kill);
	add_sentence(
		&finding->message, "%s, so the kernel killed %s%s%s, which had %s of its own%s.",
		reason, who(kill), step.length ? " in step " : "", text_string(&step),
		size_word(kills->victim.anon),
		kills->count > 1 ? phrase(", and then %s more", count_word(kills->count - 1)) : "");
	text_free(&step);
}

static void add_shares(struct finding *finding, const struct kills *kills, __u64 shared)
{
	const struct event *kill = &kills->first.event;
	__u64 private = kill->bytes - shared;
	const char *whose = phrase("spread over %s", counted(kills->processes, "process/es"));

	if (kills->victim.anon >= private / 4 * 3)
		whose = "nearly all in that one process";
	else if (kills->namesakes > 1)
		whose = phrase("with %s copies of %s running at once", count_word(kills->namesakes),
			       name_word(kill->process.comm));
	if (shared < kill->bytes / 100) {
		add_sentence(&finding->message, "the memory was private, %s.", whose);
		return;
	}
	add_sentence(&finding->message, "about %s was %s, and %s private%s.", size_word(shared),
		     kills->named_bytes > kills->nameless_bytes
			     ? "shared memory or files held in memory, as in /dev/shm"
			     : "shared memory",
		     size_word(private), private > shared ? phrase(", %s", whose) : "");
}

static void add_why_maxrss_differs(struct finding *finding, const struct kills *kills, __u64 shared)
{
	if (kills->first.event.process.step == NO_STEP)
		return;
	add_sentence(&finding->message, "MaxRSS in sacct may not show this: it is sampled, %s.",
		     shared > kills->first.event.bytes / 4
			     ? "and may miss such memory or count it once for each process"
			     : "usually every 30 s, and is that of one task and not of the job");
}

/* The need is unknown, and twice the limit finds it in few tries. */
static __u64 estimate(const struct kills *kills, __u64 shared)
{
	__u64 if_all_alike = kills->namesakes * kills->victim.anon + shared;

	return round_up_mem(max_u64(2 * kills->first.event.bytes, if_all_alike + if_all_alike / 4));
}

static void report_own(struct inquiry *inquiry, const struct kills *kills)
{
	const struct finding *pile = find_finding(inquiry, "shm-retained");
	bool leaks = pile && pile->severity == CAUSE;
	const struct event *kill = &kills->first.event;
	struct finding *finding = add_finding(inquiry, "oom-kill", CAUSE, kill->time);
	__u64 jobs_limit = inquiry->summary.peaks.limit;
	bool by_step = !strcmp(kill->detail, "step") &&
		       (jobs_limit == UNKNOWN || kill->bytes < jobs_limit);
	__u64 shared =
		min_u64(max_u64(kills->named_bytes + kills->nameless_bytes, kills->victim.shmem),
			kill->bytes - min_u64(kills->victim.anon, kill->bytes));

	inquiry->suggested_mem = estimate(kills, shared);
	add_victim(finding, kills,
		   phrase("the %s reached its memory limit of %s", by_step ? "step" : "job",
			  size_word(kill->bytes)));
	add_shares(finding, kills, shared);
	add_why_maxrss_differs(finding, kills, shared);
	if (leaks) {
		add_sentence(&finding->advice,
			     "Mend the pile-up: more memory would only delay the kill. To buy "
			     "time, as an "
			     "estimate, try %s.",
			     mem_options(inquiry, inquiry->suggested_mem));
		return;
	}
	if (kills->named_bytes > kill->bytes / 2)
		add_sentence(&finding->advice,
			     "Write those files to a disk, or ask for memory for them.");
	else if (kills->namesakes > 1 && kills->victim.anon < kill->bytes / 2)
		add_sentence(&finding->advice, "Run fewer at once, or ask for more.");
	add_sentence(&finding->advice,
		     "The true need is unknown, but above %s; as an estimate, try %s%s.",
		     size_word(kill->bytes), mem_options(inquiry, inquiry->suggested_mem),
		     by_step ? ", for srun too" : "");
}

static void report_outside(struct inquiry *inquiry, const struct kills *kills)
{
	const struct event *kill = &kills->first.event;
	const struct peaks *peaks = &inquiry->summary.peaks;
	struct finding *finding = add_finding(inquiry, "oom-outside", CAUSE, kill->time);

	add_victim(finding, kills,
		   kill->bytes == UNKNOWN
			   ? "the node ran out of memory"
			   : phrase("a limit of %s that the job shares with others was reached",
				    size_word(kill->bytes)));
	if (peaks->limit != UNKNOWN)
		add_sentence(&finding->message,
			     "the job was within its own limit: it was seen to use %s of %s.",
			     size_word(peaks->at_least), size_word(peaks->limit));
	else
		add_sentence(&finding->message,
			     "the job has no limit of its own, and was seen to use %s.",
			     size_word(peaks->at_least));
	add_sentence(&finding->advice, "Raising `--mem` is not the remedy. Submit it again, and "
				       "tell the administrators: the "
				       "node promises more than it has, or holds memory outside "
				       "its jobs (`shmwatch ls`).");
}

static void conclude(struct inquiry *inquiry, void *state)
{
	const struct ooms *ooms = state;

	if (ooms->own.count)
		report_own(inquiry, &ooms->own);
	if (ooms->outside.count)
		report_outside(inquiry, &ooms->outside);
}

static void release(void *state)
{
	struct ooms *ooms = state;

	kept_event_free(&ooms->own.first);
	kept_event_free(&ooms->outside.first);
}

const struct rule oom_rule = {
	.state_size = sizeof(struct ooms),
	.events = BIT(EVENT_OOM_KILL),
	.on_event = on_event,
	.rows = BIT(ROW_PROCESS) | BIT(ROW_SEGMENT),
	.on_row = on_row,
	.conclude = conclude,
	.release = release,
};
