// SPDX-License-Identifier: GPL-2.0-only
/*
 * Causes in recordings of format 1. Without CPU times and messages, the job's real work cannot be
 * told from the rest. So each step that failed fails the job, and only a failed call explains it.
 */
#include "findings/propagation.h"
#include "findings/unseen_ends.h"

#include <sys/wait.h>

struct v1_causes {
	struct failure *of_step; /* whose tasks are ending */
	__u64 last_top_exit;
	struct failure *first;
	struct failure *examples[FINDING_CODE_COUNT][NOTE];
};

static struct v1_causes *causes_of(struct job_analysis *job)
{
	if (!job->failures->v1)
		job->failures->v1 = allocate(sizeof(struct v1_causes));
	return job->failures->v1;
}

static void keep_example(struct v1_causes *causes, struct failure *failure, enum severity severity)
{
	if (failure && failure->call && !causes->examples[failure->call->kind->code][severity])
		causes->examples[failure->call->kind->code][severity] = hold_failure(failure);
}

void v1_note_exit(struct job_analysis *job, const struct process_state *process,
		  const struct event *exit)
{
	const struct event *signal = &process->signal.event;

	if (process->oom_killed || (signal->event && signal->signal.sender != SENDER_JOB))
		return;
	for (const struct failed_call *call = process->calls; call; call = call->next) {
		struct failure *failure = call->kind->harm == SERIOUS && !call->went_on
						  ? failure_by_call(job, call, exit)
						  : NULL;

		keep_example(causes_of(job), failure, WARNING);
		release_failure(failure);
	}
}

/* A parent that fails for no reason of its own has failed for its child's. */
bool v1_passes_on(const struct process_state *process, struct failure *own)
{
	struct failure *child = process->child_failure, *first = hold_failure(own);
	bool child_was_first;

	keep_first(&first, child);
	child_was_first = first == child;
	release_failure(first);
	if (own->reason == REASON_UNKNOWN && !child->stopped_by &&
	    (has_own_reason(child) || !WIFSIGNALED((int)own->end.event.status)))
		return true;
	return child_was_first && (!own->stopped_by || child->may_cascade);
}

static void end_step(struct v1_causes *causes)
{
	keep_example(causes, causes->of_step, CAUSE);
	if (!causes->first)
		causes->first = hold_failure(causes->of_step);
	set_failure(&causes->of_step, NULL);
}

void v1_note_top_failure(struct job_analysis *job, const struct process_state *process,
			 const struct event *exit, struct failure *root)
{
	struct v1_causes *causes = causes_of(job);

	if (process->started > causes->last_top_exit ||
	    exit->time > causes->last_top_exit + TEARDOWN_TIME)
		end_step(causes);
	keep_first(&causes->of_step, root);
	causes->last_top_exit = exit->time;
}

static __u64 time_of_failure(struct job_analysis *job)
{
	const struct failure *first = causes_of(job)->first;

	return min_u64(first ? first->time : NEVER,
		       job->summary.events[EVENT_OOM_KILL] ? job->summary.oom.time : NEVER);
}

static enum outcome outcome_of(struct job_analysis *job)
{
	if (time_of_failure(job) != NEVER)
		return OUTCOME_FAILED;
	if (was_stopped(job))
		return OUTCOME_CANCELLED;
	return job->summary.ended ? OUTCOME_COMPLETED : OUTCOME_RUNNING;
}

/* What a node suffered because another had failed is no finding. */
static bool only_followed(const struct failure *failure, const struct job_analysis *own,
			  struct job_analysis *first)
{
	const struct failure *origin = causes_of(first)->first;

	return failure && own != first && call_may_follow(failure) &&
	       !(origin && call_may_follow(origin)) &&
	       time_of_failure(first) < failure->time + CLOCK_SKEW;
}

static void add_findings(struct job_analysis *job, struct job_analysis *first)
{
	const struct v1_causes *causes = causes_of(job);

	if (only_followed(job->failures->stuck_call, job, first))
		set_failure(&job->failures->stuck_call, NULL);
	for (enum severity severity = CAUSE; severity <= WARNING; severity++) {
		for (enum finding_code code = 0; code < FINDING_CODE_COUNT; code++) {
			const struct failure *failure = causes->examples[code][severity];

			if (failure && !only_followed(failure, job, first))
				add_failure(job, failure, code, severity);
		}
		if (severity == CAUSE)
			add_stuck_call(job, outcome_of(job),
				       causes->first ? causes->first->time : NEVER);
	}
}

void find_causes_v1(struct conclusion *conclusion, struct job_analysis **nodes, size_t count)
{
	struct job_analysis *first = nodes[0];

	conclusion->all_work_succeeded = true;
	for (size_t i = 0; i < count; i++) {
		const struct failures *failures = nodes[i]->failures;

		end_step(causes_of(nodes[i]));
		conclusion->outcome = max_u64(conclusion->outcome, outcome_of(nodes[i]));
		if (time_of_failure(nodes[i]) < time_of_failure(first))
			first = nodes[i];
		for (size_t at = 0; at < failures->count; at++)
			conclusion->all_work_succeeded &= failures->list[at]->role == ROLE_HELPER;
	}
	conclusion->failure = causes_of(first)->first;
	for (size_t i = 0; i < count; i++)
		add_findings(nodes[i], first);
	judge_unseen_end(conclusion, nodes, count);
}

void v1_causes_free(struct v1_causes *causes)
{
	if (!causes)
		return;
	for (int code = 0; code < FINDING_CODE_COUNT; code++)
		for (int severity = CAUSE; severity <= WARNING; severity++)
			release_failure(causes->examples[code][severity]);
	release_failure(causes->of_step);
	release_failure(causes->first);
	free(causes);
}
