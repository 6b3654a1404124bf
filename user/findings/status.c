// SPDX-License-Identifier: GPL-2.0-only
#include "findings/status.h"

#include "findings/hangs.h"

struct view {
	struct stall stall;
	struct wait_graph graph;
};

static const struct job_analysis *find_open(const struct analysis *analysis, __u64 id)
{
	const struct job_analysis *job = analysis ? analysis->open : NULL;

	while (job && job->key.job != id)
		job = job->hh.next;
	return job;
}

static void view_open(struct view *view, const struct job_analysis *job)
{
	*view = (struct view){.stall = current_stall(job, *job->key.facts->time)};
	graph_add(&view->graph, job, &view->stall);
}

static void view_close(struct view *view)
{
	graph_free(&view->graph);
	stall_free(&view->stall);
}

__u64 job_idle_since(const struct analysis *analysis, __u64 id)
{
	const struct job_analysis *job = find_open(analysis, id);
	struct view view;
	bool is_elsewhere;

	if (!job || idle_since(job) == NEVER)
		return NEVER;
	view_open(&view, job);
	is_elsewhere = waits_for_other_nodes(&view.graph, job->allocation);
	view_close(&view);
	return is_elsewhere ? NEVER : idle_since(job);
}

__u64 job_idle_time(const struct analysis *analysis, __u64 id, __u64 time)
{
	__u64 since = job_idle_since(analysis, id);

	return since != NEVER && time >= since + SHORTEST_HANG ? time - since : 0;
}

void list_process_statuses(const struct analysis *analysis, __u64 id, status_consumer *consume,
			   void *context)
{
	const struct job_analysis *job = find_open(analysis, id);
	struct chains chains;
	struct view view;

	if (!job)
		return;
	view_open(&view, job);
	graph_link(&view.graph);
	chains = describe_chains(&view.graph, 1);
	for_each_vertex (&view.graph, vertex) {
		const struct waiter *waiter = vertex->waiter;
		struct process_status status = {.pid = waiter->pid, .idle_since = NEVER};

		if (waiter->pace < PACE_TRANSFERS)
			status = (struct process_status){
				.pid = waiter->pid,
				.idle_since = max_u64(waiter->progress_time, waiter->started),
				.wait = wait_name(vertex),
				.detail = wait_phrase(&view.graph, vertex),
				.is_gravest = vertex == chains.gravest,
			};
		consume(context, &status);
	}
	text_free(&chains.lines);
	view_close(&view);
}
