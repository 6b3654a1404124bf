// SPDX-License-Identifier: GPL-2.0-only
#include "cli/session.h"

#include "cli/signals.h"

#include <unistd.h>

#define PAUSE (5 * MILLISECOND)

int session_open(struct session *session, const struct live_options *options)
{
	*session = (struct session){.options = options, .stop_at = NEVER};
	if (!probes_can_run() || !hierarchies_find(&session->hierarchies))
		return EXIT_FAILURE;
	session->signal_fd = signals_catch();
	return outputs_open(&session->outputs, &options->output);
}

static void take_record(void *context, const union record *record)
{
	struct session *session = context;
	struct writer *writer = &session->outputs.writer;

	if (!timeline_is_changed_by(session->timeline, record))
		return;
	if (writer->out)
		writer_put(writer, record);
	timeline_put(session->timeline, record);
	if (writer->out && record->header.type != RECORD_WATCH_END &&
	    writer_wants_checkpoint(writer))
		timeline_restate(session->timeline, writer_put, writer);
}

bool session_attach(struct session *session, enum hierarchy only, const char *node,
		    enum watch_subject subject)
{
	const struct capture_options *options = &session->options->capture;
	struct settings settings = capture_settings(options, &session->hierarchies, only);

	session->inspector = (struct inspector){&session->stream, &session->hierarchies,
						settings.ring_size, NO_JOB};
	session->timeline = timeline_new(outputs_put, &session->outputs);
	session->upkeep = (struct upkeep){
		.inspector = &session->inspector, .timeline = session->timeline, .job = NO_JOB};
	session->subject = subject;
	if (!stream_open(&session->stream, &settings, options->verbose, take_record, session))
		return false;
	stream_begin(&session->stream, node, subject);
	return true;
}

void session_start(struct session *session)
{
	session->started = true;
	if (session->options->duration)
		session->stop_at = now() + session->options->duration;
	outputs_start(&session->outputs, session->subject, false);
}

static void sample(struct session *session)
{
	__u64 interval = session->options->capture.interval;

	upkeep_sample(&session->upkeep, false);
	if (!inspect_memory(&session->inspector)) {
		session->next_sample = 0;
		return;
	}
	session->next_sample += interval;
	if (session->next_sample <= now())
		session->next_sample = now() + interval;
}

/* Flushes, and gives when to do so again on the monotonic clock. */
static __u64 flush(struct session *session)
{
	__u64 time = now();
	__u64 due = outputs_flush(&session->outputs, time + session->stream.clock_offset);

	return due == NEVER ? NEVER : due - session->stream.clock_offset;
}

void session_list_holders(struct session *session)
{
	struct record_header header;

	stream_tell_losses(&session->stream);
	upkeep_catch_up(&session->upkeep);
	upkeep_sample(&session->upkeep, true);
	header = make_header(RECORD_LIST_HOLDERS, sizeof(header), now(), NO_JOB);
	stream_send(&session->stream, &header);
	flush(session);
}

static void write_holders(struct session *session)
{
	const char *path = session->options->output.paths[OUTPUT_HOLDERS_CSV];

	if (!path) {
		say("SIGUSR1 lists who holds each segment, but only with --holders-csv");
		return;
	}
	session_list_holders(session);
	say("the holders have been written to %s", path);
}

/* Jobs are started, and their records let through, between one wait and the next. */
static void look_around(struct session *session)
{
	if (session->stream.backlog.length)
		return;
	upkeep_catch_up(&session->upkeep);
	if (now() >= session->next_sample)
		sample(session);
	if (signals_take_checkpoint_request())
		write_holders(session);
}

void session_wait(struct session *session, int fd, __u64 deadline)
{
	look_around(session);
	deadline = min_u64(min_u64(deadline, flush(session)), session->upkeep.next_sweep);
	if (session->next_sample && !session->stream.backlog.length)
		deadline = min_u64(deadline, session->next_sample);
	if (session->stop_at > now())
		deadline = min_u64(deadline, session->stop_at);
	session->last_batch = await_records(&session->inspector, (int[]){session->signal_fd, fd},
					    deadline, session->last_batch, PAUSE);
	upkeep_resolve_doubts(&session->upkeep);
}

bool session_should_stop(const struct session *session)
{
	return signals_stop_request() || now() >= session->stop_at ||
	       !outputs_are_alive(&session->outputs);
}

void session_end_job(struct session *session, struct tracked_job *job, __u64 time)
{
	for (__u64 began = now(); !upkeep_is_settled(&session->upkeep, began);) {
		flush(session);
		usleep(PAUSE / MICROSECOND);
	}
	upkeep_finish(&session->upkeep);
	stream_end_job(&session->stream, job, time);
}

bool session_close(struct session *session)
{
	bool whole;

	if (session->started) {
		stream_drain(&session->stream);
		upkeep_catch_up(&session->upkeep);
		upkeep_sample(&session->upkeep, true);
		upkeep_finish(&session->upkeep);
		stream_end(&session->stream);
	}
	stream_close(&session->stream);
	whole = outputs_close(&session->outputs);
	timeline_free(session->timeline);
	hierarchies_free(&session->hierarchies);
	return whole;
}
