// SPDX-License-Identifier: GPL-2.0-only
/*
 * The state that Slurm gives a job. The controller says only COMPLETING until the epilogs have
 * ended, so mostly it comes from slurmstepd's notice, or else from the script's exit status.
 */
#include "timeline/endings.h"

#include "timeline/state.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

/* From Slurm's SIGCONT to its notice. */
#define ONE_STOP (5 * SECOND)
/* How long before its limit a job is taken to ask for a warning, with --signal. */
#define WARNING_TIME (15 * 60 * SECOND)
/* A job's clock starts before its prologs. */
#define PROLOG_TIME (60 * SECOND)

void on_slurm_state(struct timeline *timeline, const struct record_slurm_state *record)
{
	struct job *job = find_job(timeline, record->header.job);
	struct record_slurm_state *said;

	if (!job || record->source > STATE_OF_CONTROLLER)
		return;
	if (record->source == STATE_OF_JOB && !strcmp(record->state, "OUT_OF_MEMORY")) {
		job->summary.end.is_out_of_memory = true;
		return;
	}
	said = &job->ending.said[record->source];
	*said = *record;
	said->header.time += timeline->clock_offset;
	if (record->source == STATE_OF_JOB)
		job->ending.notice_follows_sigcont =
			said->header.time <= job->ending.continued + ONE_STOP ||
			timeline->node.start.missing_hooks & HOOK_BIT(HOOK_SIGNALS);
}

void follow_script(struct job *job, const struct event *event)
{
	struct ending *ending = &job->ending;
	__u64 step = event->process.step;

	/* The controller tells an srun that waits for its step sooner than it tells the node. */
	if (event->type == EVENT_EXIT && event->exit.message &&
	    strstr(event->exit.message->errors, "Job/step already completing or completed"))
		ending->srun_refused = event->exit.message->errors_time;
	if (!event->is_top || (step != STEP_BATCH && step != STEP_INTERACTIVE && step != NO_STEP))
		return;
	job->summary.end.is_batch = step == STEP_BATCH;
	/* What had ended was only a TaskProlog. */
	if (event->type == EVENT_EXEC) {
		ending->script_ended = 0;
		job->summary.end.status = UNKNOWN;
	}
	if (ending->script_ended)
		return;
	if (event->type == EVENT_SIGNAL && event->signal.sender == SENDER_MANAGER &&
	    (event->status == SIGTERM || event->status == SIGKILL))
		ending->script_was_signalled = true;
	if (event->type == EVENT_EXIT) {
		ending->script_ended = event->time;
		job->summary.end.status = event->status;
	}
}

static bool is_near_limit(const struct job *job, __u64 time, __u64 within)
{
	__u64 limit = job->allocation ? job->allocation->request.time_limit : 0;

	return limit && time + within >= job->started + limit;
}

static bool has_lost_any(const struct job *job)
{
	for (int loss = 0; loss < LOSS_COUNT; loss++)
		if (loss != LOSS_THINNED && job->summary.losses[loss])
			return true;
	return false;
}

/* slurmstepd writes "CANCELLED" for any SIGTERM that it passes on, although that stops nothing. */
static bool may_be_only_a_signal(const struct job *job, const struct record_slurm_state *notice)
{
	const struct ending *ending = &job->ending;
	__u64 status = job->summary.end.status;

	if (strcmp(notice->state, "CANCELLED") != 0)
		return false;
	/* `scancel --signal` sends no SIGCONT first. The warning that a job asks for does. */
	return !ending->notice_follows_sigcont ||
	       (status != UNKNOWN && WIFEXITED((int)status) &&
		is_near_limit(job, notice->header.time, WARNING_TIME));
}

/* Past its limit, a job that ends by itself may still count as TIMEOUT. */
static const char *state_by_script(const struct job *job)
{
	const struct ending *ending = &job->ending;

	if (!job->summary.end.is_batch || !ending->script_ended || ending->script_was_signalled ||
	    ending->srun_refused || has_lost_any(job) ||
	    is_near_limit(job, ending->script_ended, 0))
		return NULL;
	if (job->summary.end.is_out_of_memory)
		return "OUT_OF_MEMORY";
	return job->summary.end.status ? "FAILED" : "COMPLETED";
}

/* A step may be cancelled alone, or have a limit of its own. */
static bool step_speaks_for_job(const struct job *job, const struct record_slurm_state *notice)
{
	if (job->ending.srun_refused)
		return notice->header.time + ONE_STOP > job->ending.srun_refused;
	if (job->summary.end.is_batch)
		return false;
	if (!strcmp(notice->state, "TIMEOUT"))
		return is_near_limit(job, notice->header.time, PROLOG_TIME) &&
		       job->summary.time < notice->header.time + PROLOG_TIME;
	return *notice->state && strcmp(notice->state, "CANCELLED") != 0;
}

static void set_state(struct job_end *end, enum state_source source, const char *state)
{
	if (!state || !*state)
		return;
	end->source = source;
	(void)snprintf(end->state, sizeof(end->state), "%s", state);
}

static void note_stop_time(struct job_end *end, __u64 time)
{
	if (!end->stop_time || time < end->stop_time)
		end->stop_time = time;
}

void finish_ending(struct timeline *timeline, struct job *job)
{
	const struct record_slurm_state *said = job->ending.said;
	struct job_end *end = &job->summary.end;

	if (!timeline->node.start.has_activity) {
		end->status = UNKNOWN;
		return;
	}
	end->stop_time = job->ending.srun_refused;
	end->step_stop_time = said[STATE_OF_STEP].header.time;
	end->step_timed_out = !strcmp(said[STATE_OF_STEP].state, "TIMEOUT");
	if (step_speaks_for_job(job, &said[STATE_OF_STEP])) {
		set_state(end, STATE_OF_STEP, said[STATE_OF_STEP].state);
		note_stop_time(end, said[STATE_OF_STEP].header.time);
	}
	set_state(end, STATE_OF_SCRIPT, state_by_script(job));
	if (*said[STATE_OF_JOB].state && !may_be_only_a_signal(job, &said[STATE_OF_JOB])) {
		set_state(end, STATE_OF_JOB, said[STATE_OF_JOB].state);
		note_stop_time(end, said[STATE_OF_JOB].header.time);
	}
	set_state(end, STATE_OF_CONTROLLER, said[STATE_OF_CONTROLLER].state);
	if (end->status == UNKNOWN && said[STATE_OF_CONTROLLER].wait_status)
		end->status = said[STATE_OF_CONTROLLER].wait_status - 1;
}
