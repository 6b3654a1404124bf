// SPDX-License-Identifier: GPL-2.0-only
#include "findings/unseen_ends.h"

#include "base/files.h"
#include "findings/propagation.h"

/* The other kinds of loss take only details, or other events than exits and kills. */
static bool has_gap(const struct job_summary *summary)
{
	static const enum loss kinds[] = {LOSS_RING,   LOSS_CGROUP_TABLE, LOSS_BACKLOG,
					  LOSS_DAMAGE, LOSS_DOWNTIME,	  LOSS_THINNED};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (summary->losses[kinds[i]])
			return true;
	return false;
}

static bool missed_oom_kill(const struct job_summary *summary)
{
	bool may_have_missed = has_gap(summary) || summary->joined_late ||
			       summary->of.facts->start.missing_hooks & HOOK_BIT(HOOK_OOM_KILLS);

	return may_have_missed && !summary->only_some_steps &&
	       (summary->end.is_out_of_memory || !strcmp(summary->end.state, "OUT_OF_MEMORY"));
}

static void add_missed_oom_kill(struct conclusion *conclusion, struct job_analysis **nodes,
				size_t count)
{
	struct job_analysis *node = NULL;
	struct finding *finding;

	for (size_t i = 0; i < count; i++) {
		if (nodes[i]->summary.oom.time)
			return;
		if (!node && missed_oom_kill(&nodes[i]->summary))
			node = nodes[i];
	}
	if (!node)
		return;
	conclusion->outcome = OUTCOME_FAILED;
	finding = add_finding(node, CODE_OOM_KILL, CAUSE, node->summary.time);
	/* Slurm also counts a kill for which the node ran out, and not the job. */
	finding->is_doubtful = true;
	add_sentence(&finding->message,
		     "Slurm says that a process was killed for lack of memory. The kill was not "
		     "recorded, so the process is not known.");
	add_sentence(&finding->advice, "Ask for more memory with `--mem`.");
}

static bool may_have_missed_end(const struct job_summary *summary)
{
	return has_gap(summary) || summary->end.is_batch ||
	       (summary->joined_late && !summary->events[EVENT_EXIT]);
}

static enum outcome outcome_of_state(const char *state)
{
	if (!strcmp(state, "COMPLETED"))
		return OUTCOME_COMPLETED;
	return has_word("FAILED OUT_OF_MEMORY BOOT_FAIL", state, " ") ? OUTCOME_FAILED
								      : OUTCOME_CANCELLED;
}

void judge_unseen_end(struct conclusion *conclusion, struct job_analysis **nodes, size_t count)
{
	bool saw_script_end = false, may_have_missed = false, is_of_whole_job = true;
	const struct job_end *end = &conclusion->end;

	add_missed_oom_kill(conclusion, nodes, count);
	for (size_t i = 0; i < count; i++) {
		saw_script_end |= nodes[i]->failures->script_ended != 0;
		may_have_missed |= may_have_missed_end(&nodes[i]->summary);
		is_of_whole_job &= !nodes[i]->summary.only_some_steps;
	}
	if (saw_script_end || !may_have_missed || conclusion->outcome == OUTCOME_FAILED ||
	    conclusion->outcome == OUTCOME_RUNNING)
		return;
	/* A status without a state is that of an exit in a thinned stretch, which the rules skip.
	 */
	if (end->source && is_of_whole_job)
		conclusion->outcome = outcome_of_state(end->state);
	else if (conclusion->outcome == OUTCOME_COMPLETED && end->status)
		conclusion->outcome = end->status == UNKNOWN ? OUTCOME_UNKNOWN : OUTCOME_FAILED;
}
