/* SPDX-License-Identifier: GPL-2.0-only */
/* Who waits for whom, on all of a job's nodes. */
#pragma once

#include "findings/progress.h"

struct vertex {
	const struct waiter *waiter;
	const struct job_analysis *node;
	struct vertex *next; /* the one process that it waits for, if there is just one */
	size_t others;	     /* how many could end its wait */
	bool may_have_more;  /* than that */
	bool has_parent;     /* among these */
	size_t parent_index; /* among its node's vertices */
	bool has_children;
	bool is_copy_of_srun;
	bool feeds_stuck_reader; /* so its full pipe is a result of the hang, not the reason */
};

struct wait_graph {
	struct vertex *vertices; /* node by node, the oldest process first */
	size_t count;
	bool has_several_nodes;
};

#define for_each_vertex(graph, at)                                                                 \
	for (struct vertex *at = (graph)->vertices; at && at < (graph)->vertices + (graph)->count; \
	     at++)

/* Start from {0}, add each node's stall, and then link. */
void graph_add(struct wait_graph *graph, const struct job_analysis *node,
	       const struct stall *stall);
void graph_link(struct wait_graph *graph);
void graph_free(struct wait_graph *graph);

/* Whether it has that end of a pipe, socket or lock open. */
bool has_end(const struct waiter *waiter, __u64 end);

/* A launcher polls many things, but in truth waits for what it has started. */
enum wait_kind true_kind(const struct vertex *vertex);

/* Whether it is an srun that Slurm has given no step yet. */
bool awaits_step(const struct vertex *vertex);

/* Whether its wait is worth telling for itself, as that of a shell for its child is not. */
bool is_telling(const struct vertex *vertex);

/* wait_words.c */

/* "solve.py (rank 1, pid 812) on node2" */
const char *vertex_word(const struct wait_graph *graph, const struct vertex *vertex);
/* "waits for its child X". If there is a `next`, it ends with that one's name. */
const char *wait_phrase(const struct wait_graph *graph, const struct vertex *vertex);
/* "waits for a lock: /a/b", from one look at one process. NULL if it is working. */
const char *activity_phrase(const struct record_activity *activity);
/* One word, for a column. */
const char *wait_name(const struct vertex *vertex);
/* The higher, the likelier it is to be why the job is stuck. */
int wait_importance(const struct vertex *vertex);
#define IMPORTANCE_OF_SPINNING 8 /* a graver wait is stuck whatever a GPU does */
bool waits_for_gpu(const struct vertex *vertex);
void add_wait_advice(struct text *advice, const struct vertex *vertex);

/* wait_chains.c */

struct chains {
	struct text lines;	      /* each ends with a newline */
	const struct vertex *gravest; /* NULL if there is no line */
	bool is_deadlock;
};

struct chains describe_chains(const struct wait_graph *graph, size_t most_lines);
