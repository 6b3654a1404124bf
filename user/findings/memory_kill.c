// SPDX-License-Identifier: GPL-2.0-only
/* oom-kill, where Slurm measures memory now and then and kills the job itself. */
#include "findings/rules.h"

static void add_message(const struct job_analysis *job, struct finding *finding, __u64 asked,
			bool by_step)
{
	const struct memory_kill *kill = &job->summary.memory_kill;
	const char *subject = by_step ? "step" : "job";

	if (kill->is_virtual)
		add_sentence(
			&finding->message,
			"the %s had %s of virtual memory, so Slurm killed it. This cluster "
			"allows %s for the memory that it asked for, and counts what a program "
			"has only reserved.",
			subject, size_word(kill->used), size_word(kill->limit));
	else if (asked == UNKNOWN)
		add_sentence(&finding->message,
			     "the job used more memory than it asked for, so Slurm killed it.");
	else
		add_sentence(&finding->message,
			     "the %s used %smore than the %s of memory that it asked for, so Slurm "
			     "killed it.",
			     subject, kill->used ? phrase("%s, ", size_word(kill->used)) : "",
			     size_word(asked));
	add_sentence(&finding->message, "The job's output calls this CANCELLED.");
}

static void report_kill(struct job_analysis *job)
{
	const struct memory_kill *kill = &job->summary.memory_kill;
	const struct peaks *peaks = &job->summary.peaks;
	struct finding *finding = add_finding(job, CODE_OOM_KILL, CAUSE, kill->time);
	__u64 asked = kill->limit && !kill->is_virtual ? kill->limit : peaks->request;
	bool by_step = peaks->request != UNKNOWN && asked < peaks->request;
	__u64 used = kill->used;

	job->lacked_memory_at_stop = true;
	add_message(job, finding, asked, by_step);
	if (asked == UNKNOWN) {
		add_sentence(&finding->advice, "Ask for more memory with `--mem`.");
		return;
	}
	/* The limit of address space is a multiple of the request. */
	if (kill->is_virtual)
		used = (__u64)((double)used * (double)asked / (double)max_u64(kill->limit, asked));
	else if (!used && peaks->at_least != UNKNOWN)
		used = peaks->at_least;
	job->suggested_mem = max_u64(round_up_mem(2 * asked), mem_with_margin(used));
	add_sentence(&finding->advice, "How much it needs is unknown, but it is %s or more.",
		     size_word(max_u64(used, asked)));
	advise_memory(finding, "Try",
		      (by_step ? step_mem_option : mem_option)(job, job->suggested_mem, asked));
}

void judge_memory_kill(struct conclusion *conclusion, struct job_analysis **nodes, size_t count)
{
	bool has_figures = false;

	for (size_t i = 0; i < count; i++)
		has_figures |= nodes[i]->summary.memory_kill.used != 0;
	for (size_t i = 0; i < count; i++) {
		const struct memory_kill *kill = &nodes[i]->summary.memory_kill;

		/* The script's node hears of any node's kill, but without figures. */
		if (!kill->time || (has_figures && !kill->used))
			continue;
		conclusion->outcome = OUTCOME_FAILED;
		if (!find_finding(nodes[i], CODE_OOM_KILL))
			report_kill(nodes[i]);
	}
}
