// SPDX-License-Identifier: GPL-2.0-only
#include "output/top_rows.h"

#include "base/tables.h"
#include "base/users.h"
#include "findings/status.h"
#include "findings/words.h"

#include <stdio.h>

/* Between the last two samples. */
struct rate {
	__u64 time, cpu;
	__u64 hundredths;
};

struct top_process {
	__u32 pid;
	struct row_process who;
	char program[PROGRAM_SIZE];
	struct rss rss;
	struct rate rate;
	UT_hash_handle hh;
};

struct top_job {
	__u64 id;
	struct record_allocation *allocation;
	struct memory_row memory;
	struct rate rate;
	struct top_process *processes;
	UT_hash_handle hh;
};

struct top {
	struct analysis *analysis;
	struct top_job *jobs;
	struct memory_row node;
	struct rate node_rate;
	__u64 lost;
};

static const struct rate no_rate = {.cpu = UNKNOWN, .hundredths = UNKNOWN};

static void ignore_report(void *context, const struct report *report)
{
	(void)context, (void)report;
}

struct top *top_new(void)
{
	struct top *top = allocate(sizeof(*top));

	top->analysis = analysis_new(ignore_report, NULL, false);
	top->node_rate = no_rate;
	return top;
}

static void remove_process(struct top_job *job, struct top_process *process)
{
	if (!process)
		return;
	TABLE_DELETE(job->processes, process);
	free(process);
}

static void remove_job(struct top *top, struct top_job *job)
{
	while (job->processes)
		remove_process(job, job->processes);
	TABLE_DELETE(top->jobs, job);
	free(job->allocation);
	free(job);
}

void top_free(struct top *top)
{
	while (top->jobs)
		remove_job(top, top->jobs);
	analysis_finish(top->analysis);
	free(top);
}

/* A second look comes soon after a sample, and would give a rate over next to no time. */
static void update_rate(struct rate *rate, __u64 time, __u64 cpu)
{
	if (cpu == UNKNOWN || time < rate->time + 5 * MILLISECOND)
		return;
	if (rate->time)
		rate->hundredths = (__u64)(100 * (double)(cpu - min_u64(cpu, rate->cpu)) /
						   (double)(time - rate->time) +
					   0.5);
	rate->time = time;
	rate->cpu = cpu;
}

static struct top_process *find_process(const struct top_job *job, __u32 pid)
{
	struct top_process *process;

	TABLE_FIND(job->processes, pid, process);
	return process;
}

static void put_activity(struct top_job *job, const struct activity_row *row)
{
	struct top_process *process = find_process(job, row->process.pid);

	if (!row->activity)
		return;
	if (!process) {
		process = allocate(sizeof(*process));
		process->pid = row->process.pid;
		process->rate = no_rate;
		TABLE_ADD(job->processes, pid, process);
	}
	(void)snprintf(process->program, PROGRAM_SIZE, "%s", program_of(&row->process));
	process->who = row->process;
	process->who.comm = process->who.program = process->program;
	process->rss = row->activity->rss;
	update_rate(&process->rate, row->time, row->activity->counters.cpu);
}

static struct top_job *job_of(struct top *top, __u64 id)
{
	struct top_job *job;

	TABLE_FIND(top->jobs, id, job);
	if (!job) {
		job = allocate(sizeof(*job));
		job->id = id;
		job->rate = no_rate;
		job->memory.use = (struct memory_use){UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
		TABLE_ADD(top->jobs, id, job);
	}
	return job;
}

void top_put(void *context, enum row_kind kind, const void *row)
{
	struct top *top = context;
	struct top_job *job = job_of(top, ((const struct row_job *)row)->job);
	const struct event *event = row;

	analysis_put(top->analysis, kind, row);
	if (kind == ROW_ACTIVITY) {
		put_activity(job, row);
	} else if (kind == ROW_PROCESS) {
		remove_process(job,
			       find_process(job, ((const struct process_row *)row)->process.pid));
	} else if (kind == ROW_MEMORY) {
		job->memory = *(const struct memory_row *)row;
		update_rate(&job->rate, job->memory.time, job->memory.cpu);
	} else if (kind == ROW_ALLOCATION && !job->allocation) {
		job->allocation = allocate(sizeof(*job->allocation));
		*job->allocation = *((const struct allocation_row *)row)->allocation;
	} else if (kind == ROW_SUMMARY) {
		remove_job(top, job);
	} else if (kind == ROW_EVENT && event->type == EVENT_LOST) {
		for (int loss = 0; loss < LOSS_COUNT && job == top->jobs; loss++)
			top->lost += event->lost.counts[loss];
	}
}

void top_put_node(struct top *top, const struct memory_row *node)
{
	top->node = *node;
	update_rate(&top->node_rate, node->time, node->cpu);
}

__u64 top_lost(const struct top *top)
{
	return top->lost;
}

static struct top_row empty_row(char *jobid)
{
	return (struct top_row){
		.jobid = jobid,
		.job = UNKNOWN,
		.process = {NO_STEP, UNKNOWN, UNKNOWN, UNKNOWN, NULL, NULL, UNKNOWN},
		.cpu = UNKNOWN,
		.cpus = UNKNOWN,
		.cpu_time = UNKNOWN,
		.private = UNKNOWN,
		.shared = UNKNOWN,
		.deleted = UNKNOWN,
		.limit = UNKNOWN,
		.idle = UNKNOWN,
	};
}

struct rows {
	struct top_row *list;
	size_t count;
	const struct top_job *job;
	size_t first; /* of that job's */
	__u64 time;
	bool looks_up_users;
};

static struct top_row row_about(const struct rows *rows, const struct rate *rate)
{
	const struct top_job *job = rows->job;
	const struct job_request *request = job->allocation ? &job->allocation->request : NULL;
	struct top_row row =
		empty_row(request && request->array_job
				  ? formatted("%u_%u", request->array_job, request->array_task)
				  : formatted("%llu", job->id));

	row.job = job->id;
	row.name = request ? request->name : NULL;
	if (request && *request->user)
		row.user = duplicate(request->user);
	/* The extern step's are root's. */
	for (const struct top_process *at = job->processes; at && !row.user; at = at->hh.next)
		if (at->who.step != STEP_EXTERN)
			row.user = rows->looks_up_users ? user_name(at->who.uid)
							: formatted("%llu", at->who.uid);
	row.cpu = rate->hundredths;
	row.cpu_time = rate->cpu;
	return row;
}

static void take_gravest(void *context, const struct process_status *status)
{
	struct rows *rows = context;
	const struct top_process *process = find_process(rows->job, status->pid);
	struct top_row *row = &rows->list[rows->first];

	if (!status->is_gravest || !process)
		return;
	row->wait = status->wait;
	row->detail =
		formatted("%s %s", process_word(process->pid, process->program, process->who.rank),
			  status->detail);
}

static void add_job_row(const struct top *top, struct rows *rows)
{
	const struct top_job *job = rows->job;
	const struct record_allocation *allocation = job->allocation;
	__u64 since = job_idle_since(top->analysis, job->id);
	struct top_row *row = APPEND(rows->list, rows->count);

	*row = row_about(rows, &job->rate);
	if (allocation && allocation->node_count)
		row->cpus =
			(allocation->cpus + allocation->node_count - 1) / allocation->node_count;
	row->private = job->memory.use.anon;
	row->shared = job->memory.use.shmem;
	row->deleted = row->shared == UNKNOWN ? UNKNOWN : job->memory.shmem_deleted;
	row->limit = job->memory.use.limit;
	/* Slurm may make no memory cgroup. */
	if (row->private == UNKNOWN && job->processes) {
		row->private = 0;
		for (const struct top_process *at = job->processes; at; at = at->hh.next)
			row->private += at->rss.anon;
	}
	if (since == NEVER)
		return;
	row->idle = rows->time - min_u64(rows->time, since);
	list_process_statuses(top->analysis, job->id, take_gravest, rows);
}

static void take_status(void *context, const struct process_status *status)
{
	struct rows *rows = context;

	for (size_t i = rows->first; status->wait && i < rows->count; i++) {
		if (rows->list[i].process.pid == status->pid) {
			rows->list[i].idle = rows->time - min_u64(rows->time, status->idle_since);
			rows->list[i].wait = status->wait;
			rows->list[i].detail = duplicate(status->detail);
		}
	}
}

static void add_process_rows(const struct top *top, struct rows *rows)
{
	for (const struct top_process *at = rows->job->processes; at; at = at->hh.next) {
		struct top_row *row = APPEND(rows->list, rows->count);

		*row = row_about(rows, &at->rate);
		row->process = at->who;
		row->private = at->rss.anon;
		row->shared = at->rss.shmem;
	}
	list_process_statuses(top->analysis, rows->job->id, take_status, rows);
}

static void subtract(__u64 *from, __u64 part)
{
	if (*from != UNKNOWN && part != UNKNOWN)
		*from -= min_u64(*from, part);
}

static void add_rest_of_node(const struct top *top, struct rows *rows)
{
	struct top_row rest = empty_row(duplicate("none"));

	rest.name = "(in no job)";
	rest.cpu = top->node_rate.hundredths;
	rest.private = top->node.use.anon;
	rest.shared = top->node.use.shmem;
	for (size_t i = 0; i < rows->count; i++) {
		subtract(&rest.cpu, rows->list[i].cpu);
		subtract(&rest.private, rows->list[i].private);
		subtract(&rest.shared, rows->list[i].shared);
	}
	*APPEND(rows->list, rows->count) = rest;
}

static int compare_rows(const void *left, const void *right)
{
	const struct top_row *a = left, *b = right;

	return a->job != b->job ? compare_u64(&a->job, &b->job)
				: compare_u64(&a->process.pid, &b->process.pid);
}

struct top_row *top_rows(const struct top *top, bool of_processes, bool looks_up_users,
			 size_t *count)
{
	struct rows rows = {.time = top->node.time, .looks_up_users = looks_up_users};

	for (rows.job = top->jobs; rows.job; rows.job = rows.job->hh.next) {
		rows.first = rows.count;
		(of_processes ? add_process_rows : add_job_row)(top, &rows);
	}
	if (rows.count)
		qsort(rows.list, rows.count, sizeof(*rows.list), compare_rows);
	if (!of_processes)
		add_rest_of_node(top, &rows);
	*count = rows.count;
	return rows.list;
}

void top_rows_free(struct top_row *rows, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		free(rows[i].jobid);
		free(rows[i].user);
		free(rows[i].detail);
	}
	free(rows);
}
