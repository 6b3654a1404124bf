/* SPDX-License-Identifier: GPL-2.0-only */
/* Each node's addresses, and who has used its ports, across its jobs and recordings. */
#pragma once

#include "findings/analysis.h"

struct node_ports {
	char name[NODE_NAME_SIZE];
	const struct node_facts *facts;
	struct port *listeners;
	struct port_user {
		__u32 pid;
		__u32 job;
	} * port_users; /* who last connected from each port; NULL until one has */
	UT_hash_handle hh;
};

struct node_ports *ports_of(struct analysis *analysis, const struct node_facts *facts);
void note_ports(struct node_ports *node, const struct event *event);
/* The last listen on that port by any watched job, or NULL. */
const struct event *find_listener(const struct node_ports *node, __u16 number);
bool is_loopback(const struct endpoint *address);
bool is_own_address(const struct job_analysis *job, __u32 network, const struct endpoint *address);
void ports_free(struct analysis *analysis);
