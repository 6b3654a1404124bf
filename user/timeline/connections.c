// SPDX-License-Identifier: GPL-2.0-only
/* A connection, from the call to its outcome; and listeners. */
#include "timeline/connections.h"

#include "timeline/processes.h"

#include <errno.h>

/* The kernel has sent the SYN again by then. */
#define LONG_WAIT SECOND

static struct connection *add_connection(struct timeline *timeline, struct job *job,
					 const struct record_connect *record)
{
	const struct record_header *header = &record->header;
	struct connection *connection = allocate(sizeof(*connection));

	connection->id = record->id;
	connection->job = job;
	connection->network = record->network;
	connection->noticed = timeline->time;
	memcpy(connection->comm, timeline->comm, sizeof(connection->comm));
	connection->row = (struct connection_row){
		.of = job->summary.of,
		.process = row_process_of(header, connection->comm),
		.started = record->started ? record->started + timeline->clock_offset : UNKNOWN,
		.duration = UNKNOWN,
		.interface = connection->interface,
		.error = EINPROGRESS,
	};
	TABLE_ADD(timeline->connections, id, connection);
	job->summary.connects++;
	return connection;
}

void close_connection(struct timeline *timeline, struct connection *connection)
{
	timeline->consume(timeline->context, ROW_CONNECTION, &connection->row);
	TABLE_DELETE(timeline->connections, connection);
	free(connection);
}

static void emit_connection(struct timeline *timeline, struct connection *connection,
			    const struct record_connect *record, enum event_type type)
{
	struct event event = begin_event(timeline, connection->job, type);

	memcpy(connection->interface, record->interface, INTERFACE_SIZE);
	event.local = connection->row.local = record->local;
	event.remote = connection->row.remote = record->remote;
	event.error = record->error;
	event.duration = connection->row.duration;
	event.detail = connection->interface;
	event.network = record->network;
	emit(timeline, connection->job, &event);
}

void on_connect_start(struct timeline *timeline, const struct record_connect *record)
{
	struct process *process =
		record->started ? current_process(timeline) : known_process(timeline);
	struct connection *connection;

	TABLE_FIND(timeline->connections, record->id, connection);
	if (connection)
		connection->unconfirmed = false;
	if (!process || connection)
		return;
	connection = add_connection(timeline, process->job, record);
	if (record->started)
		connection->row.started = timeline->time;
	emit_connection(timeline, connection, record, EVENT_CONNECT_START);
}

/* The caller may have exited by now, so its record must not bring it back. */
void on_connect_end(struct timeline *timeline, const struct record_connect *record)
{
	struct job *job = watched_job(timeline);
	struct connection *connection;

	TABLE_FIND(timeline->connections, record->id, connection);
	if (!job)
		return;
	if (!connection)
		connection = add_connection(timeline, job, record);
	if (record->started)
		connection->row.duration = timeline->time - connection->row.started;
	connection->row.error = record->error;
	emit_connection(timeline, connection, record, EVENT_CONNECT);
	close_connection(timeline, connection);
}

void on_listen(struct timeline *timeline, const struct record_listen *record)
{
	bool found = record->call == CALL_NONE;
	struct process *process = found ? known_process(timeline) : current_process(timeline);
	__u64 *recent = &timeline->recent_listeners[(record->id >> 32) % RECENT_LISTENERS];
	struct event event;

	/* Several processes may have one listener, and each snapshot finds it again. */
	if (!process || (!record->error && *recent == record->id))
		return;
	if (!record->error)
		*recent = record->id;
	event = begin_event(timeline, process->job, EVENT_LISTEN);
	event.local = record->local;
	event.error = record->error;
	event.network = record->network;
	event.is_found = found;
	if (found)
		event.detail = "existing";
	else if (record->error)
		event.detail = record->call == CALL_BIND ? "bind" : "listen";
	/* A search for a free port is no reason to look through /proc. */
	process->if_it_fails =
		(struct question){record->error == EADDRINUSE ? WHO_HOLDS_PORT : NO_QUESTION,
				  process->job->id, record->local.port, record->network};
	emit(timeline, process->job, &event);
}

void list_waiting(struct timeline *timeline, struct job *job, __u64 pid)
{
	for (struct connection *at = timeline->connections; at; at = at->hh.next) {
		struct waiting_row row = {.time = timeline->time};

		if (at->job != job || (pid != UNKNOWN && at->row.process.pid != pid) ||
		    timeline->time < at->noticed + LONG_WAIT)
			continue;
		row.start = begin_past_event(timeline, job, EVENT_CONNECT_START, at->noticed,
					     &at->row.process);
		row.start.local = at->row.local;
		row.start.remote = at->row.remote;
		row.start.detail = at->interface;
		row.start.network = at->network;
		timeline->consume(timeline->context, ROW_WAITING, &row);
	}
}

void close_connections(struct timeline *timeline, struct job *job)
{
	struct connection *connection, *next;

	HASH_ITER (hh, timeline->connections, connection, next)
		if (connection->job == job)
			close_connection(timeline, connection);
}
