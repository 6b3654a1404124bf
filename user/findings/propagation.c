// SPDX-License-Identifier: GPL-2.0-only
#include "findings/propagation.h"

#include "findings/patterns.h"
#include "findings/work.h"

#include <signal.h>
#include <sys/wait.h>

#define STATUS_OF_TIMEOUT 124
#define STATUS_OF_SIGNAL 128

bool is_script(const struct event *event)
{
	return event->is_top &&
	       (event->process.step == STEP_BATCH || event->process.step == NO_STEP ||
		event->process.step == STEP_INTERACTIVE);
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

/* Scripts kill their monitors and programs their workers, so the parent must show that it minded.
 */
static bool failed_for_killed_child(const struct process_state *process, const struct failure *own)
{
	const struct failure *child = process->child_failure;
	int status = (int)own->end.event.status;

	if (process->role == ROLE_PROGRAM && own->quote.lines.length)
		return own->known->meaning == MEANS_CHILD_KILLED ||
		       (own->known->meaning != MEANS_PEER_FAILED && child->time < own->time &&
			has_any(own->quote.lines.bytes, "kill|terminat"));
	return (__u64)status == process->child_status || WEXITSTATUS(status) == STATUS_OF_TIMEOUT ||
	       (__u64)WEXITSTATUS(status) == STATUS_OF_SIGNAL + child->signal.event.status;
}

/* Whether the process only passes its child's failure on. */
static bool passes_on(const struct job_analysis *job, const struct process_state *process,
		      const struct failure *own)
{
	struct failure *child = process->child_failure, *first = hold_failure(child);
	bool only_starts_others = process->role == ROLE_SHELL || process->role == ROLE_LAUNCHER;
	bool result;

	keep_first(&first, (struct failure *)own);
	result = first == child && (!own->stopped_by || child->may_cascade);
	release_failure(first);
	if (child->stopped_by == SENDER_JOB && !is_format_1(job))
		return failed_for_killed_child(process, own);
	if (own->reason == REASON_UNKNOWN && !child->stopped_by)
		return has_own_reason(child) || !WIFSIGNALED((int)own->end.event.status) || result;
	if (is_format_1(job) || !has_own_reason(own))
		return result;
	/* A launcher repeats its task's words, and a script adds "step 2 failed" to them. */
	return only_starts_others && own->reason == REASON_MESSAGE &&
	       (has_own_reason(child) || child->reason == REASON_SIGNAL) && !child->is_check;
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

	root->has_working_parent = parent && parent->role == ROLE_PROGRAM;
	if (root->stopped_by == SENDER_MANAGER)
		note_work(job, process, exit);
	if (child_failure_applies(process, exit, true) && passes_on(job, process, root)) {
		struct failure *child = process->child_failure;

		/* What a supervisor says of the worker that it killed tells more than the worker
		 * can. */
		if (child->stopped_by && root->known->meaning == MEANS_CHILD_KILLED)
			child->known = root->known;
		child->cpu += root->cpu;
		child->is_passed_on = true;
		child->has_working_parent = root->has_working_parent;
		set_failure(&root, child);
	} else {
		add_to_list(failures, &root);
		if (is_format_1(job) && call_may_follow(root) && cascading &&
		    cascading->time <= root->time &&
		    root->call->first.event.time < cascading->end.event.time + CASCADE_TIME)
			set_failure(&root, cascading);
	}
	root->ended = exit->time;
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
			find_hang(job, &(struct event){0}, exit->time);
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
		find_hang(job, event, event->time);
	}
	failures->last_stop_signal = event->time;
	if (event->is_top && !stop->event)
		keep_event(&failures->stop, event);
	failures->script_was_stopped |= is_script(event);
}

void follow_failures(struct job_analysis *job, const struct event *event)
{
	struct process_state *process = find_process_state(job, event->process.pid);
	struct failures *failures = job->failures;

	/* What had ended was only a TaskProlog. */
	if (event->type == EVENT_EXEC && is_script(event))
		failures->script_ended = 0;
	/* After the script, all else is torn down. */
	if (!process || failures->script_ended)
		return;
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
	release_failure(failures->hang);
	kept_event_free(&failures->stop);
	v1_causes_free(failures->v1);
	free(failures);
}
