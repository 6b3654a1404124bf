// SPDX-License-Identifier: GPL-2.0-only
/* shm-full and shm-fault: a tmpfs had no room, or a segment's page could not be had although it
 * did. */
#include "findings/rules.h"

#include "findings/runtimes.h"

#include <errno.h>
#include <signal.h>

/* Others may free some pages between the call and our look. */
#define IS_FULL(size, free) ((size) && (free) < (size) / 16)

/* A failed call's `number` is the device for shm-full, and may be this for shm-fault. */
#define OF_HUGE_PAGES 1

static const char *filesystem_word(const struct record_filesystem *filesystem, const char *name)
{
	const char *slash = strrchr(name, '/');

	if (filesystem)
		return name_word(filesystem->point);
	return slash ? name_word(phrase("%.*s", (int)(slash - name), name)) : "its filesystem";
}

/* As the call or the bus error found it. Its limit is 0 if that is not known. */
static struct shortage room_at(const struct event *failed)
{
	if (failed->type != EVENT_SIGNAL)
		return failed->failed.shortage;
	return (struct shortage){failed->signal.tmpfs_size,
				 failed->signal.tmpfs_size - failed->signal.tmpfs_free,
				 RESOURCE_TMPFS};
}

/* Gives the bytes that are not the job's. */
static __u64 add_occupants(const struct job_analysis *job, const struct failed_call *call,
			   struct text *message)
{
	const struct node_facts *facts = job->key.facts;
	__u64 time = 0, total = 0;

	for (size_t i = 0; i < facts->occupant_count; i++) {
		const struct record_occupant *occupant = &facts->occupants[i];

		if (occupant->device != call->number || occupant->header.job != job->key.job ||
		    (time && occupant->header.time != time) ||
		    occupant->header.time + facts->start.clock_offset + REACTION_TIME < call->time)
			continue;
		time = occupant->header.time;
		total += occupant->bytes;
		if (occupant->bytes >= room_at(&call->last.event).limit / 20)
			add_sentence(message, "files that are not the job's take %s: %s of %s%s.",
				     size_word(occupant->bytes), counted(occupant->files, "file"),
				     occupant->job ? phrase("job %u (uid %u)", occupant->job,
							    occupant->header.uid)
						   : phrase("uid %u", occupant->header.uid),
				     *occupant->largest
					     ? phrase(", such as %s", name_word(occupant->largest))
					     : "");
	}
	return total;
}

static void explain_full(struct job_analysis *job, const struct failed_call *call,
			 struct finding *finding)
{
	const struct record_filesystem *filesystem = find_filesystem(job->key.facts, call->number);
	const struct event *failed = &call->last.event;
	const struct runtime *runtime = runtime_of(failed->name);
	const char *place = filesystem_word(filesystem, failed->name);
	const struct shortage shortage = room_at(failed), *room = &shortage;
	__u64 others;

	if (room->limit)
		add_sentence(&finding->message, "there was no room in %s, which had %s free of %s.",
			     place, size_word(room->limit - min_u64(room->used, room->limit)),
			     size_word(room->limit));
	else
		add_sentence(&finding->message, "there was no room in %s (%s).", place,
			     errno_word(failed->error));
	others = add_occupants(job, call, &finding->message);
	if (room->limit && others < room->limit / 20)
		add_sentence(&finding->message, "the job's own files filled it%s.",
			     filesystem ? ", or deleted ones that are still held" : "");
	add_sentence(&finding->message, "%s %s the %s %s.", who(failed),
		     failed->type == EVENT_SIGNAL ? "got a bus error (SIGBUS) as it touched"
		     : failed->failed.call == CALL_OPEN || failed->failed.call == CALL_MKDIR
			     ? "could not create"
		     : failed->bytes != UNKNOWN && failed->failed.call == CALL_FALLOCATE
			     ? phrase("could not reserve %s for", size_word(failed->bytes))
			     : "could not write to",
		     runtime->noun, name_word(failed->name));
	if (others > room->used / 2)
		add_sentence(&finding->advice,
			     "Ask the administrators to clear out what earlier jobs left, which "
			     "`shmwatch ls --leftover` lists.");
	else
		add_sentence(&finding->advice, "Have it made larger%s, or put less in it.%s%s",
			     filesystem ? "" : " (for a container, with its `--shm-size`)",
			     runtime->if_full ? " " : "", runtime->if_full ? runtime->if_full : "");
	add_tmpdir_advice(&finding->advice, failed);
	add_sentence(&finding->advice, "More memory for the job will not help.");
}

static void explain_fault(struct job_analysis *job, const struct failed_call *call,
			  struct finding *finding)
{
	const struct event *signal = &call->last.event, *resize = &call->related.event;
	bool past_end = signal->signal.offset >= signal->bytes;

	add_sentence(&finding->message, "%s got a bus error (SIGBUS) %s into the %s %s, %s.",
		     who(signal), size_word(signal->signal.offset), runtime_of(signal->name)->noun,
		     name_word(signal->name),
		     past_end ? phrase("which is only %s long", size_word(signal->bytes))
			      : "although that lies within it and there was room");
	if (resize->event && past_end && resize->process.pid != signal->process.pid)
		add_sentence(&finding->message, "%s had given it that size.",
			     who_from(resize, &job->summary.of));
	if (past_end)
		add_sentence(
			&finding->advice,
			"Size the segment with ftruncate before it is used, and never shrink it, "
			"or "
			"open it with O_TRUNC, while it is mapped. More memory will not help.");
	else if (call->number == OF_HUGE_PAGES)
		add_sentence(&finding->advice,
			     "It needs huge pages, and the node or the job had none left. "
			     "Ask the administrators about vm.nr_hugepages.");
	else
		add_sentence(&finding->advice,
			     "Ask the administrators to look in the node's kernel log "
			     "for a memory error, and at any quota on the tmpfs.");
}

static const struct call_kind full = {CODE_SHM_FULL, SERIOUS, .explain = explain_full};
static const struct call_kind bad_page = {CODE_SHM_FAULT, SERIOUS, .explain = explain_fault};

static void on_bus_error(struct job_analysis *job, const struct kept_event *last_resize,
			 const struct event *event)
{
	__u64 offset = event->signal.offset;
	bool no_room = offset < event->bytes &&
		       IS_FULL(event->signal.tmpfs_size, event->signal.tmpfs_free);
	struct failed_call *call = note_failed_call(job, no_room ? &full : &bad_page, event);

	if (!call)
		return;
	call->number =
		no_room ? event->life->identity.device : event->life->is_huge * OF_HUGE_PAGES;
	/* A core dump of a large process takes long, and the exit comes after it. */
	call->window = TEARDOWN_TIME;
	if (!no_room && last_resize->event.event && last_resize->event.segment == event->segment)
		keep_event(&call->related, &last_resize->event);
}

static void on_error(struct job_analysis *job, const struct event *event)
{
	struct failed_call *call;

	if (!is_out_of_space(event) || is_disk_full(job, event))
		return;
	call = note_failed_call(job, &full, event);
	if (call && event->life)
		call->number = event->life->identity.device;
}

static void on_event(struct job_analysis *job, void *state, const struct event *event)
{
	if (event->type == EVENT_ERROR)
		on_error(job, event);
	else if (event->type == EVENT_SIGNAL && event->status == SIGBUS && event->life)
		on_bus_error(job, state, event);
	/* Only a segment that is mapped can be cut short under somebody. */
	else if (event->type == EVENT_RESIZE && event->life->mappings)
		keep_event(state, event);
}

static void release(void *state)
{
	kept_event_free(state);
}

const struct rule no_room_rule = {
	.state_size = sizeof(struct kept_event),
	.events = BIT(EVENT_ERROR) | BIT(EVENT_SIGNAL) | BIT(EVENT_RESIZE),
	.on_event = on_event,
	.release = release,
};
