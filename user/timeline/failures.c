// SPDX-License-Identifier: GPL-2.0-only
/* Calls that fail, and signals. */
#include "timeline/model.h"

static const char *name_of_call(__u32 call)
{
	static const char *const names[] = {
		[CALL_MMAP] = "mmap",
		[CALL_SHMAT] = "shmat",
		[CALL_FTRUNCATE] = "ftruncate",
		[CALL_FALLOCATE] = "fallocate",
		[CALL_WRITE] = "write",
		[CALL_SHMGET] = "shmget",
		[CALL_MEMFD_CREATE] = "memfd_create",
	};

	return call < ARRAY_SIZE(names) && names[call] ? names[call] : "call";
}

/* An event about the segment if we know it, and else about none. */
static struct event begin_event_on(struct timeline *timeline, struct process *process,
				   const struct segment_state *state, enum event_type type)
{
	struct segment *segment = find_segment(timeline, state->id);

	if (!segment)
		return begin_event(timeline, process->job, type);
	update_segment(segment, state);
	return begin_segment_event(timeline, use_segment(timeline, segment, process->job), type);
}

static const char *name_of_subject(const struct record_failure *record, struct text *name)
{
	name->length = 0;
	if (record->subject == OF_SYSV_KEY)
		text_add_sysv_name(name, record->sysv);
	else if (record->subject == OF_SYSV_ID)
		text_add_format(name, "sysv:id=%d", (int)record->sysv);
	else if (record->subject != OF_SEGMENT)
		text_add(name, record->subject == OF_MEMFD ? "memfd:" : "anon");
	return text_string(name);
}

void on_call_failed(struct timeline *timeline, const struct record_failure *record)
{
	struct process *process = current_process(timeline);
	struct event event;

	if (!process)
		return;
	event = begin_event_on(timeline, process, &record->segment, EVENT_ERROR);
	if (!event.name)
		event.name = name_of_subject(record, &timeline->path);
	if (record->bytes)
		event.bytes = record->bytes;
	event.error = record->error;
	event.detail = name_of_call(record->call);
	emit(timeline, process->job, &event);
}

void on_open_failed(struct timeline *timeline, const struct record_path *record)
{
	struct process *process = current_process(timeline);
	struct event event;

	if (!process)
		return;
	event = begin_event(timeline, process->job, EVENT_ERROR);
	event.name = record_full_path(record, &timeline->path);
	event.error = record->error;
	event.detail = "open";
	emit(timeline, process->job, &event);
}

static const char *describe_sender(const struct record_signal *record, struct text *detail)
{
	detail->length = 0;
	if (record->sender == SENT_BY_KERNEL)
		text_add(detail, "kernel");
	else
		text_add_format(detail, "pid %u (%.*s)", record->sender, COMM_SIZE,
				record->sender_comm);
	if (record->tmpfs_size)
		text_add_format(detail, "; tmpfs has %llu of %llu bytes free", record->tmpfs_free,
				record->tmpfs_size);
	return text_string(detail);
}

void on_signal(struct timeline *timeline, const struct record_signal *record)
{
	struct process *process = current_process(timeline);
	struct event event;

	if (!process)
		return;
	event = begin_event_on(timeline, process, &record->segment, EVENT_SIGNAL);
	if (record->address)
		event.address = record->address;
	event.status = record->number;
	event.detail = describe_sender(record, &timeline->path);
	event.tmpfs_size = record->tmpfs_size;
	event.tmpfs_free = record->tmpfs_free;
	emit(timeline, process->job, &event);
}
