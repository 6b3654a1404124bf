// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/router.h"

#include "record/types.h"

static void put_as_outsiders(struct recorder *recorder, const union record *record)
{
	static union record copy;

	memcpy(&copy, record, record->header.size);
	copy.header.watched = false;
	recorder_put(recorder, &copy);
}

static void tell_others(struct recorders *all, const union record *record,
			const struct recorder *own)
{
	struct segment_user *at = first_user(&all->users, record->segment.segment.id), *next;

	/* A recorder may stop using it as it takes the record. */
	for (; at; at = next) {
		next = at->next;
		if (at->recorder != own)
			put_as_outsiders(at->recorder, record);
	}
}

static void tell_all(struct recorders *all, const union record *record)
{
	for (struct recorder *recorder = all->live; recorder; recorder = recorder->hh.next)
		recorder_put(recorder, record);
}

static void route_interface(struct recorders *all, const union record *record, struct recorder *own)
{
	const struct record_interface *interface = &record->interface;
	const struct record_interface *known =
		find_interface(&all->facts, interface->network, &interface->address);

	if (interface->network != all->network && own) {
		recorder_put(own, record);
	} else if (interface->network == all->network &&
		   (!known || strcmp(known->name, interface->name) != 0)) {
		union record anonymous = {.interface = *interface};

		anonymous.header = make_header(RECORD_INTERFACE, sizeof(*interface),
					       record->header.time, NO_JOB);
		node_facts_take(&all->facts, &anonymous);
		tell_all(all, &anonymous);
	}
}

void route_record(void *context, const union record *record)
{
	const struct record_header *header = &record->header;
	struct recorders *all = context;
	struct recorder *own = find_recorder(all, header->job);

	switch (header->type) {
	case RECORD_WATCH_START:
		return node_facts_take(&all->facts, record);
	case RECORD_INTERFACE:
		return route_interface(all, record, own);
	case RECORD_JOB_START:
		return recorder_put(recorder_new(all, header->job), record);
	case RECORD_OPEN:
		return own ? recorder_note_open(own, &record->open) : (void)0;
	case RECORD_LOST:
		if (header->job == NO_JOB)
			return tell_all(all, record);
		break;
	case RECORD_SEGMENT:
		if (own && header->watched)
			add_user(&all->users, record->path.segment.id, own, &own->uses);
		break;
	default:
		break;
	}
	if (record_is(record, TYPE_ANSWER)) {
		own = find_recorder(all, all->engine->stream.asker);
		return own ? put_as_outsiders(own, record) : (void)0;
	}
	if (record_is(record, TYPE_CHANGES_SEGMENT)) {
		own = header->watched ? own : NULL;
		tell_others(all, record, own);
		/* Only an unlink means anything to a job that does not know the segment. */
		if (header->type != RECORD_UNLINK &&
		    !find_user(&all->users, record->segment.segment.id, own))
			return;
	}
	if (own)
		recorder_put(own, record);
}
