// SPDX-License-Identifier: GPL-2.0-only
#include "findings/routes.h"

#include "record/values.h"

#include <errno.h>

#define MAX_ROUTES 4096
#define MOST_NAMED 3

const struct route *find_route(struct route *routes, const struct endpoint *remote)
{
	struct route *route;

	TABLE_FIND(routes, remote->address, route);
	return route;
}

void note_route(struct route **routes, const struct event *connect, enum result result)
{
	struct route *route = (struct route *)find_route(*routes, &connect->remote);
	__u16 port = connect->remote.port;
	struct attempts *attempts;

	if (!route) {
		if (HASH_COUNT(*routes) >= MAX_ROUTES)
			return;
		route = allocate(sizeof(*route));
		memcpy(route->address, connect->remote.address, sizeof(route->address));
		TABLE_ADD(*routes, address, route);
	}
	if (!*route->interface)
		strncpy(route->interface, connect->detail, INTERFACE_SIZE - 1);
	attempts = &route->attempts[result];
	if (!attempts->count++ || port < attempts->lowest_port)
		attempts->lowest_port = port;
	if (port > attempts->highest_port)
		attempts->highest_port = port;
	if (result == WORKED && attempts->count == 1)
		keep_event(&route->success, connect);
}

void routes_free(struct route *routes)
{
	while (routes) {
		struct route *route = routes;

		TABLE_DELETE(routes, route);
		kept_event_free(&route->success);
		free(route);
	}
}

bool is_bridge(const char *interface)
{
	static const char *const prefixes[] = {"docker", "virbr", "br-",  "cni",
					       "podman", "lxcbr", "lxdbr"};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (after_prefix(interface, prefixes[i]))
			return true;
	return false;
}

void add_what_worked(struct finding *finding, struct route *routes, const struct event *failed)
{
	const struct route *same_host = find_route(routes, &failed->remote), *best = NULL;
	__u64 hosts = 0;

	if (same_host && same_host->attempts[WORKED].count && !is_loopback(&failed->remote)) {
		add_sentence(&finding->message, "the same address did accept port %u.",
			     same_host->success.event.remote.port);
		add_evidence(finding, &same_host->success.event);
		return;
	}
	for (const struct route *route = routes; route; route = route->hh.next) {
		if (!route->attempts[WORKED].count || !strcmp(route->interface, "lo"))
			continue;
		hosts++;
		if (!best || route->attempts[WORKED].count > best->attempts[WORKED].count)
			best = route;
	}
	if (!best)
		return;
	add_sentence(&finding->message, "%s to %s through %s did work%s.",
		     counted(best->attempts[WORKED].count, "connection"),
		     host_word(&best->success.event.remote), name_word(best->interface),
		     hosts > 1 ? phrase(", as did those to %s", counted(hosts - 1, "other host"))
			       : "");
	add_evidence(finding, &best->success.event);
}

static bool leads_to_other_nodes(const struct record_interface *interface)
{
	const __u8 *bytes = interface->address.address;
	bool link_local = bytes[0] == 0xfe && (bytes[1] & 0xc0) == 0x80;

	return !link_local && !is_loopback(&interface->address) && !is_bridge(interface->name);
}

static const char *address_word(const struct record_interface *interface)
{
	return *interface->host ? phrase("%s (%s)", host_word(&interface->address),
					 name_word(interface->host))
				: host_word(&interface->address);
}

const char *interface_of(const struct job_analysis *job, struct route *routes,
			 const struct failed_call *call)
{
	const struct event *failed = &call->last.event;
	const struct route *route = find_route(routes, &failed->remote);
	const struct node_facts *facts = job->key.facts;

	if (*failed->detail || failed->type == EVENT_CONNECT)
		return failed->detail;
	if (route && *route->interface)
		return route->interface;
	for (size_t i = 0; i < facts->interface_count; i++)
		if (facts->interfaces[i].network == failed->network &&
		    is_on_network(&facts->interfaces[i], &failed->remote))
			return facts->interfaces[i].name;
	return "";
}

static bool was_tried(struct route *routes, const char *interface)
{
	for (const struct route *route = routes; route; route = route->hh.next)
		if (!strcmp(route->interface, interface))
			return true;
	return false;
}

/* Of an interface's addresses, the first. */
static bool stands_for_interface(const struct node_facts *facts, const struct record_interface *one)
{
	for (const struct record_interface *earlier = facts->interfaces; earlier < one; earlier++)
		if (earlier->network == one->network && !strcmp(earlier->name, one->name) &&
		    leads_to_other_nodes(earlier))
			return false;
	return leads_to_other_nodes(one);
}

void add_what_is_untried(struct finding *finding, const struct job_analysis *job,
			 struct route *routes, const struct failed_call *call)
{
	const struct event *failed = &call->last.event;
	const struct node_facts *facts = job->key.facts;
	struct text list = {0};
	size_t count = 0;

	for (size_t i = 0; i < facts->interface_count; i++) {
		const struct record_interface *interface = &facts->interfaces[i];

		if (interface->network != failed->network ||
		    !stands_for_interface(facts, interface) || was_tried(routes, interface->name) ||
		    !strcmp(interface->name, interface_of(job, routes, call)))
			continue;
		if (count++ < MOST_NAMED)
			text_add_format(&list, "%s%s at %s", list.length ? ", " : "",
					name_word(interface->name), address_word(interface));
	}
	if (count)
		add_sentence(&finding->message, "this node's other networks are untried: %s%s.",
			     text_string(&list),
			     count > MOST_NAMED ? phrase(" and %zu more", count - MOST_NAMED) : "");
	text_free(&list);
}

bool is_on_network(const struct record_interface *interface, const struct endpoint *address)
{
	const struct endpoint *own = &interface->address;
	__u32 bits = own->port + (endpoint_ipv4(own) ? 96 : 0);

	for (__u32 bit = 0; bit < min_u64(bits, 128); bit++)
		if ((own->address[bit / 8] ^ address->address[bit / 8]) & 0x80 >> bit % 8)
			return false;
	return true;
}

static void add_common_networks(struct finding *finding, const struct node_facts *here,
				const struct node_facts *there, const struct event *failed)
{
	size_t count = 0;

	for (size_t i = 0; i < there->interface_count && count < MOST_NAMED; i++) {
		const struct record_interface *far = &there->interfaces[i];

		if (!stands_for_interface(there, far) ||
		    same_address(&far->address, &failed->remote))
			continue;
		for (size_t j = 0; j < here->interface_count; j++) {
			if (!is_on_network(&here->interfaces[j], &far->address))
				continue;
			add_sentence(&finding->message, "both also have %s, where %s is %s.",
				     name_word(here->interfaces[j].name),
				     name_word(there->start.node), address_word(far));
			count++;
			break;
		}
	}
}

const struct event *find_loopback_listener(const struct job_analysis *job,
					   const struct event *failed)
{
	for (const struct node_ports *node = job->analysis->ports; node; node = node->hh.next) {
		const struct event *listen = find_listener(node, failed->remote.port);

		if (node != job->ports && listen && listen->of.job == job->key.job &&
		    is_loopback(&listen->local) &&
		    (is_loopback(&failed->remote) ||
		     find_interface(node->facts, 0, &failed->remote)))
			return listen;
	}
	return NULL;
}

bool add_far_end(struct finding *finding, const struct job_analysis *job,
		 const struct failed_call *call)
{
	const struct event *failed = &call->last.event, *listen;
	const struct node_ports *node = job->analysis->ports;

	if (is_own_address(job, failed->network, &failed->remote))
		return false;
	while (node && (node == job->ports || !find_interface(node->facts, 0, &failed->remote)))
		node = node->hh.next;
	if (!node)
		return false;
	listen = find_listener(node, failed->remote.port);
	if (listen) {
		add_sentence(&finding->message, "that is %s, where %s listened on %s%s.",
			     name_word(node->name), who(listen), endpoint_word(&listen->local),
			     is_clearly_before(failed, listen) ? ", but only later" : "");
		add_evidence(finding, listen);
	} else {
		add_sentence(&finding->message,
			     "that is %s, where the job never listened on port %u.",
			     name_word(node->name), failed->remote.port);
	}
	if (failed->error != ECONNREFUSED)
		add_common_networks(finding, job->key.facts, node->facts, failed);
	return true;
}
