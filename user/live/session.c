// SPDX-License-Identifier: GPL-2.0-only
#include "live/session.h"

#include "base/signals.h"

#define PAUSE (5 * MILLISECOND)

static void take_record(void *context, const union record *record)
{
	struct session *session = context;
	struct timeline *timeline = session->reconciler.timeline;
	struct writer *writer = &session->outputs.writer;

	if (!timeline_is_changed_by(timeline, record))
		return;
	if (writer->out)
		writer_put(writer, record);
	timeline_put(timeline, record);
	if (writer->out && record->header.type != RECORD_WATCH_END &&
	    writer_wants_checkpoint(writer))
		timeline_restate(timeline, writer_put, writer);
}

static struct reconciler *only_reconciler(void *session, const struct tracked_job *job)
{
	(void)job;
	return &((struct session *)session)->reconciler;
}

int session_open(struct session *session, const struct live_options *options)
{
	*session = (struct session){.options = options, .stop_at = NEVER};
	session->engine.policy = (struct policy){
		.context = session,
		.consume = take_record,
		.reconciler_of = only_reconciler,
		.interval = options->capture.interval,
		.samples_at_once = true,
		.pause = PAUSE,
	};
	return engine_open(&session->engine) ? outputs_open(&session->outputs, &options->output)
					     : EXIT_FAILURE;
}

bool session_attach(struct session *session, enum hierarchy only, const char *node,
		    enum watch_subject subject)
{
	session->subject = subject;
	engine_add_reconciler(&session->engine, &session->reconciler,
			      timeline_new(outputs_put, &session->outputs), NO_JOB);
	return engine_attach(&session->engine, &session->options->capture, only, node, subject);
}

void session_start(struct session *session)
{
	session->started = true;
	if (session->options->duration)
		session->stop_at = now() + session->options->duration;
	outputs_start(&session->outputs, session->subject, false);
}

/* Flushes, and gives when to do so again on the monotonic clock. */
static __u64 flush(struct session *session)
{
	__u64 offset = session->engine.stream.clock_offset;
	__u64 due = outputs_flush(&session->outputs, now() + offset);

	return due == NEVER ? NEVER : due - offset;
}

static void catch_up(struct session *session)
{
	stream_drain(&session->engine.stream);
	stream_tell_losses(&session->engine.stream);
	reconcile(&session->reconciler);
	reconciler_sample(&session->reconciler, true);
}

void session_list_holders(struct session *session)
{
	struct record_header header;

	catch_up(session);
	header = make_header(RECORD_LIST_HOLDERS, sizeof(header), now(), NO_JOB);
	stream_send(&session->engine.stream, &header);
	flush(session);
}

void session_turn(struct session *session, int fd, __u64 deadline)
{
	const char *holders = session->options->output.paths[OUTPUT_HOLDERS_CSV];

	deadline = min_u64(deadline, flush(session));
	engine_turn(&session->engine, fd,
		    session->stop_at > now() ? min_u64(deadline, session->stop_at) : deadline);
	if (session->engine.stream.backlog.length || !signals_take_checkpoint_request())
		return;
	if (!holders)
		return say("SIGUSR1 lists who holds each segment, but only with --holders-csv");
	session_list_holders(session);
	say("the holders have been written to %s", holders);
}

bool session_should_stop(const struct session *session)
{
	return signals_stop_request() || now() >= session->stop_at;
}

bool session_close(struct session *session)
{
	struct engine *engine = &session->engine;
	bool whole;

	if (session->started) {
		engine_turn(engine, -1, 0);
		for (__u64 asked = now(); searches_are_pending(&engine->searches, NO_JOB, asked);)
			engine_turn(engine, -1, NEVER);
		catch_up(session);
		reconciler_finish(&session->reconciler);
		stream_end(&engine->stream);
	}
	engine_close(engine);
	whole = outputs_close(&session->outputs);
	timeline_free(session->reconciler.timeline);
	return whole;
}
