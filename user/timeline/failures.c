// SPDX-License-Identifier: GPL-2.0-only
/* Calls that fail, and signals. */
#include "timeline/failures.h"

#include "timeline/connections.h"
#include "timeline/processes.h"
#include "timeline/questions.h"
#include "timeline/segments.h"

#include <errno.h>
#include <signal.h>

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
		[CALL_OPEN] = "open",
		[CALL_MKDIR] = "mkdir",
		[CALL_FSYNC] = "fsync",
		[CALL_CLOSE] = "close",
		[CALL_CLONE] = "clone",
		[CALL_RECVMSG] = "recvmsg",
		[CALL_FOR_DESCRIPTOR] = "descriptor",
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

/* Adds what the findings need when something has run out. */
static void note_shortage(struct timeline *timeline, struct job *job, struct event *event,
			  bool of_tmpfs, struct pile *pile)
{
	event->pile = pile_at_shortage(timeline, job, pile);
	if (of_tmpfs && event->life)
		ask(timeline,
		    (struct question){WHO_FILLED_DEVICE, job->id, event->life->identity.device, 0});
}

static const char *name_of_subject(const struct record_failure *record, struct text *name)
{
	name->length = 0;
	if (record->subject == OF_SYSV_KEY)
		text_add_sysv_name(name, record->sysv);
	else if (record->subject == OF_SYSV_ID)
		text_add_format(name, "sysv:id=%d", (int)record->sysv);
	else if (record->subject == OF_MEMFD || record->subject == OF_ANONYMOUS)
		text_add(name, record->subject == OF_MEMFD ? "memfd:" : "anon");
	return text_string(name);
}

void on_call_failed(struct timeline *timeline, const struct record_failure *record)
{
	struct process *process = current_process(timeline);
	struct pile pile;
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
	event.failed.shortage = record->shortage;
	event.failed.call = record->call;
	event.failed.subject = record->subject;
	event.failed.sysv = record->sysv;
	if (record->shortage.resource)
		note_shortage(timeline, process->job, &event,
			      record->shortage.resource == RESOURCE_TMPFS, &pile);
	emit(timeline, process->job, &event);
}

void on_path_failed(struct timeline *timeline, const struct record_path *record)
{
	struct process *process = current_process(timeline);
	struct event event;

	if (!process)
		return;
	event = begin_event(timeline, process->job, EVENT_ERROR);
	event.name = record_full_path(record, &timeline->path);
	event.error = record->error;
	event.failed.call = record->failure.call ? record->failure.call : CALL_OPEN;
	event.detail = name_of_call(event.failed.call);
	event.failed.mount_length = min_u64(record->failure.mount_length, timeline->path.length);
	if (record->error == EMFILE)
		event.failed.shortage =
			(struct shortage){record->open_files, 0, RESOURCE_OPEN_FILES};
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

/* Any process can take slurmstepd's name, so the job's own are ruled out first. */
static enum sender sender_of(struct timeline *timeline, const struct job *job,
			     const struct record_signal *record)
{
	const struct process *sender = find_process(timeline, record->sender);
	const char *manager =
		timeline->node.start.subject == WATCH_OF_COMMAND ? "shmwatch" : "slurmstepd";

	/* The kernel's SIGINT is the terminal's Ctrl-C, which stops a job as scancel does. */
	if (record->sender == SENT_BY_KERNEL)
		return record->number == SIGINT ? SENDER_MANAGER : SENDER_KERNEL;
	if (sender)
		return sender->job == job ? SENDER_JOB : SENDER_OUTSIDER;
	/* All its own events may have been lost. */
	if (record->sender_is_of_job)
		return SENDER_JOB;
	return strncmp(record->sender_comm, manager, COMM_SIZE) ? SENDER_OUTSIDER : SENDER_MANAGER;
}

void on_signal(struct timeline *timeline, const struct record_signal *record)
{
	struct process *process = current_process(timeline);
	struct pile pile;
	struct event event;

	if (!process)
		return;
	event = begin_event_on(timeline, process, &record->segment, EVENT_SIGNAL);
	if (record->address)
		event.address = record->address;
	event.status = record->number;
	event.detail = describe_sender(record, &timeline->path);
	event.signal.sender_pid = record->sender;
	event.signal.sender_uid = record->sender_uid ? record->sender_uid - 1 : UNKNOWN;
	memcpy(event.signal.sender_comm, record->sender_comm, COMM_SIZE - 1);
	event.signal.offset = record->offset;
	event.signal.tmpfs_size = record->tmpfs_size;
	event.signal.tmpfs_free = record->tmpfs_free;
	event.is_top = is_top(timeline, process);
	event.signal.sender = sender_of(timeline, process->job, record);
	if (record->tmpfs_size)
		note_shortage(timeline, process->job, &event, true, &pile);
	/* Once for the whole round of signals. */
	if (event.signal.sender == SENDER_MANAGER &&
	    timeline->time > process->job->waiting_listed + SECOND) {
		process->job->waiting_listed = timeline->time;
		list_waiting(timeline, process->job, UNKNOWN);
	}
	emit(timeline, process->job, &event);
}
