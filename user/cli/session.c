// SPDX-License-Identifier: GPL-2.0-only
#include "cli/session.h"

#include "capture/facts.h"
#include "cli/signals.h"

#include <poll.h>
#include <time.h>
#include <unistd.h>

/* A pause after each batch lets the next one gather, so that the job seldom pays to wake us. */
#define PAUSE (5 * MILLISECOND)

#define SWEEP_INTERVAL SECOND

/* Samples of a job with very many segments or processes are spread out to this share of a core. */
#define SAMPLING_PERCENT 5

/* A process that forks during its snapshot leaves a child that needs one too. */
#define SNAPSHOT_ROUNDS 3

/* The kernel may finish tearing down a killed process after its parent has reaped it. */
#define SETTLE_TIMEOUT (200 * MILLISECOND)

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
	struct settings settings = {
		.ring_size = session->options->ring_size,
		.max_segments = session->options->max_segments,
		.unlinks = session->options->unlinks,
		.admit_slurm_jobs = only == HIERARCHY_COUNT,
	};

	for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++)
		if (only == HIERARCHY_COUNT || only == hierarchy)
			settings.roots[hierarchy] = session->hierarchies.of[hierarchy].root_key;
	session->inspector = (struct inspector){
		.stream = &session->stream,
		.hierarchies = &session->hierarchies,
		.ring_size = settings.ring_size,
	};
	session->timeline = timeline_new(outputs_put, &session->outputs);
	session->subject = subject;
	if (!stream_open(&session->stream, &settings, session->options->verbose, take_record,
			 session))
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

/* Asks the kernel about segments, and takes the answers. Gives how many were asked about. */
static size_t inspect(struct session *session, enum segment_selection selection)
{
	size_t count;
	__u64 *ids = timeline_select_segments(session->timeline, selection, &count);

	inspect_segments(&session->inspector, ids, count, selection == SEGMENTS_TO_MEND);
	free(ids);
	return count;
}

static size_t inspect_some(struct session *session, enum process_selection selection,
			   enum inspection_depth depth)
{
	size_t count;
	__u32 *pids = timeline_select_processes(session->timeline, selection, &count);

	inspect_processes(&session->inspector, pids, count, depth);
	free(pids);
	return count;
}

static void answer_questions(struct session *session)
{
	struct question question;
	__u64 *inodes;
	size_t count;

	while (timeline_take_question(session->timeline, &question)) {
		if (question.kind == WHO_HOLDS_PORT) {
			send_port_holder(&session->stream, question.network, question.subject);
			continue;
		}
		inodes = timeline_select_inodes(session->timeline, question.job, question.subject,
						&count);
		send_occupants(&session->stream, question.job, question.subject, inodes, count);
		free(inodes);
	}
}

static void name_filesystems(struct session *session)
{
	size_t count;
	const __u32 *devices = timeline_recent_devices(session->timeline, &count);

	send_filesystems(&session->stream, devices, count);
}

/* Learns what events cannot tell: what was there before we came, or changed while we were deaf. */
static void catch_up(struct session *session)
{
	answer_questions(session);
	if (session->stream.lost_since_mending) {
		session->stream.lost_since_mending = false;
		inspect_some(session, PROCESSES_ALL, INSPECT_SAMPLE);
		inspect_jobs(&session->inspector, true);
		inspect(session, SEGMENTS_TO_MEND);
	}
	inspect_jobs(&session->inspector, false);
	for (int round = 0; round < SNAPSHOT_ROUNDS; round++)
		if (!inspect_some(session, PROCESSES_TO_SNAPSHOT, INSPECT_SNAPSHOT))
			break;
}

static void sample_objects(struct session *session)
{
	__u64 began = read_clock(CLOCK_PROCESS_CPUTIME_ID);

	inspect_some(session, PROCESSES_ALL, INSPECT_SAMPLE);
	inspect(session, SEGMENTS_ALL);
	session->next_full_sample =
		now() + (read_clock(CLOCK_PROCESS_CPUTIME_ID) - began) * 100 / SAMPLING_PERCENT;
}

static void sample(struct session *session)
{
	__u64 interval = session->options->interval;

	if (now() >= session->next_full_sample)
		sample_objects(session);
	if (!inspect_memory(&session->inspector)) {
		session->next_sample = 0;
		return;
	}
	session->next_sample += interval;
	if (session->next_sample <= now())
		session->next_sample = now() + interval;
}

static struct timespec timespec_of(__u64 ns)
{
	return (struct timespec){.tv_sec = (time_t)(ns / SECOND), .tv_nsec = (long)(ns % SECOND)};
}

static void pause_briefly(void)
{
	struct timespec pause = timespec_of(PAUSE);

	nanosleep(&pause, NULL);
}

/* Flushes, and gives when to do so again on the monotonic clock. */
static __u64 flush(struct session *session)
{
	__u64 time = now();
	__u64 due = outputs_flush(&session->outputs, time + session->stream.clock_offset);

	return due == NEVER ? NEVER : due - session->stream.clock_offset;
}

static void write_holders(struct session *session)
{
	const char *path = session->options->output.paths[OUTPUT_HOLDERS_CSV];
	struct record_header header =
		make_header(RECORD_LIST_HOLDERS, sizeof(header), now(), NO_JOB);

	if (!path) {
		say("SIGUSR1 lists who holds each segment, but only with --holders-csv");
		return;
	}
	stream_tell_losses(&session->stream);
	catch_up(session);
	sample_objects(session);
	stream_send(&session->stream, &header);
	flush(session);
	say("the holders have been written to %s", path);
}

/* Jobs are started, and their records let through, between one wait and the next. */
static void look_around(struct session *session)
{
	if (session->stream.backlog.length)
		return;
	catch_up(session);
	if (now() >= session->next_sample)
		sample(session);
	if (signals_take_checkpoint_request())
		write_holders(session);
}

void session_wait(struct session *session, int fd, __u64 deadline)
{
	struct pollfd sources[] = {
		{.fd = probes_fd(session->stream.probes), .events = POLLIN},
		{.fd = session->signal_fd, .events = POLLIN},
		{.fd = fd, .events = POLLIN},
	};
	struct timespec timeout;
	__u64 time;

	look_around(session);
	deadline = min_u64(min_u64(deadline, flush(session)), session->next_sweep);
	if (session->next_sample && !session->stream.backlog.length)
		deadline = min_u64(deadline, session->next_sample);
	if (session->last_batch && session->last_batch < session->options->ring_size / 16)
		pause_briefly();
	time = now();
	if (session->stop_at > time)
		deadline = min_u64(deadline, session->stop_at);
	timeout = timespec_of(deadline - min_u64(deadline, time));
	if (ppoll(sources, ARRAY_SIZE(sources), &timeout, NULL) < 0 || sources[1].revents)
		signals_acknowledge();
	session->last_batch = stream_drain(&session->stream);
	inspect(session, SEGMENTS_NEWLY_IN_DOUBT);
	if (now() >= session->next_sweep) {
		inspect(session, SEGMENTS_IN_DOUBT);
		session->next_sweep = now() + SWEEP_INTERVAL;
	}
}

bool session_should_stop(const struct session *session)
{
	return signals_stop_request() || now() >= session->stop_at ||
	       !outputs_are_alive(&session->outputs);
}

void session_end_job(struct session *session, struct tracked_job *job, __u64 time)
{
	__u64 give_up = now() + SETTLE_TIMEOUT;

	stream_drain(&session->stream);
	inspect(session, SEGMENTS_ALL);
	while (inspect(session, SEGMENTS_IN_DOUBT) && now() < give_up) {
		flush(session);
		pause_briefly();
	}
	answer_questions(session);
	name_filesystems(session);
	stream_end_job(&session->stream, job, time);
}

bool session_close(struct session *session)
{
	bool whole;

	if (session->started) {
		stream_drain(&session->stream);
		catch_up(session);
		sample_objects(session);
		name_filesystems(session);
		stream_end(&session->stream);
	}
	stream_close(&session->stream);
	whole = outputs_close(&session->outputs);
	timeline_free(session->timeline);
	hierarchies_free(&session->hierarchies);
	return whole;
}
