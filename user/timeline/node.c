// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/node.h"

#include "record/values.h"

#include <stdlib.h>
#include <string.h>

#define ADD_FACT(list, count, fact)                                                                \
	do {                                                                                       \
		if ((list) && (count) == MAX_NODE_FACTS)                                           \
			memmove(list, (list) + 1, --(count) * sizeof(*(list)));                    \
		*APPEND(list, count) = fact;                                                       \
	} while (0)

const struct record_filesystem *find_filesystem(const struct node_facts *facts, __u32 device)
{
	for (size_t i = 0; i < facts->filesystem_count; i++)
		if (facts->filesystems[i].device == device)
			return &facts->filesystems[i];
	return NULL;
}

const struct record_interface *find_interface(const struct node_facts *facts, __u32 network,
					      const struct endpoint *address)
{
	for (size_t i = 0; i < facts->interface_count; i++)
		if ((!network || facts->interfaces[i].network == network) &&
		    same_address(&facts->interfaces[i].address, address))
			return &facts->interfaces[i];
	return NULL;
}

const struct record_symbol *find_symbol_of(const struct node_facts *facts, __u32 job,
					   const struct code_location *code)
{
	for (size_t i = 0; i < facts->symbol_count; i++)
		if (facts->symbols[i].header.job == job && facts->symbols[i].inode == code->inode &&
		    facts->symbols[i].offset == code->offset)
			return &facts->symbols[i];
	return NULL;
}

struct job_id known_job_id(const struct node_facts *facts, __u32 raw_id)
{
	for (size_t i = facts->alias_count; i-- > 0;)
		if (facts->aliases[i].raw_id == raw_id)
			return facts->aliases[i].id;
	return job_id_of(raw_id, NULL);
}

static void take_alias(struct node_facts *facts, const struct record_allocation *record)
{
	struct job_alias alias = {record->header.job,
				  job_id_of(record->header.job, &record->request)};
	struct job_id known = known_job_id(facts, alias.raw_id);

	if (!job_id_equal(&known, &alias.id))
		ADD_FACT(facts->aliases, facts->alias_count, alias);
}

static void take_interface(struct node_facts *facts, struct record_interface interface)
{
	const struct record_interface *known =
		find_interface(facts, interface.network, &interface.address);

	interface.name[INTERFACE_SIZE - 1] = '\0';
	if (known)
		facts->interfaces[known - facts->interfaces] = interface;
	else
		ADD_FACT(facts->interfaces, facts->interface_count, interface);
}

static void take_filesystem(struct node_facts *facts, const struct record_filesystem *record)
{
	if (facts->filesystem_count && facts->filesystems[0].header.time != record->header.time)
		facts->filesystem_count = 0;
	ADD_FACT(facts->filesystems, facts->filesystem_count, *record);
}

void node_facts_take(struct node_facts *facts, const union record *record)
{
	switch (record->header.type) {
	case RECORD_WATCH_START:
		facts->start = record->watch_start;
		break;
	case RECORD_INTERFACE:
		take_interface(facts, record->interface);
		break;
	case RECORD_FILESYSTEM:
		take_filesystem(facts, &record->filesystem);
		break;
	case RECORD_OCCUPANT:
		ADD_FACT(facts->occupants, facts->occupant_count, record->occupant);
		break;
	case RECORD_PORT_HOLDER:
		ADD_FACT(facts->port_holders, facts->port_holder_count, record->port_holder);
		break;
	case RECORD_ALLOCATION:
		take_alias(facts, &record->allocation);
		break;
	case RECORD_SYMBOL:
		ADD_FACT(facts->symbols, facts->symbol_count, record->symbol);
		break;
	default:
		break;
	}
}

void node_facts_free(struct node_facts *facts)
{
	free(facts->interfaces);
	free(facts->filesystems);
	free(facts->occupants);
	free(facts->port_holders);
	free(facts->symbols);
	free(facts->aliases);
}
