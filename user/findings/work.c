// SPDX-License-Identifier: GPL-2.0-only
#include "findings/work.h"

#include "findings/hangs.h"

#include <stdio.h>

#define MAX_RUNS 128

struct work {
	size_t count;
	/* In the order of their ends. Each is a process, or several older ones together. */
	struct run {
		__u64 started, ended;
		__u64 cpu, cpu_of_tools;
		unsigned int program; /* a hash of its name */
	} runs[MAX_RUNS];
};

static unsigned int hash_of(const char *program)
{
	return hash_bytes(program, strlen(program));
}

/* The older half is joined in pairs. A failure matters most when little came after it. */
static void make_room(struct work *work)
{
	for (size_t i = 0; i < MAX_RUNS / 4; i++) {
		struct run older = work->runs[2 * i], newer = work->runs[2 * i + 1];

		newer.cpu += older.cpu;
		newer.cpu_of_tools += older.cpu_of_tools;
		work->runs[i] = newer;
	}
	memmove(&work->runs[MAX_RUNS / 4], &work->runs[MAX_RUNS / 2],
		MAX_RUNS / 2 * sizeof(struct run));
	work->count -= MAX_RUNS / 4;
}

void note_work(struct job_analysis *job, const struct process_state *process,
	       const struct event *exit)
{
	__u64 cpu = max_u64(exit->exit.cpu, LEAST_WORK);
	bool is_tool = process->role == ROLE_TOOL;

	if (process->role != ROLE_PROGRAM && !is_tool)
		return;
	if (!job->work)
		job->work = allocate(sizeof(*job->work));
	if (job->work->count == MAX_RUNS)
		make_room(job->work);
	job->work->runs[job->work->count++] =
		(struct run){process->pipeline_started, exit->time, is_tool ? 0 : cpu,
			     is_tool ? cpu : 0, hash_of(process->program)};
}

void note_busiest(struct job_analysis *job, const struct process_row *row)
{
	const char *program = program_of(&row->process);
	__u64 cpu = row->cpu == UNKNOWN ? 0 : row->cpu;
	enum role role;

	if (row->process.step == STEP_EXTERN)
		return;
	/* In a short job, srun or the shell may compute more than the program. */
	role = role_of_found(program);
	if (role == ROLE_PROGRAM || role == ROLE_TOOL)
		cpu += SECOND;
	if (cpu < job->busiest_cpu)
		return;
	job->busiest_cpu = cpu;
	(void)snprintf(job->busiest, sizeof(job->busiest), "%s", program);
}

const char *main_program(struct job_analysis **nodes, size_t count)
{
	const struct failure *failure = nodes[0]->conclusion->failure;
	const struct standstill *still = nodes[0]->conclusion->standstill;
	const struct job_analysis *busiest = nodes[0];

	if (failure)
		return program_of(&failure->end.event.process);
	for (size_t i = 0; i < count; i++) {
		if (*nodes[i]->summary.oom.victim.program)
			return nodes[i]->summary.oom.victim.program;
		if (nodes[i]->busiest_cpu > busiest->busiest_cpu)
			busiest = nodes[i];
	}
	return still->doing == DOING_HANG && still->chains.gravest
		       ? still->chains.gravest->waiter->program
		       : busiest->busiest;
}

struct work_around work_around(const struct failure *failure, struct job_analysis **nodes,
			       size_t count)
{
	const char *program = program_of(&failure->end.event.process);
	/* Compiling before a program, or packing up after it, is not the same kind of work. */
	bool tools_count = failure->role != ROLE_PROGRAM || failure->is_check;
	unsigned int hash = hash_of(program);
	struct work_around around = {0};

	for (size_t i = 0; i < count; i++) {
		for (size_t at = 0; nodes[i]->work && at < nodes[i]->work->count; at++) {
			const struct run *run = &nodes[i]->work->runs[at];
			bool is_same = run->program == hash && !is_interpreter(program);

			if (run->started > failure->ended) {
				around.after += run->cpu + (tools_count ? run->cpu_of_tools : 0);
				around.same_program_after |= is_same;
			} else {
				around.otherwise += run->cpu;
				around.same_program_otherwise |= is_same;
			}
			if (run->cpu)
				around.last_ended = max_u64(around.last_ended, run->ended);
		}
	}
	return around;
}
