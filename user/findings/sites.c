// SPDX-License-Identifier: GPL-2.0-only
/* Each node's addresses, and who has used its ports. */
#include "findings/inquiry.h"

#include "record/values.h"

#include <netinet/in.h>

struct site *site_of(struct analysis *analysis, const struct node_facts *facts)
{
	struct site *site;

	HASH_FIND_STR(analysis->sites, facts->start.node, site);
	if (!site) {
		site = allocate(sizeof(*site));
		memcpy(site->name, facts->start.node, sizeof(site->name));
		HASH_ADD_STR(analysis->sites, name, site);
	}
	site->facts = facts;
	return site;
}

void note_ports(struct site *site, const struct event *event)
{
	__u16 number = event->local.port;
	struct port *port;

	if (event->type == EVENT_CONNECT) {
		if (!site->port_users)
			site->port_users = allocate((UINT16_MAX + 1) * sizeof(*site->port_users));
		site->port_users[number] = (struct port_user){event->process.pid, event->of.job};
		return;
	}
	TABLE_FIND(site->listeners, number, port);
	if (!port) {
		port = allocate(sizeof(*port));
		port->number = number;
		TABLE_ADD(site->listeners, number, port);
	}
	keep_event(&port->listen, event);
}

const struct event *find_listener(const struct site *site, __u16 number)
{
	struct port *port;

	TABLE_FIND(site->listeners, number, port);
	return port ? &port->listen.event : NULL;
}

bool is_loopback(const struct endpoint *address)
{
	const __u8 *ipv4 = endpoint_ipv4(address);

	return ipv4 ? ipv4[0] == IN_LOOPBACKNET
		    : !memcmp(address->address, &in6addr_loopback, sizeof(address->address));
}

bool is_own_address(const struct inquiry *inquiry, __u32 network, const struct endpoint *address)
{
	return is_loopback(address) || find_interface(inquiry->key.facts, network, address);
}

void sites_free(struct analysis *analysis)
{
	while (analysis->sites) {
		struct site *site = analysis->sites;

		while (site->listeners) {
			struct port *port = site->listeners;

			TABLE_DELETE(site->listeners, port);
			kept_event_free(&port->listen);
			free(port);
		}
		TABLE_DELETE(analysis->sites, site);
		free(site->port_users);
		free(site);
	}
}
