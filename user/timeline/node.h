/* SPDX-License-Identifier: GPL-2.0-only */
/* What is known of a node, apart from its jobs' doings. */
#pragma once

#include "slurm/job_id.h"

/* Of each list. Past it, the oldest gives way. */
#define MAX_NODE_FACTS 1024

struct node_facts {
	struct record_watch_start start;
	const __u64 *time; /* the timeline's */
	bool is_thinned;   /* just now the recording has failures only, without what lay between */
	struct record_interface *interfaces;
	size_t interface_count;
	struct record_filesystem *filesystems;
	size_t filesystem_count;
	struct record_occupant *occupants;
	size_t occupant_count;
	struct record_port_holder *port_holders;
	size_t port_holder_count;
	struct record_symbol *symbols;
	size_t symbol_count;
	struct job_alias {
		__u32 raw_id;
		struct job_id id;
	} * aliases; /* of arrays' tasks and of components */
	size_t alias_count;
};

void node_facts_take(struct node_facts *facts, const union record *record);
void node_facts_free(struct node_facts *facts);

/* As its user knows it, if Slurm has told that; else the raw id. */
struct job_id known_job_id(const struct node_facts *facts, __u32 raw_id);

/* NULL if there is none. */
const struct record_filesystem *find_filesystem(const struct node_facts *facts, __u32 device);
const struct record_symbol *find_symbol_of(const struct node_facts *facts, __u32 job,
					   const struct code_location *code);
/* A network of 0 is any. */
const struct record_interface *find_interface(const struct node_facts *facts, __u32 network,
					      const struct endpoint *address);
