// SPDX-License-Identifier: GPL-2.0-only
#include "findings/processes.h"

#include "findings/failures.h"

#include <signal.h>
#include <stdio.h>

struct process_state *find_process_state(const struct job_analysis *job, __u64 pid)
{
	struct process_state *process;
	__u32 key = pid;

	TABLE_FIND(job->processes, key, process);
	return process;
}

static void take_names(struct job_analysis *job, struct process_state *process,
		       const struct event *event)
{
	strncpy(process->comm, event->process.comm, COMM_SIZE);
	(void)snprintf(process->program, PROGRAM_SIZE, "%s", program_of(&event->process));
	job->process_changes++;
}

static struct process_state *process_of(struct job_analysis *job, const struct event *event)
{
	struct process_state *process;

	/* What pam_slurm_adopt brings in is not the job's work. */
	if (event->process.pid == UNKNOWN || event->actor_job != UNKNOWN ||
	    event->process.step == STEP_EXTERN)
		return NULL;
	process = find_process_state(job, event->process.pid);
	/* A connect's outcome may come after the process's exit. */
	if (!process && event->type != EVENT_CONNECT) {
		process = allocate(sizeof(*process));
		process->pid = event->process.pid;
		process->step = event->process.step;
		process->started = process->pipeline_started = event->time;
		take_names(job, process, event);
		if (event->type != EVENT_FORK && event->type != EVENT_EXEC)
			process->role = role_of_found(process->program);
		TABLE_ADD(job->processes, pid, process);
	}
	return process;
}

struct failed_call *note_failed_call(struct job_analysis *job, const struct call_kind *kind,
				     const struct event *event)
{
	struct process_state *process = process_of(job, event);
	struct failed_call *call;

	if (!process)
		return NULL;
	LL_SEARCH_SCALAR(process->calls, call, kind, kind);
	if (!call || call->went_on) {
		forget_failed_call(process, kind);
		call = allocate(sizeof(*call));
		call->kind = kind;
		keep_event(&call->first, event);
		LL_PREPEND(process->calls, call);
	}
	call->count++;
	keep_event(&call->last, event);
	call->time = event->time;
	call->window = kind->harm == SERIOUS ? SLOW_EXIT_TIME : EXIT_TIME;
	return call;
}

struct failed_call *examined_call(struct job_analysis *job, const struct failed_call *call)
{
	struct failed_call *copy = allocate(sizeof(*copy));

	*copy = *call;
	copy->first = copy->last = copy->related = (struct kept_event){0};
	keep_event(&copy->first, &call->first.event);
	keep_event(&copy->last, &call->last.event);
	keep_event(&copy->related, &call->related.event);
	if (!copy->kind->examine || copy->kind->examine(job, copy))
		return copy;
	failed_call_free(copy);
	return NULL;
}

void failed_call_free(struct failed_call *call)
{
	if (!call)
		return;
	kept_event_free(&call->first);
	kept_event_free(&call->last);
	kept_event_free(&call->related);
	free(call);
}

void forget_failed_call(struct process_state *process, const struct call_kind *kind)
{
	for (struct failed_call **link = &process->calls; *link; link = &(*link)->next) {
		struct failed_call *call = *link;

		if (call->kind == kind) {
			*link = call->next;
			failed_call_free(call);
			return;
		}
	}
}

/* Work that began after a failed call suggests that the process coped with it. */
static void note_progress(struct process_state *process, __u64 began, enum harm up_to)
{
	for (struct failed_call *call = process->calls; call; call = call->next)
		call->went_on |=
			!call->kind->is_silent && call->kind->harm <= up_to && call->time <= began;
	process->went_on = true;
}

static bool is_progress(const struct event *event)
{
	switch (event->type) {
	case EVENT_FORK:
	case EVENT_EXEC:
	case EVENT_CREATE:
		return true;
	case EVENT_MMAP:
	case EVENT_LISTEN:
	case EVENT_CONNECT:
		return !event->error && !event->is_found;
	default:
		return false;
	}
}

static void on_fork(struct process_state *child, struct process_state *parent,
		    const struct event *event)
{
	child->is_forked_copy = true;
	child->role = parent ? parent->role : role_of(child->program);
	if (!parent)
		return;
	if (parent->role == ROLE_SHELL && event->sibling_is_unreaped && parent->last_pipeline)
		child->pipeline_started = parent->last_pipeline;
	parent->last_pipeline = child->pipeline_started;
	/* A failing program may well start a debugger, or scancel. */
	note_progress(parent, event->time, OFTEN_HANDLED);
}

static void on_exec(struct job_analysis *job, struct process_state *process,
		    const struct event *event)
{
	struct process_state *parent = find_process_state(job, event->process.ppid);

	take_names(job, process, event);
	process->is_forked_copy = false;
	process->role = role_after_exec(event);
	if (parent && process->role != ROLE_HELPER)
		parent->last_child_change = max_u64(parent->last_child_change, process->started);
}

/* A signal to itself is its way to exit, and the kernel's SIGBUS is a crash. */
static void on_signal(struct job_analysis *job, struct process_state *process,
		      const struct event *event)
{
	const struct process_state *sender = find_process_state(job, event->signal.sender_pid);

	if (sender == process || (event->status == SIGBUS && event->signal.sender == SENDER_KERNEL))
		return;
	keep_event(&process->signal, event);
	(void)snprintf(process->signaller, PROGRAM_SIZE, "%s",
		       sender ? sender->program : event->signal.sender_comm);
}

void follow_processes(struct job_analysis *job, const struct event *event)
{
	struct process_state *process;

	if (!is_progress(event) && event->type != EVENT_SIGNAL && event->type != EVENT_EXIT &&
	    event->type != EVENT_OOM_KILL)
		return;
	process = process_of(job, event);
	if (!process)
		return;
	process->oom_killed |= event->type == EVENT_OOM_KILL;
	if (event->type == EVENT_SIGNAL)
		on_signal(job, process, event);
	if (!is_progress(event))
		return;
	job->last_progress = event->time;
	process->listens |= event->type == EVENT_LISTEN;
	if (event->type == EVENT_EXEC)
		on_exec(job, process, event);
	if (event->type == EVENT_FORK)
		on_fork(process, find_process_state(job, event->process.ppid), event);
	else
		note_progress(process,
			      event->time - (event->duration == UNKNOWN ? 0 : event->duration),
			      SERIOUS);
}

void remove_process_state(struct job_analysis *job, struct process_state *process)
{
	if (!process)
		return;
	while (process->calls)
		forget_failed_call(process, process->calls->kind);
	release_failure(process->child_failure);
	kept_event_free(&process->signal);
	TABLE_DELETE(job->processes, process);
	job->process_changes++;
	free(process);
}
