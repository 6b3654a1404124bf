// SPDX-License-Identifier: GPL-2.0-only
#include "findings/ports.h"

#include "record/values.h"

#include <netinet/in.h>

struct port {
	__u16 number;
	struct kept_event listen;
	UT_hash_handle hh;
};

struct node_ports *ports_of(struct analysis *analysis, const struct node_facts *facts)
{
	struct node_ports *node;

	HASH_FIND_STR(analysis->ports, facts->start.node, node);
	if (!node) {
		node = allocate(sizeof(*node));
		memcpy(node->name, facts->start.node, sizeof(node->name));
		HASH_ADD_STR(analysis->ports, name, node);
	}
	node->facts = facts;
	return node;
}

void note_ports(struct node_ports *node, const struct event *event)
{
	__u16 number = event->local.port;
	struct port *port;

	if (event->type == EVENT_CONNECT) {
		if (!node->port_users)
			node->port_users = allocate((UINT16_MAX + 1) * sizeof(*node->port_users));
		node->port_users[number] = (struct port_user){event->process.pid, event->of.job};
		return;
	}
	TABLE_FIND(node->listeners, number, port);
	if (!port) {
		port = allocate(sizeof(*port));
		port->number = number;
		TABLE_ADD(node->listeners, number, port);
	}
	keep_event(&port->listen, event);
}

const struct event *find_listener(const struct node_ports *node, __u16 number)
{
	struct port *port;

	TABLE_FIND(node->listeners, number, port);
	return port ? &port->listen.event : NULL;
}

bool is_loopback(const struct endpoint *address)
{
	const __u8 *ipv4 = endpoint_ipv4(address);

	return ipv4 ? ipv4[0] == IN_LOOPBACKNET
		    : !memcmp(address->address, &in6addr_loopback, sizeof(address->address));
}

bool is_own_address(const struct job_analysis *job, __u32 network, const struct endpoint *address)
{
	return is_loopback(address) || find_interface(job->key.facts, network, address);
}

void ports_free(struct analysis *analysis)
{
	while (analysis->ports) {
		struct node_ports *node = analysis->ports;

		while (node->listeners) {
			struct port *port = node->listeners;

			TABLE_DELETE(node->listeners, port);
			kept_event_free(&port->listen);
			free(port);
		}
		TABLE_DELETE(analysis->ports, node);
		free(node->port_users);
		free(node);
	}
}
