// SPDX-License-Identifier: GPL-2.0-only
/* Takes each record to its own job's recorder, and to any other whose job uses its segment. */
#include "daemon/daemon.h"

#include "record/types.h"

/* One job's, in one segment. */
struct stake {
	struct recorder *recorder;
	struct followed *segment;
	struct stake *next; /* in the segment */
	struct stake *job_prev, *job_next;
};

struct followed {
	__u64 id;
	struct stake *stakes;
	UT_hash_handle hh;
};

static struct followed *find_followed(const struct daemon *daemon, __u64 id)
{
	struct followed *segment;

	TABLE_FIND(daemon->followed, id, segment);
	return segment;
}

static struct stake *find_stake(const struct followed *segment, const struct recorder *recorder)
{
	struct stake *stake = segment ? segment->stakes : NULL;

	while (stake && stake->recorder != recorder)
		stake = stake->next;
	return stake;
}

void note_stake(struct recorder *recorder, __u64 id)
{
	struct followed *segment = find_followed(recorder->daemon, id);
	struct stake *stake;

	if (find_stake(segment, recorder))
		return;
	if (!segment) {
		segment = allocate(sizeof(*segment));
		segment->id = id;
		TABLE_ADD(recorder->daemon->followed, id, segment);
	}
	stake = allocate(sizeof(*stake));
	stake->recorder = recorder;
	stake->segment = segment;
	LL_PREPEND(segment->stakes, stake);
	DL_APPEND2(recorder->stakes, stake, job_prev, job_next);
}

static void remove_stake(struct stake *stake, bool still_exists)
{
	struct daemon *daemon = stake->recorder->daemon;
	struct followed *segment = stake->segment;

	LL_DELETE(segment->stakes, stake);
	DL_DELETE2(stake->recorder->stakes, stake, job_prev, job_next);
	free(stake);
	if (segment->stakes)
		return;
	/* Or what jobs leave would fill the kernel's table in time. */
	if (still_exists)
		probes_forget_segment(daemon->stream.probes, segment->id);
	TABLE_DELETE(daemon->followed, segment);
	free(segment);
}

void drop_stake(struct recorder *recorder, __u64 id, bool still_exists)
{
	struct stake *stake = find_stake(find_followed(recorder->daemon, id), recorder);

	if (stake)
		remove_stake(stake, still_exists);
}

void drop_all_stakes(struct recorder *recorder)
{
	struct stake *stake, *next;

	DL_FOREACH_SAFE2 (recorder->stakes, stake, next, job_next)
		remove_stake(stake, true);
}

static void put_as_outsiders(struct recorder *recorder, const union record *record)
{
	static union record copy;

	memcpy(&copy, record, record->header.size);
	copy.header.watched = false;
	recorder_put(recorder, &copy);
}

static void tell_others(struct daemon *daemon, const union record *record,
			const struct recorder *own)
{
	const struct followed *segment = find_followed(daemon, record->segment.segment.id);

	/* A recorder may drop its stake as it takes the record, and the last takes the segment
	 * too. */
	for (struct stake *at = segment ? segment->stakes : NULL, *next; at; at = next) {
		next = at->next;
		if (at->recorder != own)
			put_as_outsiders(at->recorder, record);
	}
}

static void tell_all(struct daemon *daemon, const union record *record)
{
	for (struct recorder *recorder = daemon->recorders; recorder; recorder = recorder->hh.next)
		recorder_put(recorder, record);
}

static void route_interface(struct daemon *daemon, const union record *record, struct recorder *own)
{
	const struct record_interface *interface = &record->interface;
	const struct record_interface *known =
		find_interface(&daemon->facts, interface->network, &interface->address);

	if (interface->network != daemon->network && own) {
		recorder_put(own, record);
	} else if (interface->network == daemon->network &&
		   (!known || strcmp(known->name, interface->name) != 0)) {
		union record anonymous = {.interface = *interface};

		anonymous.header = make_header(RECORD_INTERFACE, sizeof(*interface),
					       record->header.time, NO_JOB);
		node_facts_take(&daemon->facts, &anonymous);
		tell_all(daemon, &anonymous);
	}
}

void route_record(void *context, const union record *record)
{
	const struct record_header *header = &record->header;
	struct daemon *daemon = context;
	struct recorder *own = find_recorder(daemon, header->job);

	switch (header->type) {
	case RECORD_WATCH_START:
		return node_facts_take(&daemon->facts, record);
	case RECORD_INTERFACE:
		return route_interface(daemon, record, own);
	case RECORD_JOB_START:
		if (own)
			recorder_close(own, true);
		return recorder_put(recorder_new(daemon, header->job), record);
	case RECORD_LOST:
		if (header->job == NO_JOB)
			return tell_all(daemon, record);
		break;
	case RECORD_SEGMENT:
		if (own && header->watched)
			note_stake(own, record->path.segment.id);
		break;
	default:
		break;
	}
	if (record_is(record, TYPE_ANSWER)) {
		own = find_recorder(daemon, daemon->inspector.asker);
		return own ? put_as_outsiders(own, record) : (void)0;
	}
	if (record_is(record, TYPE_CHANGES_SEGMENT)) {
		own = header->watched ? own : NULL;
		tell_others(daemon, record, own);
		/* Only an unlink means anything to a job that does not know the segment. */
		if (header->type != RECORD_UNLINK &&
		    !find_stake(find_followed(daemon, record->segment.segment.id), own))
			return;
	}
	if (own)
		recorder_put(own, record);
}
