// SPDX-License-Identifier: GPL-2.0-only
/*
 * oom-kill and oom-outside. A job may fill its limit between two samples, so who held the memory is
 * put together from the processes and segments that were alive at the kill, as each ends.
 */
#include "findings/rules.h"

#include "findings/growth.h"
#include "findings/propagation.h"

struct kills {
	struct kept_event first;
	__u64 count;

	/* Alive at the first. */
	__u64 processes;
	__u64 namesakes; /* of the victim's, itself included, that were at least a quarter its size
			  */
	__u64 forked_workers; /* copies of the victim's program, made by fork alone */
	__u64 named_bytes;
	__u64 nameless_bytes;
};

struct ooms {
	struct kills own;
	struct kills outside;
	struct growth growth; /* up to the first kill by its own limit */
};

bool is_own_oom(const struct event *kill)
{
	return kill->oom.scope == OOM_JOB || kill->oom.scope == OOM_STEP;
}

static void on_event(struct job_analysis *job, void *state, const struct event *event)
{
	struct ooms *ooms = state;
	struct kills *kills = is_own_oom(event) ? &ooms->own : &ooms->outside;

	if (kills->count++)
		return;
	keep_event(&kills->first, event);
	for (const struct process_state *at = job->processes; at; at = at->hh.next)
		kills->forked_workers += at->is_forked_copy && at->role == ROLE_PROGRAM &&
					 !strcmp(at->program, program_of(&event->process));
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
	kills->namesakes += !strcmp(program_of(&row->process), program_of(&kill->process)) &&
			    (row->peak_rss == UNKNOWN || row->peak_rss >= kill->resident / 4);
}

static void count_segment(struct kills *kills, const struct segment_row *row)
{
	bool was_named =
		row->unlinked != UNKNOWN ? row->unlinked > kills->first.event.time : row->is_named;

	if (was_alive(kills, row->created, row->freed) && !row->is_huge)
		*(was_named ? &kills->named_bytes : &kills->nameless_bytes) += row->peak_resident;
}

static void on_row(struct job_analysis *job, void *state, enum row_kind kind, const void *row)
{
	struct ooms *ooms = state;
	const struct memory_row *memory = row;

	(void)job;
	if (kind == ROW_PROCESS)
		count_process(&ooms->own, row);
	else if (kind == ROW_SEGMENT)
		count_segment(&ooms->own, row);
	else if (!ooms->own.count && memory->use.anon != UNKNOWN && memory->use.shmem != UNKNOWN)
		growth_add(&ooms->growth, memory->time, memory->use.anon + memory->use.shmem);
}

static void add_victim(const struct job_analysis *job, struct finding *finding,
		       const struct kills *kills, const char *reason)
{
	const struct event *kill = &kills->first.event;
	struct text step = {0};

	text_add_step(&step, kill->process.step);
	add_evidence(finding, kill);
	for (size_t i = 0; i < job->failures->count; i++) {
		const struct failure *failure = job->failures->list[i];

		if (failure->reason == REASON_OOM &&
		    failure->end.event.process.pid == kill->process.pid)
			add_last_words(finding, failure->stderr_tail);
	}
	add_sentence(
		&finding->message, "%s, so the kernel killed %s%s%s, which had %s of its own%s.",
		reason, who(kill), step.length ? " in step " : "", text_string(&step),
		size_word(kills->first.event.oom.rss.anon),
		kills->count > 1 ? phrase(", and then %s more", count_word(kills->count - 1)) : "");
	text_free(&step);
}

static void add_shares(struct finding *finding, const struct kills *kills, __u64 shared)
{
	const struct event *kill = &kills->first.event;
	__u64 private = kill->bytes - shared;
	const char *whose = phrase("spread over %s", counted(kills->processes, "process/es"));

	if (kills->first.event.oom.rss.anon >= private / 4 * 3)
		whose = "nearly all in that one process";
	else if (kills->namesakes > 1)
		whose = phrase("with %s copies of %s running at once", count_word(kills->namesakes),
			       name_word(program_of(&kill->process)));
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

/* Slurm's figure is that of one task, and some of its plugins leave shared memory out. */
static void add_why_maxrss_differs(struct finding *finding, const struct event *kill, __u64 shared)
{
	if (kill->process.step != NO_STEP && shared > kill->bytes / 2)
		add_sentence(&finding->message,
			     "MaxRSS in sacct may leave out shared memory, and so show much less.");
}

static const char *rate_word(double bytes_a_second)
{
	if (bytes_a_second >= MIB)
		return phrase("%s a second", size_word((__u64)bytes_a_second));
	if (bytes_a_second * 60 >= MIB)
		return phrase("%s a minute", size_word((__u64)(bytes_a_second * 60)));
	return phrase("%s an hour", size_word((__u64)(bytes_a_second * 3600)));
}

/* Whether it rose steadily. */
static bool add_growth(struct finding *finding, const struct growth *growth,
		       const struct event *kill)
{
	double rate = steady_rate(growth, kill->time - kill->elapsed, kill->time, kill->bytes);

	if (rate > 0)
		add_sentence(&finding->message, "It grew steadily, by %s.", rate_word(rate));
	else if (has_jumped(growth, kill->time, kill->bytes))
		add_sentence(&finding->message,
			     "It rose in a jump: %s before the kill, the job used only %s.",
			     time_word(kill->time - growth->last.time),
			     size_word(growth->last.bytes));
	return rate > 0;
}

static __u64 reached(const struct event *kill)
{
	return kill->bytes + kill->oom.swap;
}

/* The need is unknown, and twice the limit finds it in few tries. */
static __u64 estimate(const struct kills *kills, __u64 shared)
{
	__u64 if_all_alike = kills->namesakes * kills->first.event.oom.rss.anon + shared;

	return round_up_mem(
		max_u64(2 * reached(&kills->first.event), if_all_alike + if_all_alike / 4));
}

/* A site may set every limit at some share above the request. */
static __u64 request_behind(const struct job_analysis *job, __u64 limit)
{
	const struct peaks *peaks = &job->summary.peaks;

	if (peaks->limit == UNKNOWN || peaks->request == peaks->limit)
		return limit;
	return (__u64)((double)limit / MIB * (double)peaks->request / (double)peaks->limit + 0.5) *
	       MIB;
}

static void add_other_remedy(struct finding *finding, const struct kills *kills)
{
	const struct event *kill = &kills->first.event;

	if (kills->named_bytes > kill->bytes / 2) {
		add_sentence(&finding->advice,
			     "Write those files to a disk, or ask for memory for them.");
	} else if (kills->forked_workers > 1 && kills->namesakes > 1) {
		add_sentence(&finding->message,
			     "%s had been forked, and each gets its own copy of the data that it "
			     "touches.",
			     counted(kills->forked_workers, "worker"));
		add_sentence(
			&finding->advice,
			"Use fewer workers (`num_workers` in PyTorch), or ask for more memory. In "
			"Python, workers copy lists and dicts even by reading them, but share "
			"NumPy arrays.");
	} else if (kills->namesakes > 1 && kill->oom.rss.anon < kill->bytes / 2) {
		add_sentence(&finding->advice, "Run fewer at once, or ask for more memory.");
	}
}

static void report_own(struct job_analysis *job, const struct kills *kills,
		       const struct growth *growth)
{
	const struct finding *retained = find_finding(job, CODE_SHM_RETAINED);
	bool retains = retained && retained->severity == CAUSE, is_steady;
	const struct event *kill = &kills->first.event;
	struct finding *finding = add_finding(job, CODE_OOM_KILL, CAUSE, kill->time);
	bool by_step = kill->oom.scope == OOM_STEP && kill->bytes < job->summary.peaks.limit;
	__u64 asked = request_behind(job, kill->bytes);
	__u64 shared =
		min_u64(max_u64(kills->named_bytes + kills->nameless_bytes, kill->oom.rss.shmem),
			kill->bytes - min_u64(kill->oom.rss.anon, kill->bytes));

	job->suggested_mem = estimate(kills, shared);
	note_shared_peak(job, shared);
	add_victim(job, finding, kills,
		   phrase("the %s reached its memory limit of %s", by_step ? "step" : "job",
			  size_word(kill->bytes)));
	if (asked < kill->bytes)
		add_sentence(&finding->message,
			     "It had asked for %s; this cluster allows some more.",
			     size_word(asked));
	if (kill->oom.swap)
		add_sentence(&finding->message, "Another %s had been swapped out to disk.",
			     size_word(kill->oom.swap));
	if (!job->summary.lacks_segments)
		add_shares(finding, kills, shared);
	is_steady = !retains && add_growth(finding, growth, kill);
	if (retains)
		add_sentence(&finding->advice,
			     "Free the deleted segments, as above. More memory only buys time.");
	else if (is_steady)
		add_sentence(&finding->advice,
			     "Look for a leak, or for results that are kept at every step. If "
			     "memory keeps growing like this, more of it only buys time.");
	if (!retains)
		add_other_remedy(finding, kills);
	add_sentence(&finding->advice, "How much it needs is unknown, but it is more than %s.",
		     size_word(reached(kill)));
	advise_memory(finding, "Try",
		      (by_step ? step_mem_option : mem_option)(job, job->suggested_mem, asked));
	add_why_maxrss_differs(finding, kill, shared);
}

static void report_outside(struct job_analysis *job, const struct kills *kills)
{
	const struct event *kill = &kills->first.event;
	const struct peaks *peaks = &job->summary.peaks;
	struct finding *finding = add_finding(job, CODE_OOM_OUTSIDE, CAUSE, kill->time);

	add_victim(job, finding, kills,
		   kill->bytes == UNKNOWN
			   ? "the node ran out of memory"
			   : phrase("A limit of %s that the job shares with others was reached",
				    size_word(kill->bytes)));
	if (peaks->limit != UNKNOWN)
		add_sentence(&finding->message,
			     "the job was within its own limit: it was seen to use %s of %s.",
			     size_word(peaks->at_least), size_word(peaks->limit));
	else
		add_sentence(&finding->message,
			     "the job has no limit of its own, and was seen to use %s.",
			     size_word(peaks->at_least));
	add_sentence(&finding->advice,
		     "More memory for the job will not help. Submit it again, and "
		     "tell the administrators: the "
		     "node promises more than it has, or holds memory outside "
		     "its jobs (`shmwatch ls`).");
}

static void conclude(struct job_analysis *job, void *state)
{
	const struct ooms *ooms = state;

	if (ooms->own.count)
		report_own(job, &ooms->own, &ooms->growth);
	if (ooms->outside.count)
		report_outside(job, &ooms->outside);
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
	.rows = BIT(ROW_MEMORY) | BIT(ROW_PROCESS) | BIT(ROW_SEGMENT),
	.on_row = on_row,
	.conclude = conclude,
	.release = release,
};
