// SPDX-License-Identifier: GPL-2.0-only
/* hang: the job got nowhere for long. */
#include "findings/hangs.h"

#include "findings/importance.h"

#define MOST_CHAINS 8

static bool is_long(const struct standstill *still)
{
	__u64 idle = still->time - still->since;

	return idle >= SHORTEST_HANG &&
	       (idle >= SURE_HANG || is_at_least(idle, HANG_SHARE, still->time - still->started));
}

static bool awaits_clients(const struct waiter *waiter)
{
	return waiter->role != ROLE_LAUNCHER && waiter->pace == PACE_IDLE &&
	       waiter->rank + 1 <= 1 &&
	       (waiter->kind == WAIT_ACCEPT ||
		(waiter->listens && (waiter->kind == WAIT_EVENTS || waiter->kind == WAIT_FUTEX)));
}

/* A person is to use it: a shell at its prompt, a server, or `sleep infinity` to keep the nodes. */
static bool is_idle_by_design(const struct wait_graph *graph)
{
	size_t telling = 0, servers = 0, sleepers = 0;

	for_each_vertex (graph, vertex) {
		const struct waiter *waiter = vertex->waiter;

		if (is_server(waiter->program) || true_kind(vertex) == WAIT_TERMINAL ||
		    (waiter->kind == WAIT_FROZEN && !vertex->has_parent))
			return true;
		sleepers += !strcmp(waiter->program, "sleep") && waiter->kind == WAIT_SIGNAL;
		telling += is_telling(vertex);
		servers += is_telling(vertex) && awaits_clients(waiter);
	}
	return telling ? servers == telling : sleepers > 0;
}

bool waits_for_other_nodes(const struct wait_graph *graph,
			   const struct record_allocation *allocation)
{
	bool has_launcher = !graph->count;

	for_each_vertex (graph, vertex) {
		if (is_telling(vertex))
			return false;
		has_launcher |= vertex->waiter->role == ROLE_LAUNCHER;
	}
	return has_launcher && (!allocation || allocation->node_count > 1);
}

static enum doing doing_of(const struct standstill *still, const struct job_analysis *node)
{
	if (still->time < still->since + SHORTEST_PAUSE)
		return DOING_WORK;
	if (is_idle_by_design(&still->graph))
		return DOING_NOTHING_BY_DESIGN;
	if (still->lacks_nodes && waits_for_other_nodes(&still->graph, node->allocation))
		return DOING_NOTHING_HERE;
	if (!still->chains.gravest)
		return DOING_UNKNOWN;
	return is_long(still) ? DOING_HANG : DOING_NOTHING_YET;
}

void find_standstill(struct standstill *still, struct job_analysis **nodes, size_t count,
		     __u64 time)
{
	bool is_sampled = false;

	*still = (struct standstill){.was_stopped = time != NEVER, .time = time, .started = NEVER};
	if (!still->was_stopped) {
		still->time = 0;
		for (size_t i = 0; i < count; i++)
			still->time = max_u64(still->time, nodes[i]->summary.time);
	}
	for (size_t i = 0; i < count; i++) {
		const struct job_summary *summary = &nodes[i]->summary;
		const struct stall *stall = stall_at(nodes[i], still->time);
		const struct record_allocation *allocation = nodes[i]->allocation;

		still->started = min_u64(still->started, summary->time - summary->elapsed);
		still->lacks_nodes |= allocation ? allocation->node_count > count : count == 1;
		/* It may have worked in its other steps, or while the daemon was down. */
		if (summary->only_some_steps || summary->is_unseen)
			return;
		/* What a node did after its recording ends is not known. */
		if (!stall || (!summary->ended && summary->time + SHORTEST_HANG < still->time)) {
			still->since =
				max_u64(still->since, summary->ended ? summary->time : still->time);
			continue;
		}
		is_sampled = true;
		still->since = max_u64(still->since, stall->since == stall->until && !summary->ended
							     ? still->time
							     : stall->since);
		still->recent_cpus += stall->recent_cpus;
		graph_add(&still->graph, nodes[i], stall);
	}
	still->since = min_u64(still->since, still->time);
	graph_link(&still->graph);
	still->chains = describe_chains(&still->graph, MOST_CHAINS);
	if (is_sampled)
		still->doing = doing_of(still, nodes[0]);
}

void standstill_free(struct standstill *still)
{
	graph_free(&still->graph);
	text_free(&still->chains.lines);
}

bool led_to_hang(const struct standstill *still, const struct failure *failure, bool is_recovered)
{
	bool has_program = false;

	if (still->doing != DOING_HANG || failure->role != ROLE_PROGRAM || failure->only_follows ||
	    failure->stopped_by || failure->stderr_is_discarded)
		return false;
	/* A pool's other workers may go on for long before the lost result is missed. */
	if (!(is_grave(failure) && failure->has_working_parent) &&
	    !((is_grave(failure) || has_own_reason(failure)) &&
	      failure->ended + TEARDOWN_TIME > still->since))
		return false;
	for_each_vertex (&still->graph, vertex) {
		/* A program that was started later may be the script's way round the failure. */
		if (is_telling(vertex) && vertex->waiter->started < failure->ended)
			return true;
		has_program |=
			is_telling(vertex) && vertex->waiter->started > failure->ended + EXIT_TIME;
	}
	return !has_program && !is_recovered && !failure->is_check;
}

static bool may_use_gpu(const struct standstill *still)
{
	if (wait_importance(still->chains.gravest) > IMPORTANCE_OF_SPINNING)
		return false;
	for_each_vertex (&still->graph, vertex)
		if (waits_for_gpu(vertex) || vertex->waiter->has_gpu)
			return true;
	return false;
}

static void add_complaint(const struct standstill *still, struct finding *finding)
{
	const struct vertex *first = NULL;

	/* A later one is about the stop. */
	for_each_vertex (&still->graph, vertex)
		if (vertex->waiter->complaint &&
		    vertex->waiter->complaint_time + SHORTEST_PAUSE < still->time &&
		    (!first || vertex->waiter->complaint_time < first->waiter->complaint_time))
			first = vertex;
	if (!first)
		return;
	text_add_format(&finding->message, "\nJust before, %s had complained.",
			vertex_word(&still->graph, first));
	text_add_quoted_lines(&finding->quote, first->waiter->complaint);
}

static void write_message(const struct standstill *still, struct finding *finding)
{
	const struct job_analysis *node = still->chains.gravest->node;
	const struct text *lines = &still->chains.lines;

	add_sentence(&finding->message, "the job %s nothing %s %s, %s after it started.",
		     still->was_stopped ? "did" : "has done", still->was_stopped ? "from" : "since",
		     clock_word(still->since, node->key.facts->start.utc_offset),
		     still->since < still->started + SECOND
			     ? "just"
			     : span_word(still->since - still->started));
	if (still->stopper)
		add_sentence(&finding->message, "Then %s ended the wait.", still->stopper);
	if (still->chains.is_deadlock)
		add_sentence(&finding->message,
			     "It is a deadlock: its processes wait for each other.");
	if (may_use_gpu(still))
		add_sentence(&finding->message, "shmwatch cannot see whether its GPU was working.");
	if (still->lacks_nodes && node->allocation)
		add_sentence(&finding->message,
			     "Its other nodes were not seen, and may be working.");
	text_add_format(&finding->message, "\n%.*s", (int)lines->length - 1, lines->bytes);
	add_complaint(still, finding);
}

static void cite_waiters(const struct standstill *still, struct finding *finding)
{
	const struct vertex *gravest = still->chains.gravest;

	cite_process(finding, gravest->node, gravest->waiter->pid);
	add_last_words(finding, gravest->waiter->last_words);
	for_each_vertex (&still->graph, vertex)
		if (vertex != gravest && is_telling(vertex))
			cite_process(finding, vertex->node, vertex->waiter->pid);
}

static struct finding *first_cause(struct job_analysis **nodes, size_t count)
{
	struct finding *first = NULL;

	for (size_t i = 0; i < count; i++)
		for (struct finding *at = nodes[i]->findings;
		     at && at < nodes[i]->findings + nodes[i]->finding_count; at++)
			if (at->severity == CAUSE && (!first || at->time < first->time))
				first = at;
	return first;
}

void add_hang(const struct standstill *still, struct job_analysis **nodes, size_t count)
{
	struct finding *cause = first_cause(nodes, count), *finding;
	const struct vertex *gravest = still->chains.gravest;
	bool has_cause = cause;
	__u64 time = still->since;

	if (still->doing != DOING_HANG)
		return;
	if (cause) {
		time = max_u64(time, cause->time + 1);
		add_sentence(&cause->message, "Then the job %s idle for %s.",
			     still->was_stopped ? "sat" : "has sat",
			     span_word(still->time - still->since));
	}
	finding = add_finding((struct job_analysis *)gravest->node, CODE_HANG,
			      still->was_stopped ? CAUSE : WARNING, time);
	write_message(still, finding);
	cite_waiters(still, finding);
	finding->is_doubtful =
		may_use_gpu(still) || (still->lacks_nodes && gravest->node->allocation);
	for (size_t i = 0; i < count; i++)
		finding->is_doubtful |= lost_events(&nodes[i]->summary) > 0;
	if (has_cause) {
		add_sentence(&finding->advice, "Correct the cause above. More time will not help.");
		return;
	}
	/* A sleep may end, and a server may come back. */
	if (!finding->is_doubtful &&
	    (still->chains.is_deadlock || gravest->waiter->pace == PACE_SPINS))
		add_sentence(&finding->advice, "More time will not help.");
	add_wait_advice(&finding->advice, gravest);
}
