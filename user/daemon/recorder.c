// SPDX-License-Identifier: GPL-2.0-only
/* One job's timeline and recording. */
#include "daemon/daemon.h"

#include "base/files.h"
#include "output/report.h"
#include "record/reader.h"
#include "record/types.h"

#include <fcntl.h>

/* Slurm usually answers in a hundredth of it. */
#define WAIT_FOR_SLURM (2 * SECOND)
#define MAX_HELD (16 << 20)
#define FLUSH_INTERVAL (500 * MILLISECOND)

struct recorder *find_recorder(const struct daemon *daemon, __u32 job)
{
	struct recorder *recorder;

	TABLE_FIND(daemon->recorders, job, recorder);
	return recorder;
}

struct recorder *recorder_new(struct daemon *daemon, __u32 job)
{
	struct recorder *recorder = allocate(sizeof(*recorder));

	recorder->job = job;
	recorder->daemon = daemon;
	recorder->began = now();
	recorder->name = (struct recording_name){
		.owner = NO_OWNER,
		.raw_id = job,
		.id = {job, NO_PART, NO_PART, NO_STEP, ""},
	};
	memcpy(recorder->name.node, daemon->node, sizeof(recorder->name.node));
	TABLE_ADD(daemon->recorders, job, recorder);
	return recorder;
}

static void take_report(void *context, const struct report *report)
{
	struct recorder *recorder = context;
	struct text line = {0};

	if (!report->nodes[0]->ended || recorder->is_replaying)
		return;
	count_findings(recorder->daemon, report);
	recorder->daemon->jobs_recorded++;
	if (report->outcome != OUTCOME_FAILED && strcmp(report->end.state, "TIMEOUT") != 0 &&
	    !(report->finding_count && report->findings[0].severity != NOTE))
		return;
	text_add_brief(&line, report);
	say("%s", text_string(&line));
	text_free(&line);
}

static void take_row(void *context, enum row_kind kind, const void *row)
{
	struct recorder *recorder = context;
	const struct segment_row *segment = row;
	const struct event *event = row;

	analysis_put(recorder->analysis, kind, row);
	if (kind == ROW_MEMORY) {
		recorder->memory = *(const struct memory_row *)row;
	} else if (kind == ROW_SEGMENT) {
		drop_stake(recorder, segment->id, segment->freed == UNKNOWN);
		if (recorder->has_ended && !recorder->is_replaying)
			note_leftover(recorder->daemon, segment);
	} else if (kind == ROW_EVENT && !recorder->is_replaying) {
		count_event(&recorder->counts, event);
		if (event->type == EVENT_OOM_KILL ||
		    (event->type == EVENT_EXIT && event->exit.crash) ||
		    (event->is_top && event->type != EVENT_EXEC && event_is_failure(event)))
			thinner_note_grave_failure(&recorder->thinner);
	}
}

static void make_timeline(struct recorder *recorder)
{
	struct daemon *daemon = recorder->daemon;

	recorder->timeline = timeline_new(take_row, recorder);
	recorder->analysis = analysis_new(take_report, recorder, false);
	recorder->upkeep = (struct upkeep){
		.inspector = &daemon->inspector,
		.timeline = recorder->timeline,
		.job = recorder->job,
		.name_jobs = name_owning_jobs,
		.context = daemon,
	};
	recorder->thinner = (struct thinner){
		.writer = &recorder->writer,
		.timeline = recorder->timeline,
		.job = recorder->job,
		.limit = daemon->options->job_limit,
	};
}

/* The writer has just put the header there. */
static void open_file(struct recorder *recorder)
{
	recorder->file =
		disk_begin(&recorder->daemon->disk, &recorder->name, recorder->blocks.bytes);
	recorder->blocks.length = 0;
}

static void send_blocks(struct recorder *recorder)
{
	if (recorder->blocks.length)
		disk_append(recorder->file, recorder->blocks.bytes, recorder->blocks.length);
	recorder->blocks.length = 0;
}

static void deliver(void *context, const union record *record)
{
	struct recorder *recorder = context;
	union record start;

	if (record->header.type == RECORD_JOB_START) {
		start.job_start = record->job_start;
		start.job_start.run = recorder->name.run;
		record = &start;
	}
	record = record_for_owner(record, recorder->job, recorder->name.owner);
	if (!record || !timeline_is_changed_by(recorder->timeline, record))
		return;
	recorder->has_ended |= record->header.type == RECORD_JOB_END;
	if (recorder->has_ended)
		thinner_finish(&recorder->thinner);
	thinner_put(&recorder->thinner, record);
	timeline_put(recorder->timeline, record);
	if (!recorder->has_ended && !record_is(record, TYPE_FACT))
		thinner_advance(&recorder->thinner, false);
	send_blocks(recorder);
}

static void begin_recording(struct recorder *recorder)
{
	const struct node_facts *facts = &recorder->daemon->facts;
	const union record *first = (const union record *)recorder->held.bytes;
	union record fact = {.watch_start = facts->start};

	if (recorder->name.owner == NO_OWNER)
		recorder->name.owner = 0;
	/* The clock may have been set since the daemon started, as it often is just after a boot.
	 */
	fact.watch_start.clock_offset = read_clock(CLOCK_REALTIME) - now();
	fact.watch_start.utc_offset = utc_offset();
	recorder->name.start = (first->header.time + fact.watch_start.clock_offset) / SECOND;
	make_timeline(recorder);
	writer_open(&recorder->writer, &recorder->blocks);
	open_file(recorder);
	deliver(recorder, &fact);
	for (size_t i = 0; i < facts->interface_count; i++) {
		fact.interface = facts->interfaces[i];
		deliver(recorder, &fact);
	}
	for_each_kept_record(&recorder->held, deliver, recorder);
	text_free(&recorder->held);
}

void recorder_put(void *context, const union record *record)
{
	const struct record_header *header = &record->header;
	struct recorder *recorder = context;

	if (recorder->timeline) {
		deliver(recorder, record);
		return;
	}
	keep_record(&recorder->held, record);
	if (header->type == RECORD_JOB_START)
		recorder->name.run = max_u64(recorder->name.run, record->job_start.run);
	/* Tasks run as the job's owner, but the extern step's do not. Slurm's word comes first. */
	if (recorder->name.owner == NO_OWNER && header->watched && header->pid &&
	    header->step != STEP_EXTERN)
		recorder->name.owner = header->uid;
	if (recorder->held.length > MAX_HELD)
		begin_recording(recorder);
}

void recorder_flush(struct recorder *recorder, bool must)
{
	bool has_waited = recorder->has_answer || now() >= recorder->began + WAIT_FOR_SLURM;

	if (!recorder->timeline && (must || (has_waited && recorder->name.owner != NO_OWNER)))
		begin_recording(recorder);
	if (!recorder->timeline || (!must && now() < recorder->flushed + FLUSH_INTERVAL))
		return;
	/* What could not be written may have been the very start. */
	if (!recorder->has_ended && atomic_exchange(&recorder->file->has_gap, false))
		thinner_advance(&recorder->thinner, true);
	writer_flush(&recorder->writer);
	if (recorder->blocks.length)
		recorder->flushed = now();
	send_blocks(recorder);
}

/* Gives whether the recording is of this boot, and its job had not ended. */
static bool replay_own(struct recorder *recorder, struct reader *reader)
{
	const union record *record;
	bool same_boot = false;

	while ((record = reader_next(reader)) && record->header.type != RECORD_WATCH_END) {
		if (record->header.type == RECORD_WATCH_START)
			same_boot = !strcmp(record->watch_start.boot_id, boot_id());
		recorder->has_ended |= record->header.type == RECORD_JOB_END;
		recorder->last_time = max_u64(recorder->last_time, record->header.time);
		if (record->header.type == RECORD_SEGMENT)
			note_stake(recorder, record->path.segment.id);
		timeline_put(recorder->timeline, record);
	}
	return same_boot && !recorder->has_ended;
}

struct recorder *recorder_resume(struct daemon *daemon, const struct recording_name *name)
{
	FILE *file = fdopen(disk_open_recording(&daemon->disk, name, O_RDONLY), "r");
	char *path = recording_path(name);
	struct reader *reader = file ? reader_open(file, path) : NULL;
	struct recorder *recorder = NULL;
	const char no_header[FILE_HEADER_SIZE] = "";
	bool may_go_on = false;

	if (reader && !find_recorder(daemon, name->raw_id)) {
		recorder = recorder_new(daemon, name->raw_id);
		recorder->name = *name;
		recorder->has_answer = recorder->is_replaying = true;
		make_timeline(recorder);
		may_go_on = replay_own(recorder, reader);
		writer_resume(&recorder->writer, &recorder->blocks, reader_position(reader));
		open_file(recorder);
		recorder->is_replaying = !may_go_on;
	}
	if (reader)
		reader_close(reader);
	free(path);
	if (!recorder)
		disk_end(disk_begin(&daemon->disk, name, no_header), true);
	else if (!may_go_on)
		recorder_close(recorder, true);
	return may_go_on ? recorder : NULL;
}

void recorder_close(struct recorder *recorder, bool is_finished)
{
	struct daemon *daemon = recorder->daemon;
	union record end = {
		.header = make_header(RECORD_WATCH_END, sizeof(end.watch_end), 0, NO_JOB)};

	recorder_flush(recorder, true);
	thinner_finish(&recorder->thinner);
	if (recorder->has_ended && !recorder->is_replaying)
		writer_put(&recorder->writer, &end);
	writer_flush(&recorder->writer);
	send_blocks(recorder);
	disk_end(recorder->file, is_finished);

	drop_all_stakes(recorder);
	add_counts(&daemon->counts, &recorder->counts);
	analysis_finish(recorder->analysis);
	timeline_free(recorder->timeline);
	writer_free(&recorder->writer);
	text_free(&recorder->blocks);
	TABLE_DELETE(daemon->recorders, recorder);
	free(recorder);
}
