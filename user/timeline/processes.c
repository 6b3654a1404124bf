// SPDX-License-Identifier: GPL-2.0-only
/* A process, from its fork to its exit. */
#include "timeline/model.h"

static struct process *find_process(struct timeline *timeline, __u32 pid)
{
	struct process *process;

	TABLE_FIND(timeline->processes, pid, process);
	return process;
}

static void close_process(struct timeline *timeline, struct process *process)
{
	leave_address_space(timeline, process, NULL);
	timeline->consume(timeline->context, ROW_PROCESS, &process->row);
	TABLE_DELETE(timeline->processes, process);
	free(process);
}

static struct process *add_process(struct timeline *timeline, struct job *job)
{
	const struct record_header *header = timeline->header;
	struct process *process = allocate(sizeof(*process));

	process->pid = header->pid;
	process->serial = ++timeline->last_process_serial;
	process->job = job;
	process->row = (struct process_row){
		.of = job->summary.of,
		.process = {header->step, header->pid, header->ppid, header->uid, process->comm},
		.started = UNKNOWN,
		.ended = UNKNOWN,
		.status = UNKNOWN,
		.peak_rss = UNKNOWN,
	};
	TABLE_ADD(timeline->processes, pid, process);
	job->summary.processes++;
	return process;
}

struct process *current_process(struct timeline *timeline)
{
	const struct record_header *header = timeline->header;
	struct job *job = watched_job(timeline);
	struct process *process;

	if (!job)
		return NULL;
	process = find_process(timeline, header->pid);
	/* It was moved to another job, or its exit was lost and its pid is in use again. */
	if (process && (process->job != job || header->type == RECORD_FORK)) {
		close_process(timeline, process);
		process = NULL;
	}
	if (!process)
		process = add_process(timeline, job);
	memcpy(process->comm, timeline->comm, sizeof(process->comm));
	process->row.process.uid = header->uid;
	return process;
}

void on_fork(struct timeline *timeline, const struct record_fork *record)
{
	struct process *child = current_process(timeline);
	struct process *parent = find_process(timeline, record->forker);
	struct event event;

	if (!child)
		return;
	child->row.started = timeline->time;
	event = begin_event(timeline, child->job, EVENT_FORK);
	emit(timeline, child->job, &event);
	if (parent && parent != child)
		inherit_mappings(timeline, child, parent, record->shares_memory);
}

void on_exec(struct timeline *timeline, const struct record_path *record)
{
	struct process *process = current_process(timeline);
	struct event event;

	if (!process)
		return;
	/* Until now a task was slurmstepd's, and its fork was not shown. */
	if (process->row.started == UNKNOWN && !process->job->summary.joined_late)
		process->row.started = timeline->time;
	if (record->flags & PATH_OF_32_BIT_PROGRAM)
		process->job->summary.programs_of_32_bits++;
	leave_address_space(timeline, process, "exec");
	event = begin_event(timeline, process->job, EVENT_EXEC);
	event.name = record_full_path(record, &timeline->path);
	emit(timeline, process->job, &event);
}

/* Threads that leave together may each report the exit. */
static bool is_repeat(struct timeline *timeline, const struct record_exit *record)
{
	typeof(&timeline->recent_exits[0]) last =
		&timeline->recent_exits[record->header.pid % RECENT_EXITS];

	if (last->pid == record->header.pid && last->started == record->started)
		return true;
	last->pid = record->header.pid;
	last->started = record->started;
	return false;
}

void on_exit_record(struct timeline *timeline, const struct record_exit *record)
{
	struct process *process = is_repeat(timeline, record) ? NULL : current_process(timeline);
	struct event event;

	if (!process)
		return;
	leave_address_space(timeline, process, "exit");
	if (process->row.started == UNKNOWN)
		process->row.started = record->started + timeline->clock_offset;
	process->row.ended = timeline->time;
	process->row.status = record->wait_status;
	process->row.peak_rss = record->peak_rss;
	event = begin_event(timeline, process->job, EVENT_EXIT);
	event.status = record->wait_status;
	event.duration = timeline->time - process->row.started;
	emit(timeline, process->job, &event);
	close_process(timeline, process);
}

void on_oom_kill(struct timeline *timeline, const struct record_oom_kill *record)
{
	static const char *const scopes[] = {
		[OOM_NODE] = "node",
		[OOM_ANCESTOR] = "ancestor",
		[OOM_JOB] = "job",
		[OOM_STEP] = "step",
	};
	struct process *victim = current_process(timeline);
	struct event event;

	/* A group kill may mark a second thread of its first victim. */
	if (!victim || victim->oom_killed)
		return;
	victim->oom_killed = true;
	event = begin_event(timeline, victim->job, EVENT_OOM_KILL);
	event.resident = record->resident;
	event.bytes = record->limit ? record->limit : UNKNOWN;
	event.detail = record->scope < ARRAY_SIZE(scopes) ? scopes[record->scope] : NULL;
	emit(timeline, victim->job, &event);
}

void close_processes(struct timeline *timeline, struct job *job)
{
	struct process *process, *next;

	HASH_ITER (hh, timeline->processes, process, next)
		if (process->job == job)
			close_process(timeline, process);
}
