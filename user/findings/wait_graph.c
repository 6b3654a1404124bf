// SPDX-License-Identifier: GPL-2.0-only
#include "findings/wait_graph.h"

#include "findings/ports.h"

/* Each takes a search of all nodes. Past it, a peer is told by its address alone. */
#define MAX_PEER_SEARCHES 1024
/* How far parents and waits are followed. Either may form a loop. */
#define MAX_STEPS 16

/* The vertices of one node. */
struct span {
	struct vertex *first, *end;
};

#define for_each_in(span, at) for (struct vertex *at = (span).first; at < (span).end; at++)

static int compare_starts(const void *left, const void *right)
{
	const struct vertex *a = left, *b = right;

	return a->waiter->started != b->waiter->started
		       ? compare_u64(&a->waiter->started, &b->waiter->started)
		       : (a->waiter->pid > b->waiter->pid) - (a->waiter->pid < b->waiter->pid);
}

static struct vertex *find_pid(struct span span, __u64 pid)
{
	for_each_in (span, at)
		if (at->waiter->pid == pid)
			return at;
	return NULL;
}

static void find_families(struct span span)
{
	for_each_in (span, child) {
		struct vertex *parent = find_pid(span, child->waiter->ppid);

		child->has_parent = parent;
		child->is_copy_of_srun =
			parent && is_srun(parent->waiter) && is_srun(child->waiter);
		if (!parent)
			continue;
		child->parent_index = parent - span.first;
		parent->has_children = true;
	}
}

void graph_add(struct wait_graph *graph, const struct job_analysis *node, const struct stall *stall)
{
	struct span span;

	if (!stall->count)
		return;
	graph->has_several_nodes |= graph->count > 0;
	for (size_t i = 0; i < stall->count; i++)
		*APPEND(graph->vertices, graph->count) =
			(struct vertex){.waiter = stall->waiters[i], .node = node};
	span.end = graph->vertices + graph->count;
	span.first = span.end - stall->count;
	qsort(span.first, stall->count, sizeof(*span.first), compare_starts);
	find_families(span);
}

void graph_free(struct wait_graph *graph)
{
	free(graph->vertices);
}

/* Only another's doing ends these. */
static bool is_blocked(enum wait_kind kind)
{
	return kind == WAIT_FILESYSTEM || kind == WAIT_LOCK || kind == WAIT_FIFO_OPEN ||
	       kind == WAIT_PIPE_WRITE || kind == WAIT_SEND || kind == WAIT_CONNECT ||
	       kind == WAIT_STOPPED || kind == WAIT_FROZEN;
}

enum wait_kind true_kind(const struct vertex *vertex)
{
	const struct waiter *waiter = vertex->waiter;

	if (is_blocked(waiter->kind))
		return waiter->kind;
	if (waiter->role == ROLE_LAUNCHER && (vertex->has_children || is_srun(waiter)))
		return WAIT_CHILD;
	return waiter->role == ROLE_SHELL && waiter->kind == WAIT_SIGNAL ? WAIT_CHILD
									 : waiter->kind;
}

/* It forks a copy of itself, to clean up, once it has its step. */
bool awaits_step(const struct vertex *vertex)
{
	return is_srun(vertex->waiter) && !vertex->has_children && !vertex->is_copy_of_srun &&
	       !is_blocked(vertex->waiter->kind);
}

bool is_telling(const struct vertex *vertex)
{
	const struct waiter *waiter = vertex->waiter;

	if (waiter->role == ROLE_PROGRAM || is_blocked(waiter->kind) || awaits_step(vertex))
		return true;
	return waiter->kind == WAIT_RECEIVE && waiter->role <= ROLE_HELPER &&
	       !is_monitor(waiter->program);
}

static void add_other(struct vertex *vertex, struct vertex *other)
{
	vertex->next = vertex->others++ ? NULL : other;
}

/* Python starts one beside its workers, and so does srun. Nobody waits for those. */
static bool only_cleans_up(const struct vertex *vertex)
{
	return vertex->is_copy_of_srun || !strcmp(vertex->waiter->program, "resource_tracker");
}

static void link_children(struct span span, struct vertex *vertex)
{
	const struct waiter *parent = vertex->waiter;

	for_each_in (span, at) {
		if (at->waiter->ppid != parent->pid || only_cleans_up(at))
			continue;
		if (at->waiter->pid == parent->other_pid) {
			vertex->others = 1;
			vertex->next = at;
			return;
		}
		add_other(vertex, at);
	}
}

bool has_end(const struct waiter *waiter, __u64 end)
{
	for (size_t i = 0; i < waiter->end_count; i++)
		if ((waiter->ends[i] & ~BOTH_ENDS) == (end & ~BOTH_ENDS) &&
		    waiter->ends[i] & end & BOTH_ENDS)
			return true;
	return false;
}

static void link_ends(struct span span, struct vertex *vertex)
{
	for_each_in (span, at) {
		vertex->may_have_more |= at->waiter->has_more_ends;
		if (at != vertex && has_end(at->waiter, vertex->waiter->end))
			add_other(vertex, at);
	}
}

static void link_lock(struct span span, struct vertex *vertex)
{
	struct vertex *holder = find_pid(span, vertex->waiter->other_pid);

	/* If the one that took it has gone, the oldest of those that inherited it stands for all.
	 */
	for_each_in (span, at)
		if (!holder && at != vertex && has_end(at->waiter, vertex->waiter->end))
			holder = at;
	if (holder)
		add_other(vertex, holder);
}

static struct span span_from(const struct wait_graph *graph, struct vertex *first)
{
	struct span span = {first, first};

	while (span.end < graph->vertices + graph->count && span.end->node == first->node)
		span.end++;
	return span;
}

/* The one that waits on the same connection; else the one that listened or connected there. */
static struct vertex *find_peer(struct span span, const struct vertex *vertex)
{
	const struct job_analysis *node = span.first->node;
	const struct waiter *waiter = vertex->waiter;
	const struct event *listen = find_listener(node->ports, waiter->remote.port);
	const struct port_user *user =
		node->ports->port_users ? &node->ports->port_users[waiter->remote.port] : NULL;

	for_each_in (span, at)
		if (at->waiter->local.port == waiter->remote.port &&
		    at->waiter->remote.port == waiter->local.port)
			return at;
	if (listen && listen->of.job == node->key.job)
		return find_pid(span, listen->process.pid);
	return user && user->job == node->key.job ? find_pid(span, user->pid) : NULL;
}

static void link_peer(struct wait_graph *graph, struct span own, struct vertex *vertex)
{
	const struct endpoint *remote = &vertex->waiter->remote;
	struct vertex *peer = NULL;

	if (is_own_address(vertex->node, 0, remote)) {
		peer = find_peer(own, vertex);
	} else {
		for (struct span span = span_from(graph, graph->vertices);
		     !peer && span.first < span.end; span = span_from(graph, span.end))
			if (find_interface(span.first->node->key.facts, 0, remote))
				peer = find_peer(span, vertex);
	}
	if (peer && peer != vertex)
		add_other(vertex, peer);
}

static bool is_ancestor(struct span span, const struct vertex *ancestor, const struct vertex *at)
{
	for (int i = 0; at->has_parent && i < MAX_STEPS; i++) {
		at = span.first + at->parent_index;
		if (at == ancestor)
			return true;
	}
	return false;
}

static bool is_in_cycle(const struct vertex *vertex)
{
	const struct vertex *at = vertex->next;

	for (int i = 0; at && at != vertex && i < MAX_STEPS; i++)
		at = at->next;
	return at == vertex;
}

/*
 * A program that leaves its child's output unread may be waiting for the child to end, by any
 * means. A shell only keeps the pipe open for a command, as with <(...).
 */
static bool feeds_stuck_reader(struct span span, const struct vertex *writer)
{
	bool has_reader = false;

	if (writer->waiter->kind != WAIT_PIPE_WRITE || is_in_cycle(writer))
		return false;
	for_each_in (span, at) {
		if (at == writer || !has_end(at->waiter, writer->waiter->end))
			continue;
		if (!is_ancestor(span, at, writer))
			has_reader = true;
		else if (at->waiter->role != ROLE_SHELL)
			return false;
	}
	return has_reader;
}

void graph_link(struct wait_graph *graph)
{
	size_t peer_searches = 0;

	if (!graph->count)
		return;
	for (struct span span = span_from(graph, graph->vertices); span.first < span.end;
	     span = span_from(graph, span.end)) {
		for_each_in (span, vertex) {
			enum wait_kind kind = true_kind(vertex);

			if (vertex->waiter->pace == PACE_SPINS)
				continue;
			if (kind == WAIT_CHILD)
				link_children(span, vertex);
			else if (kind == WAIT_LOCK)
				link_lock(span, vertex);
			else if (vertex->waiter->end)
				link_ends(span, vertex);
			else if (vertex->waiter->remote.known &&
				 peer_searches++ < MAX_PEER_SEARCHES)
				link_peer(graph, span, vertex);
		}
		for_each_in (span, vertex)
			vertex->feeds_stuck_reader = feeds_stuck_reader(span, vertex);
	}
}
