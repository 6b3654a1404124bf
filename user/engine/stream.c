// SPDX-License-Identifier: GPL-2.0-only
#include "engine/stream.h"

#include "base/files.h"
#include "engine/job_scan.h"
#include "record/types.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>

#define MAX_BACKLOG (64 << 20)

/* In the backlog, followed by the record and padding to a multiple of 8 bytes. */
struct origin {
	struct tracked_job *job; /* NULL outside every job */
	__u64 step;
};

static void send(struct stream *stream, union record *record)
{
	if (sampler_take(&stream->sampler, record))
		stream->consume(stream->context, record);
}

/* The timeline is given whole records to read, whatever their own size. */
void stream_send(struct stream *stream, const struct record_header *header)
{
	memcpy(&stream->copy, header, header->size);
	send(stream, &stream->copy);
}

static void deliver_notice(struct stream *stream, struct tracked_job *job,
			   const struct record_notice *notice)
{
	const char *line = take_notice(&stream->notices, notice);
	struct record_slurm_state state = {0};
	struct record_memory_kill kill = {0};
	__u64 time = notice->header.time;
	__u32 abandoned;

	if (!job || !line)
		return;
	abandoned = read_abandoned_step(line);
	if (abandoned != NO_STEP)
		job_abandon_step(job, abandoned, time);
	state.header = make_header(RECORD_SLURM_STATE, sizeof(state), time, job->id);
	if (job->phase == LIVE && read_state(line, &state))
		stream_send(stream, &state.header);
	kill.header = make_header(RECORD_MEMORY_KILL, sizeof(kill), time, job->id);
	if (job->phase == LIVE && read_memory_kill(line, &kill))
		stream_send(stream, &kill.header);
}

static void note_activity(struct tracked_job *job, __u32 step, const union record *record)
{
	job->deserted = false;
	/* An exec after it shows that what had ended was only a TaskProlog. */
	if (step == STEP_BATCH && record->header.type == RECORD_EXEC)
		job->saw_script_end = false;
	else if (step == STEP_BATCH && record->header.type == RECORD_EXIT)
		job->saw_script_end |= record->exit.parentage == PARENTAGE_TASK;
}

static void deliver(struct stream *stream, struct origin origin, const struct record_header *header)
{
	struct tracked_job *job = origin.job;
	bool watched =
		header->watched && job && job->phase != ENDED && job_wants_step(job, origin.step);

	if (header->type == RECORD_NOTICE)
		return deliver_notice(stream, job, (const void *)header);
	if (!watched && !(record_types[header->type].flags & TYPE_FROM_ANYONE))
		return;
	if (watched && job->phase == NOT_STARTED)
		stream->start_job(stream->start_context, job);
	memcpy(&stream->copy, header, header->size);
	if (watched)
		note_activity(job, origin.step, &stream->copy);
	stream->copy.header.job = job ? job->id : NO_JOB;
	stream->copy.header.step = origin.step;
	stream->copy.header.watched = watched;
	if (header->type == RECORD_INTERFACE)
		add_host_name(&stream->hosts, &stream->copy.interface);
	else if (header->type == RECORD_CRASH)
		symbols_take_crash(&stream->symbols, &stream->copy.crash);
	else if (header->type == RECORD_PATH_FAILED)
		stream->copy.path.failure.mount_length =
			mount_views_point_length(&stream->views, &stream->copy.path);
	send(stream, &stream->copy);
}

static bool must_wait(struct origin origin, const struct record_header *header)
{
	return header->watched && origin.job && origin.job->interest == UNDECIDED;
}

static size_t padded(size_t size)
{
	return (size + 7) & ~(size_t)7;
}

static void hold(struct stream *stream, struct origin origin, const struct record_header *header)
{
	if (stream->backlog.length > MAX_BACKLOG) {
		probes_count_loss(stream->probes, LOSS_BACKLOG);
		return;
	}
	text_add_bytes(&stream->backlog, (const char *)&origin, sizeof(origin));
	/* The ring pads its records too. */
	text_add_bytes(&stream->backlog, (const char *)header, padded(header->size));
}

__u64 stream_blocked_since(const struct stream *stream, const struct tracked_job *job)
{
	const struct origin *first = (const void *)stream->backlog.bytes;

	return stream->backlog.length && first->job == job
		       ? ((const struct record_header *)(first + 1))->time
		       : NEVER;
}

void stream_release(struct stream *stream)
{
	struct text *backlog = &stream->backlog;
	size_t done = 0;

	while (done < backlog->length) {
		const struct origin *origin = (const void *)(backlog->bytes + done);
		const struct record_header *header = (const void *)(origin + 1);

		if (must_wait(*origin, header))
			break;
		deliver(stream, *origin, header);
		done += sizeof(*origin) + padded(header->size);
	}
	backlog->length -= done;
	if (!backlog->length)
		text_free(backlog);
	else
		memmove(backlog->bytes, backlog->bytes + done, backlog->length);
}

static bool is_shortage(__u32 error)
{
	return error == ENOSPC || error == EDQUOT || error == EMFILE;
}

static void take(void *context, const union record *record)
{
	const struct record_header *header = &record->header;
	struct origin origin = {.step = NO_STEP};
	struct stream *stream = context;
	struct tracked_cgroup *cgroup;

	if (header->type <= RECORD_CGROUP_ABANDONED) {
		job_table_apply(&stream->jobs, &record->cgroup);
		return;
	}
	if (header->type == RECORD_MOUNT) {
		mount_views_add(&stream->views, &record->path);
		return;
	}
	if (header->type == RECORD_PATH_FAILED && !is_shortage(record->path.error) &&
	    !mount_views_is_under_tmpfs(&stream->views, &record->path))
		return;
	cgroup = job_table_find(&stream->jobs, header->cgroup);
	if (cgroup)
		origin = (struct origin){cgroup->job, cgroup->step};
	else if (header->watched)
		probes_count_loss(stream->probes, LOSS_RING); /* its cgroup's record was lost */
	if (stream->backlog.length || must_wait(origin, header))
		hold(stream, origin, header);
	else
		deliver(stream, origin, header);
}

bool stream_has_live_job(const struct stream *stream)
{
	for_each_job (&stream->jobs, job)
		if (job->phase == LIVE)
			return true;
	return false;
}

static void tell_job_losses(struct stream *stream, struct tracked_job *job)
{
	static const __u64 none[LOSS_COUNT];
	struct record_lost record = {.header =
					     make_header(RECORD_LOST, sizeof(record), 0, job->id)};

	if (job->phase != LIVE || !memcmp(job->losses, none, sizeof(none)))
		return;
	memcpy(record.counts, job->losses, sizeof(none));
	memset(job->losses, 0, sizeof(none));
	job->needs_resync = job->has_lost = true;
	stream->losses_quiet_until = now() + SECOND;
	stream_send(stream, &record.header);
}

/* Losses are kept until there is a job to tell them to. */
static void tell_losses(struct stream *stream, bool thorough)
{
	/* Time 0 puts the row straight after the last record, and moves no later one. */
	struct record_lost record = {
		.header = make_header(RECORD_LOST, sizeof(record), 0, NO_JOB),
	};
	__u64 totals[LOSS_COUNT];

	if (stream->losses_of_jobs_told != probes_losses_of_jobs(stream->probes)) {
		stream->losses_of_jobs_told = probes_losses_of_jobs(stream->probes);
		thorough = true;
		for_each_job (&stream->jobs, job)
			job_table_read_losses(&stream->jobs, job);
	}
	for (struct tracked_job *job = stream->jobs.jobs; thorough && job; job = job->next)
		tell_job_losses(stream, job);
	if (thorough)
		stream->losses_renewed = now();
	probes_read_losses(stream->probes, thorough, totals);
	if (!memcmp(totals, stream->losses_told, sizeof(totals)))
		return;
	stream->lost_since_scan = true;
	if (!stream_has_live_job(stream))
		return;
	for (int loss = 0; loss < LOSS_COUNT; loss++)
		record.counts[loss] = totals[loss] - stream->losses_told[loss];
	memcpy(stream->losses_told, totals, sizeof(totals));
	stream->losses_quiet_until = now() + SECOND;
	for_each_job (&stream->jobs, job)
		if (job->phase == LIVE)
			job->needs_resync = job->has_lost = true;
	stream_send(stream, &record.header);
}

size_t stream_drain(struct stream *stream)
{
	size_t bytes = probes_drain(stream->probes);
	struct record_symbol symbol;

	stream->is_behind = bytes >= stream->ring_size / 8;
	while (!stream->backlog.length && symbols_take_answer(&stream->symbols, &symbol))
		stream_send(stream, &symbol.header);
	if (!stream->backlog.length && now() >= stream->losses_quiet_until)
		tell_losses(stream, now() >= stream->losses_renewed + SECOND);
	return bytes;
}

void stream_tell_losses(struct stream *stream)
{
	tell_losses(stream, true);
}

void stream_scan(struct stream *stream)
{
	stream->lost_since_scan = false;
	job_table_scan(&stream->jobs, &stream->hierarchies);
	stream_drain(stream);
	job_table_sweep(&stream->jobs);
}

void stream_end(struct stream *stream)
{
	struct record_watch_end end = {
		.header = make_header(RECORD_WATCH_END, sizeof(end), now(), NO_JOB)};

	for_each_job (&stream->jobs, job)
		if (job->interest == UNDECIDED)
			job->interest = UNWANTED;
	stream_release(stream);
	tell_losses(stream, true);
	stream_send(stream, &end.header);
}

bool stream_open(struct stream *stream, const struct settings *settings, bool verbose,
		 record_consumer *consume, void *context)
{
	stream->clock_offset = read_clock(CLOCK_REALTIME) - now();
	stream->ring_size = settings->ring_size;
	stream->asker = NO_JOB;
	stream->consume = consume;
	stream->context = context;
	stream->has_messages = settings->keeps_messages;
	/* First, so that its process has none of the programs and tables. */
	symbols_open(&stream->symbols);
	host_names_read(&stream->hosts);
	stream->probes = probes_start(settings, verbose, take, stream);
	stream->jobs.probes = stream->views.probes = stream->probes;
	return stream->probes;
}

void stream_begin(struct stream *stream, const char *node, enum watch_subject subject)
{
	struct record_watch_start record = {
		.header = make_header(RECORD_WATCH_START, sizeof(record), now(), NO_JOB),
		.clock_offset = stream->clock_offset,
		.subject = subject,
		.missing_hooks = probes_missing_hooks(stream->probes),
		.has_cpu_and_crashes = true,
		.has_messages = stream->has_messages,
		.utc_offset = utc_offset(),
		.has_activity = true,
	};

	(void)snprintf(record.boot_id, sizeof(record.boot_id), "%s", boot_id());
	(void)snprintf(record.node, sizeof(record.node), "%s", node);
	stream_send(stream, &record.header);
	probes_list_interfaces(stream->probes);
}

void stream_close(struct stream *stream)
{
	job_table_free(&stream->jobs);
	hierarchies_free(&stream->hierarchies);
	host_names_free(&stream->hosts);
	mount_views_free(&stream->views);
	sampler_free(&stream->sampler);
	symbols_close(&stream->symbols);
	probes_stop(stream->probes);
	text_free(&stream->backlog);
}
