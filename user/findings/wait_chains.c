// SPDX-License-Identifier: GPL-2.0-only
/* A line for each chain of waits. Chains that differ only in their processes share a line. */
#include "findings/wait_graph.h"

#include "base/hostlist.h"

#define LONGEST_CHAIN 5

struct chain {
	const struct vertex *links[LONGEST_CHAIN];
	size_t length;
	const struct vertex *gravest;
	bool is_cycle;
	struct text shape;
	size_t likes;
	const char **nodes; /* of those */
	size_t node_count;
	UT_hash_handle hh;
};

struct chainer {
	const struct wait_graph *graph;
	bool *is_told;
	struct chain *chains;
};

static bool *told(const struct chainer *chainer, const struct vertex *vertex)
{
	return &chainer->is_told[vertex - chainer->graph->vertices];
}

static void follow(struct chainer *chainer, struct chain *chain, const struct vertex *vertex)
{
	chain->gravest = vertex;
	for (; vertex && !*told(chainer, vertex) && chain->length < LONGEST_CHAIN;
	     vertex = vertex->next) {
		const struct waiter *waiter = vertex->waiter;

		*told(chainer, vertex) = true;
		chain->links[chain->length++] = vertex;
		if (wait_importance(vertex) > wait_importance(chain->gravest))
			chain->gravest = vertex;
		text_add_format(&chain->shape, "%s/%s/%s/", waiter->program, wait_name(vertex),
				waiter->kind == WAIT_FILESYSTEM ? waiter->mount : waiter->path);
	}
	for (size_t i = 0; i < chain->length; i++)
		chain->is_cycle |= chain->links[i] == vertex;
}

static void chain_free(struct chain *chain)
{
	text_free(&chain->shape);
	free(chain->nodes);
	free(chain);
}

static void add_chain(struct chainer *chainer, const struct vertex *head)
{
	const char *node = head->node->key.facts->start.node;
	struct chain *chain, *like;

	if (*told(chainer, head))
		return;
	chain = allocate(sizeof(*chain));
	follow(chainer, chain, head);
	HASH_FIND(hh, chainer->chains, text_string(&chain->shape), chain->shape.length, like);
	if (!like) {
		HASH_ADD_KEYPTR(hh, chainer->chains, chain->shape.bytes, chain->shape.length,
				chain);
		return;
	}
	like->likes++;
	if (!like->node_count || like->nodes[like->node_count - 1] != node)
		*APPEND(like->nodes, like->node_count) = node;
	chain_free(chain);
}

/* A chain starts at a process that no other one waits for, unless it is a cycle. */
static void find_chains(struct chainer *chainer)
{
	const struct wait_graph *graph = chainer->graph;
	bool *is_awaited = allocate(graph->count + 1);

	for_each_vertex (graph, vertex) {
		const struct vertex *next = is_telling(vertex) ? vertex->next : NULL;

		for (int i = 0; next && i < LONGEST_CHAIN; i++, next = next->next)
			is_awaited[next - graph->vertices] = true;
	}
	for_each_vertex (graph, vertex)
		if (is_telling(vertex) && !is_awaited[vertex - graph->vertices])
			add_chain(chainer, vertex);
	for_each_vertex (graph, vertex)
		if (is_telling(vertex))
			add_chain(chainer, vertex);
	free(is_awaited);
	if (chainer->chains)
		return;
	/* There are only shells, launchers and helpers. */
	for_each_vertex (graph, vertex)
		if (!vertex->has_parent)
			add_chain(chainer, vertex);
	for_each_vertex (graph, vertex)
		if (!vertex->has_children && vertex->waiter->role != ROLE_LAUNCHER)
			add_chain(chainer, vertex);
}

static void add_line(struct text *lines, const struct wait_graph *graph, struct chain *chain)
{
	struct text line = {0}, nodes = {0};

	add_sentence(&line, "%s", vertex_word(graph, chain->links[0]));
	for (size_t i = 0; i < chain->length; i++)
		text_add_format(&line, "%s %s", i ? ", which" : "",
				wait_phrase(graph, chain->links[i]));
	text_add_char(&line, '.');
	if (chain->likes && graph->has_several_nodes)
		text_add_hosts(&nodes, chain->nodes, chain->node_count);
	if (chain->likes)
		add_sentence(&line, "So %s %s other %s process%s%s%s.",
			     chain->likes > 1 ? "do" : "does", count_word(chain->likes),
			     name_word(chain->links[0]->waiter->program),
			     chain->likes > 1 ? "es" : "", nodes.length ? ", on " : "",
			     name_word(text_string(&nodes)));
	text_add_format(lines, "%s\n", text_string(&line));
	text_free(&line);
	text_free(&nodes);
}

static struct chain *least_important(struct chain *chains)
{
	struct chain *least = chains;

	for (struct chain *chain = chains; chain; chain = chain->hh.next)
		if (wait_importance(chain->gravest) <= wait_importance(least->gravest))
			least = chain;
	return least;
}

struct chains describe_chains(const struct wait_graph *graph, size_t most_lines)
{
	struct chainer chainer = {graph, allocate(graph->count + 1), NULL};
	struct chains chains = {0};
	size_t left_out = 0;

	find_chains(&chainer);
	while (chainer.chains) {
		bool has_room = HASH_COUNT(chainer.chains) <= most_lines;
		struct chain *chain = has_room ? chainer.chains : least_important(chainer.chains);

		if (has_room)
			add_line(&chains.lines, graph, chain);
		else
			left_out += chain->length * (chain->likes + 1);
		if (has_room && (!chains.gravest || wait_importance(chain->gravest) >
							    wait_importance(chains.gravest))) {
			chains.gravest = chain->gravest;
			chains.is_deadlock = chain->is_cycle;
		}
		TABLE_DELETE(chainer.chains, chain);
		chain_free(chain);
	}
	if (left_out && most_lines > 1)
		text_add_format(&chains.lines, "%s %s for other things.\n",
				counted(left_out, "more process/es"),
				left_out > 1 ? "wait" : "waits");
	free(chainer.is_told);
	return chains;
}
