// SPDX-License-Identifier: GPL-2.0-only
/* time-limit: the job was still working when its time ran out. */
#include "findings/hangs.h"

static const struct vertex *busiest(const struct wait_graph *graph)
{
	const struct vertex *best = NULL;

	for_each_vertex (graph, vertex) {
		const struct waiter *waiter = vertex->waiter;

		if (waiter->pace >= PACE_TRANSFERS && !is_monitor(waiter->program) &&
		    (!best || is_telling(vertex) > is_telling(best) ||
		     (is_telling(vertex) == is_telling(best) && waiter->cpu > best->waiter->cpu)))
			best = vertex;
	}
	return best;
}

bool is_mostly_waiting(const struct standstill *still)
{
	const struct vertex *vertex = busiest(&still->graph);

	for_each_vertex (&still->graph, at)
		if (at->waiter->has_gpu)
			return false;
	/* If it waits for nothing, the node is crowded. */
	return still->recent_cpus < SLOW_CPUS && vertex && vertex->waiter->kind != WAIT_NONE;
}

static __u64 silent_for(const struct standstill *still)
{
	__u64 last = still->started;

	for_each_vertex (&still->graph, vertex)
		if (vertex->waiter->role != ROLE_LAUNCHER && !is_monitor(vertex->waiter->program))
			last = max_u64(last, vertex->waiter->write_time);
	return still->time - min_u64(still->time, last);
}

static void add_how_busy(const struct standstill *still, const struct record_allocation *allocation,
			 struct finding *finding)
{
	const struct vertex *vertex = busiest(&still->graph);

	if (allocation && allocation->cpus && !still->lacks_nodes)
		add_sentence(&finding->message, "Towards the end it used %.0f%% of its %s.",
			     100 * still->recent_cpus / allocation->cpus,
			     counted(allocation->cpus, "CPU"));
	else
		add_sentence(&finding->message, "Towards the end it used %.1f CPUs%s.",
			     still->recent_cpus,
			     allocation && still->lacks_nodes ? " on the nodes that were seen"
							      : "");
	if (!vertex)
		return;
	if (!is_mostly_waiting(still))
		add_sentence(&finding->message, "The busiest process was %s.",
			     vertex_word(&still->graph, vertex));
	else if (vertex->waiter->kind != WAIT_FILESYSTEM)
		add_sentence(&finding->message, "It read or wrote a little, but mostly %s %s.",
			     vertex_word(&still->graph, vertex),
			     wait_phrase(&still->graph, vertex));
	else if (*vertex->waiter->mount)
		add_sentence(&finding->message, "%s was mostly waiting for files in %s.",
			     vertex_word(&still->graph, vertex), name_word(vertex->waiter->mount));
}

static void explain(const struct standstill *still, const struct record_allocation *allocation,
		    struct finding *finding)
{
	const struct vertex *vertex = busiest(&still->graph);
	bool computes = vertex && vertex->waiter->pace == PACE_COMPUTES;
	__u64 silence = silent_for(still);

	if (still->doing == DOING_NOTHING_YET) {
		finding->is_doubtful = true;
		add_sentence(
			&finding->message,
			"the job worked until %s before its time ran out. Then it was waiting:",
			span_word(still->time - still->since));
		text_add_format(&finding->message, "\n%.*s", (int)still->chains.lines.length - 1,
				still->chains.lines.bytes);
		add_sentence(&finding->advice, "Check whether that wait would have ended.");
		return;
	}
	add_sentence(&finding->message, "%s was still working when its time ran out.",
		     still->stopper ? "A step with a limit of its own" : "The job");
	add_how_busy(still, allocation, finding);
	if (is_mostly_waiting(still)) {
		add_sentence(&finding->advice,
			     "It spent nearly all its time waiting, so first check in "
			     "its output that it was getting anywhere.");
	} else if (computes && silence >= SURE_HANG &&
		   is_at_least(silence, HANG_SHARE, still->time - still->started)) {
		add_sentence(&finding->message, "It had written nothing for %s.",
			     span_word(silence));
		add_sentence(
			&finding->advice,
			"If it should have written something, first look for an endless loop.");
	}
}

void add_time_limit(const struct standstill *still, struct job_analysis **nodes, size_t count)
{
	const struct vertex *vertex = busiest(&still->graph);
	struct job_analysis *node = vertex ? (struct job_analysis *)vertex->node : nodes[0];
	const struct record_allocation *allocation = NULL;
	struct finding *finding;

	if (!nodes[0]->conclusion->hit_time_limit || !worked_lately(still))
		return;
	for (size_t i = 0; i < count && !allocation; i++)
		allocation = nodes[i]->allocation;
	finding = add_finding(node, CODE_TIME_LIMIT, CAUSE, still->time);
	finding->is_doubtful = !nodes[0]->conclusion->end.source && !still->stopper;
	explain(still, allocation, finding);
	add_sentence(
		&finding->advice,
		"%saise %s`--time`, or have the program save checkpoints and go on from the last "
		"one in a new job.",
		finding->advice.length ? "If it only needs longer, r" : "R",
		still->stopper ? "srun's " : "");
}
