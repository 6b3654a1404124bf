// SPDX-License-Identifier: GPL-2.0-only
/* The failed call that a job got no further than: a connect, or that of a process that died. */
#include "findings/propagation.h"

void find_stuck_call(struct job_analysis *job, const struct event *end, __u64 time)
{
	struct failures *failures = job->failures;
	struct failure *dead = failures->last_cascading;

	set_failure(&failures->stuck_call, NULL);
	if (dead && has_serious_call(dead) && job->last_progress <= dead->end.event.time) {
		set_failure(&failures->stuck_call, dead);
		return;
	}
	for (struct process_state *process = job->processes; process; process = process->hh.next) {
		for (const struct failed_call *call = process->calls; call; call = call->next) {
			bool is_retrying = call->is_retried && time <= call->time + call->window;
			struct failure *failure;

			if (call->went_on || !(call->may_hang || is_retrying) ||
			    call_follows(call, dead))
				continue;
			failure = failure_by_call(job, call, end);
			if (failure)
				keep_first(&failures->stuck_call, failure);
			release_failure(failure);
		}
	}
}

void add_stuck_call(struct job_analysis *job, enum outcome outcome, __u64 first_failure)
{
	struct failures *failures = job->failures;
	const struct event *stop = &failures->stop.event;
	enum severity severity = outcome == OUTCOME_RUNNING ? WARNING : CAUSE;

	if (outcome == OUTCOME_RUNNING)
		find_stuck_call(job, &(struct event){0}, job->summary.time);
	else if (!stop->event || outcome == OUTCOME_COMPLETED || first_failure < stop->time ||
		 job->summary.events[EVENT_OOM_KILL])
		return;
	if (failures->stuck_call)
		add_failure(job, failures->stuck_call, failures->stuck_call->call->kind->code,
			    severity);
}
