// SPDX-License-Identifier: GPL-2.0-only
#include "findings/propagation.h"

#include "findings/progress.h"
#include "findings/work.h"

#include <sys/wait.h>

#define STATUS_OF_TIMEOUT 124

bool is_script(const struct event *event)
{
	return event->is_top &&
	       (event->process.step == STEP_BATCH || event->process.step == NO_STEP ||
		event->process.step == STEP_INTERACTIVE);
}

bool call_follows(const struct failed_call *call, const struct failure *failure)
{
	return failure && call->kind->may_follow && failure->time <= call->time &&
	       call->first.event.time < failure->end.event.time + CASCADE_TIME;
}

static int harm_of(const struct failure *failure)
{
	if (failure->reason == REASON_OOM)
		return SERIOUS + 1;
	return failure->call ? (int)failure->call->kind->harm : OFTEN_IGNORED;
}

static struct failure *first_of(struct failure *earlier, struct failure *later)
{
	if (later->stopped_by || earlier->stopped_by)
		return later->stopped_by ? earlier : later;
	if (later->only_follows != earlier->only_follows)
		return later->only_follows ? earlier : later;
	if (earlier->may_cascade)
		return earlier;
	if (has_own_reason(earlier))
		return harm_of(later) > harm_of(earlier) && !call_may_follow(later) ? later
										    : earlier;
	if (later->may_cascade || (has_own_reason(later) && !call_may_follow(later)))
		return later;
	return later->time < earlier->time + EXIT_TIME ? earlier : later;
}

void keep_first(struct failure **kept, struct failure *other)
{
	if (*kept)
		other = (*kept)->time <= other->time ? first_of(*kept, other)
						     : first_of(other, *kept);
	set_failure(kept, other);
}

static bool is_like(const struct failure *listed, const struct failure *failure)
{
	return listed->reason == failure->reason && listed->ended > failure->started &&
	       listed->end.event.status == failure->end.event.status &&
	       listed->only_follows == failure->only_follows &&
	       listed->stopped_by == failure->stopped_by && listed->known == failure->known &&
	       listed->role == failure->role &&
	       (listed->call ? listed->call->kind : NULL) ==
		       (failure->call ? failure->call->kind : NULL) &&
	       !strcmp(program_of(&listed->end.event.process),
		       program_of(&failure->end.event.process));
}

static bool matters_less(const struct failure *a, const struct failure *b)
{
	int rank_a = (a->role != ROLE_HELPER) + a->may_cascade + has_own_reason(a);
	int rank_b = (b->role != ROLE_HELPER) + b->may_cascade + has_own_reason(b);

	return rank_a != rank_b ? rank_a < rank_b : a->cpu < b->cpu;
}

static void drop_least(struct failures *failures)
{
	size_t least = 0;

	for (size_t i = 1; i < failures->count; i++)
		if (matters_less(failures->list[i], failures->list[least]))
			least = i;
	failures->dropped += failures->list[least]->role != ROLE_HELPER;
	release_failure(failures->list[least]);
	memmove(&failures->list[least], &failures->list[least + 1],
		(--failures->count - least) * sizeof(*failures->list));
}

/* Makes *failure the one in the list that stands for it. */
static void add_to_list(struct failures *failures, struct failure **failure)
{
	for (size_t i = failures->count; i-- > 0;) {
		struct failure *listed = failures->list[i];

		if (is_like(listed, *failure)) {
			listed->others++;
			listed->cpu += (*failure)->cpu;
			set_failure(failure, listed);
			return;
		}
	}
	if (failures->count == MAX_FAILURES)
		drop_least(failures);
	failures->list[failures->count++] = hold_failure(*failure);
}

/* Whether a child's failure can still be why this process fails. */
static bool child_failure_applies(const struct process_state *process, const struct event *event,
				  bool by_own_exit)
{
	const struct failure *failure = process->child_failure;
	__u64 since = event->time - process->child_ended;

	if (!failure || !process->went_on)
		return failure && since < TEARDOWN_TIME;
	/* A script may clean up before it exits with its child's status. */
	if (failure->may_cascade)
		return since < SLOW_EXIT_TIME;
	return by_own_exit && event->status == process->child_status && since < EXIT_TIME;
}

/* Scripts also kill their monitors, so the parent's status must show that it minded. */
static bool failed_for_killed_child(const struct process_state *process, const struct failure *own)
{
	int status = (int)own->end.event.status;

	return own->reason == REASON_UNKNOWN &&
	       ((__u64)status == process->child_status ||
		WEXITSTATUS(status) == STATUS_OF_TIMEOUT ||
		has_status_of(status, process->child_failure->end.event.status));
}

/* Whether the process only passes its child's failure on. */
static bool passes_on(const struct process_state *process, const struct failure *own)
{
	const struct failure *child = process->child_failure;
	bool child_has_reason = child->reason != REASON_UNKNOWN;

	if (child->stopped_by)
		return child->stopped_by == SENDER_JOB && failed_for_killed_child(process, own);
	/* A launcher repeats its task's words, and a script adds "step 2 failed" to them. */
	if (process->role == ROLE_SHELL || process->role == ROLE_LAUNCHER)
		return own->reason == REASON_UNKNOWN ||
		       (own->reason == REASON_MESSAGE && child_has_reason &&
			!child->stderr_is_discarded);
	if (own->only_follows)
		return child_has_reason;
	/* Libraries run commands to look around, and carry on when those fail. */
	return own->reason == REASON_UNKNOWN &&
	       (child->may_cascade ||
		(child->role != ROLE_HELPER && own->ended < process->child_ended + EXIT_TIME));
}

static void pass_on(struct failure *child, const struct failure *own)
{
	child->cpu += own->cpu;
	child->is_passed_on = true;
	/* Whatever the child was, the job's own program has failed with it. */
	if (own->role == ROLE_PROGRAM) {
		child->role = ROLE_PROGRAM;
		child->is_check = own->is_check;
	}
}

/* Gives a reference to the failure that this exit goes back to. */
static struct failure *trace(struct job_analysis *job, struct process_state *process,
			     const struct event *exit)
{
	const struct process_state *parent = find_process_state(job, exit->process.ppid);
	struct failure *root = failure_of(job, process, exit);
	struct failures *failures = job->failures;
	struct failure *cascading = failures->last_cascading;
	bool is_cascading = cascading && exit->time < cascading->end.event.time + CASCADE_TIME;

	if (root->stopped_by == SENDER_MANAGER)
		note_work(job, process, exit);
	if (child_failure_applies(process, exit, true) &&
	    (is_format_1(job) ? v1_passes_on(process, root) : passes_on(process, root))) {
		pass_on(process->child_failure, root);
		set_failure(&root, process->child_failure);
	} else {
		add_to_list(failures, &root);
		if (is_format_1(job) && root->call && call_follows(root->call, cascading))
			set_failure(&root, cascading);
	}
	root->ended = exit->time;
	root->has_working_parent = parent && parent->role == ROLE_PROGRAM;
	root->is_task |= parent ? parent->role == ROLE_LAUNCHER : !is_script(exit);
	if (root->may_cascade &&
	    !(is_cascading && (has_own_reason(cascading) || !has_own_reason(root))))
		set_failure(&failures->last_cascading, root);
	return root;
}

static void on_top_failure(struct job_analysis *job, const struct process_state *process,
			   const struct event *exit, struct failure *root)
{
	struct failures *failures = job->failures;
	const struct event *stop = &failures->stop.event;
	bool follows_stop = stop->event && exit->time < stop->time + SLOW_EXIT_TIME &&
			    (!is_script(exit) || failures->script_was_stopped);

	if (root->stopped_by == SENDER_MANAGER ||
	    (follows_stop && !(has_own_reason(root) && root->time < stop->time))) {
		if (!stop->event) {
			keep_event(&failures->stop, exit);
			find_stuck_call(job, &(struct event){0}, exit->time);
		}
		failures->script_was_stopped |= is_script(exit);
		return;
	}
	root->reached_top = true;
	if (is_script(exit))
		set_failure(&failures->of_script, root);
	if (is_format_1(job))
		v1_note_top_failure(job, process, exit, root);
}

static void tell_parent(struct job_analysis *job, const struct event *exit, struct failure *root)
{
	struct process_state *parent = find_process_state(job, exit->process.ppid);

	if (!parent)
		return;
	/* A shell's status is its last command's. */
	if (!child_failure_applies(parent, exit, false) ||
	    (!is_format_1(job) && parent->role == ROLE_SHELL &&
	     root->started > parent->child_ended && !root->stopped_by))
		set_failure(&parent->child_failure, NULL);
	keep_first(&parent->child_failure, root);
	parent->child_status = exit->status;
	parent->child_ended = exit->time;
	parent->went_on = false;
	if (!root->stopped_by)
		parent->last_child_change = exit->time;
}

static void on_exit_event(struct job_analysis *job, struct process_state *process,
			  const struct event *exit)
{
	/* A program may catch the signal of `timeout`, save its state and exit with 0. */
	bool timed_out = process->signal.event.event && !strcmp(process->signaller, "timeout");
	struct failure *root;

	if (!exit->status && !timed_out)
		return note_work(job, process, exit);
	if (is_format_1(job))
		v1_note_exit(job, process, exit);
	root = trace(job, process, exit);
	if (exit->is_top)
		on_top_failure(job, process, exit, root);
	else
		tell_parent(job, exit, root);
	release_failure(root);
}

static void on_stop_signal(struct job_analysis *job, const struct event *event)
{
	struct failures *failures = job->failures;
	const struct event *stop = &failures->stop.event;

	/* slurmstepd signals each process in turn, and again after KillWait. */
	if (event->time > failures->last_stop_signal + SLOW_EXIT_TIME &&
	    !(stop->event && event->time < stop->time + TEARDOWN_TIME)) {
		kept_event_free(&failures->stop);
		find_stuck_call(job, event, event->time);
	}
	failures->last_stop_signal = event->time;
	if (event->is_top && (!stop->event || (is_script(event) && !failures->script_was_stopped &&
					       event->time > stop->time + STOP_SKEW))) {
		keep_event(&failures->stop, event);
		note_stop(job, event->time);
	}
	failures->script_was_stopped |= is_script(event);
}

/* A launcher, and the script after it, may exit before the task that failed has been killed. */
static void on_late_exit(struct job_analysis *job, const struct process_state *process,
			 const struct event *exit)
{
	struct failure *failure = failure_of(job, process, exit);

	if (exit->process.rank != UNKNOWN && failure->time < job->failures->script_ended &&
	    (failure->reason == REASON_MESSAGE || failure->reason == REASON_CRASH)) {
		failure->is_task = true;
		add_to_list(job->failures, &failure);
	}
	release_failure(failure);
}

void follow_failures(struct job_analysis *job, const struct event *event)
{
	struct process_state *process = find_process_state(job, event->process.pid);
	struct failures *failures = job->failures;

	/* What had ended was only a TaskProlog. */
	if (event->type == EVENT_EXEC && is_script(event)) {
		failures->script_ended = 0;
		set_failure(&failures->of_script, NULL);
	}
	if (process && failures->script_ended && event->type == EVENT_EXIT && event->status)
		on_late_exit(job, process, event);
	/* After the script, all else is torn down. */
	if (!process || failures->script_ended)
		return;
	if (event->type == EVENT_EXEC && !strcmp(process->program, "scancel"))
		failures->last_scancel = event->time;
	if (event->type == EVENT_SIGNAL && event->signal.sender == SENDER_MANAGER &&
	    is_stop_signal(event))
		on_stop_signal(job, event);
	if (event->type != EVENT_EXIT)
		return;
	on_exit_event(job, process, event);
	if (is_script(event)) {
		failures->script_ended = event->time;
		failures->script_status = event->status;
	}
}

bool was_stopped(const struct job_analysis *job)
{
	const struct failures *failures = job->failures;

	return failures->script_was_stopped ||
	       (failures->stop.event.event && !failures->script_ended && job->summary.ended);
}

void failures_free(struct failures *failures)
{
	for (size_t i = 0; i < failures->count; i++)
		release_failure(failures->list[i]);
	release_failure(failures->last_cascading);
	release_failure(failures->of_script);
	release_failure(failures->stuck_call);
	kept_event_free(&failures->stop);
	v1_causes_free(failures->v1);
	free(failures);
}
