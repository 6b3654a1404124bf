// SPDX-License-Identifier: GPL-2.0-only
/* A process, from its fork to its exit. */
#include "timeline/processes.h"

#include "timeline/connections.h"
#include "timeline/mappings.h"
#include "timeline/messages.h"
#include "timeline/questions.h"

#include <stdio.h>

/* The kernel's stack, task_struct and page tables for one thread, with room to spare. */
#define KERNEL_MEMORY_OF_THREAD (48ULL << 10)

struct process *find_process(struct timeline *timeline, __u32 pid)
{
	struct process *process;

	TABLE_FIND(timeline->processes, pid, process);
	return process;
}

bool is_top(struct timeline *timeline, const struct process *process)
{
	return !process->forked && !find_process(timeline, process->row.process.ppid);
}

static void close_process(struct timeline *timeline, struct process *process)
{
	leave_address_space(timeline, process, NULL);
	end_span(process->job, &process->span, process->row.peak_rss + process->kernel_memory);
	if (process->row.cpu != UNKNOWN)
		process->job->ended_cpu += process->row.cpu;
	timeline->consume(timeline->context, ROW_PROCESS, &process->row);
	TABLE_DELETE(timeline->processes, process);
	text_free(&process->activity);
	free(process->descriptors);
	free(process->message);
	free(process->crash);
	free(process);
}

/* Its end was not seen. The current record is another's, so it is given a header of its own. */
void close_unseen(struct timeline *timeline, struct process *process)
{
	const struct record_header *current = timeline->header;
	struct record_header own = {
		.type = RECORD_PROCESS_GONE,
		.job = process->job->id,
		.step = process->row.process.step,
		.pid = process->pid,
		.ppid = process->row.process.ppid,
		.uid = process->row.process.uid,
	};

	timeline->header = &own;
	memcpy(timeline->comm, process->comm, COMM_SIZE);
	leave_address_space(timeline, process, HOW_UNSEEN);
	timeline->header = current;
	memcpy(timeline->comm, current->comm, COMM_SIZE);
	close_process(timeline, process);
}

void request_snapshot(struct timeline *timeline, struct process *process)
{
	process->needs_snapshot = timeline->snapshots_needed = true;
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
		.process = row_process_of(header, process->comm),
		.started = UNKNOWN,
		.ended = UNKNOWN,
		.status = UNKNOWN,
		.peak_rss = UNKNOWN,
		.cpu = UNKNOWN,
	};
	TABLE_ADD(timeline->processes, pid, process);
	begin_span(job, &process->span);
	job->summary.processes++;
	return process;
}

struct process *current_process(struct timeline *timeline)
{
	const struct record_header *header = timeline->header;
	struct job *job = watched_job(timeline);
	struct process *process;

	/* Pid 0 stands for no process, whatever a damaged recording says. */
	if (!job || !header->pid)
		return NULL;
	process = find_process(timeline, header->pid);
	if (process && process->job != job) {
		close_unseen(timeline, process);
		process = NULL;
	}
	if (!process) {
		process = add_process(timeline, job);
		/* Only a fork or an exec tells all that a process has mapped. */
		if (header->type != RECORD_FORK && header->type != RECORD_EXEC)
			request_snapshot(timeline, process);
	}
	memcpy(process->comm, timeline->comm, sizeof(process->comm));
	process->row.process.uid = header->uid;
	return process;
}

struct process *known_process(struct timeline *timeline)
{
	struct process *process = find_process(timeline, timeline->header->pid);

	return process && process->job == watched_job(timeline) ? process : NULL;
}

void on_adopt(struct timeline *timeline)
{
	current_process(timeline);
}

void on_process_gone(struct timeline *timeline)
{
	struct process *process = find_process(timeline, timeline->header->pid);

	if (process)
		close_unseen(timeline, process);
}

static void set_program(struct process *process, const char *path)
{
	(void)snprintf(process->program, sizeof(process->program), "%s", basename(path));
	process->row.process.program = *process->program ? process->program : NULL;
}

/* A checkpoint states it again, with no exec to follow. */
void on_program(struct timeline *timeline, const struct record_program *record)
{
	struct process *process = current_process(timeline);
	bool has_rank = record->rank &&
			!(record->rank_is_slurms && record->header.step >= STEP_INTERACTIVE);

	if (!process)
		return;
	set_program(process, record->script);
	process->row.process.rank = has_rank ? record->rank - 1 : UNKNOWN;
	process->is_shell_script = record->is_shell_script;
	process->is_named_for_exec = !timeline->in_checkpoint;
}

void on_fork(struct timeline *timeline, const struct record_fork *record)
{
	struct process *child = find_process(timeline, record->header.pid);
	struct process *parent;
	struct event event;
	/* A child is in its cgroup a moment before its fork is reported. */
	bool already_found = child && child->started == record->started;

	if (child && !already_found)
		close_unseen(timeline, child);
	child = current_process(timeline);
	if (!child)
		return;
	child->forked = true;
	child->started = record->started;
	child->row.started = timeline->time;
	parent = find_process(timeline, record->forker);
	if (parent && parent != child) {
		set_program(child, parent->program);
		child->row.process.rank = parent->row.process.rank;
	}
	event = begin_event(timeline, child->job, EVENT_FORK);
	event.sibling_is_unreaped = record->sibling_is_unreaped;
	emit(timeline, child->job, &event);
	if (!parent || parent == child || child->space || parent->needs_snapshot ||
	    parent->in_snapshot)
		request_snapshot(timeline, child);
	if (parent && parent != child && !child->space)
		inherit_mappings(timeline, child, parent, record);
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
	free(process->message);
	process->message = NULL;
	process->needs_snapshot = process->in_snapshot = false;
	record_full_path(record, &timeline->path);
	if (!process->is_named_for_exec)
		process->row.process.rank = UNKNOWN;
	if (!process->is_named_for_exec || !*process->program)
		set_program(process, text_string(&timeline->path));
	event = begin_event(timeline, process->job, EVENT_EXEC);
	event.is_shell_script = process->is_named_for_exec && process->is_shell_script;
	process->is_named_for_exec = false;
	event.name = text_string(&timeline->path);
	event.is_top = is_top(timeline, process);
	emit(timeline, process->job, &event);
}

/* Threads that leave together may each report the exit. */
static bool is_repeat(struct timeline *timeline, const struct record_exit *record)
{
	typeof(&timeline->recent_exits[0]) last =
		&timeline->recent_exits[record->header.pid % RECENT_EXITS];
	const struct process *process = find_process(timeline, record->header.pid);

	if (last->pid == record->header.pid && last->started == record->started)
		return true;
	last->pid = record->header.pid;
	last->started = record->started;
	last->oom_killed = process && process->oom_killed;
	return false;
}

/* Since Linux 6.16 a quick victim is seen to exit before the OOM killer has marked it. */
struct process *oom_victim(struct timeline *timeline, struct process *stand_in)
{
	__u32 pid = timeline->header->pid;
	typeof(&timeline->recent_exits[0]) last = &timeline->recent_exits[pid % RECENT_EXITS];

	if (!pid || find_process(timeline, pid) || last->pid != pid)
		return current_process(timeline);
	*stand_in = (struct process){
		.pid = pid, .job = watched_job(timeline), .oom_killed = last->oom_killed};
	memcpy(stand_in->comm, timeline->comm, sizeof(stand_in->comm));
	last->oom_killed = true;
	return stand_in->job ? stand_in : NULL;
}

void on_exit_record(struct timeline *timeline, const struct record_exit *record)
{
	struct process *process = is_repeat(timeline, record) ? NULL : current_process(timeline);
	const struct pile *measured;
	struct message message;
	struct event event;
	struct pile pile;

	if (!process)
		return;
	measured = pile_at_exit(timeline, process, &pile);
	leave_address_space(timeline, process, "exit");
	note_exit_memory(process, record);
	if (record->wait_status) {
		list_waiting(timeline, process->job, process->pid);
		ask(timeline, process->if_it_fails);
	}
	if (process->row.started == UNKNOWN)
		process->row.started = record->started + timeline->clock_offset;
	process->row.ended = timeline->time;
	process->row.status = record->wait_status;
	process->row.peak_rss = record->peak_rss;
	process->kernel_memory = record->peak_threads * KERNEL_MEMORY_OF_THREAD;
	if (timeline->node.start.has_cpu_and_crashes)
		process->row.cpu = record->cpu;
	event = begin_event(timeline, process->job, EVENT_EXIT);
	event.status = record->wait_status;
	event.duration = timeline->time - process->row.started;
	/* If its fork was lost, or came before the watch, only the kernel knows who started it. */
	event.is_top = record->parentage != PARENTAGE_OTHER && is_top(timeline, process);
	event.pile = measured;
	event.exit.peak_rss = record->peak_rss;
	event.exit.cpu = record->cpu;
	event.exit.crash = process->crash;
	if (process->message) {
		message = read_message(timeline, process->message);
		event.exit.message = &message;
	}
	emit(timeline, process->job, &event);
	close_process(timeline, process);
}

void close_processes(struct timeline *timeline, struct job *job)
{
	struct process *process, *next;

	HASH_ITER (hh, timeline->processes, process, next)
		if (process->job == job) {
			process->row.outlasts_watch = true;
			close_process(timeline, process);
		}
}

__u32 *timeline_select_processes(struct timeline *timeline, enum process_selection selection,
				 size_t *count)
{
	bool all = selection == PROCESSES_ALL;
	__u32 *pids = NULL;

	*count = 0;
	if (!all && !timeline->snapshots_needed)
		return NULL;
	timeline->snapshots_needed &= all;
	for (struct process *process = timeline->processes; process; process = process->hh.next)
		if (all || process->needs_snapshot)
			*APPEND(pids, *count) = process->pid;
	return pids;
}
