// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/recorder.h"

#include "base/files.h"
#include "output/report.h"
#include "output/summary.h"
#include "record/reader.h"
#include "record/summary.h"
#include "record/types.h"

#include <fcntl.h>
#include <malloc.h>

/* Slurm usually answers in a hundredth of it. */
#define WAIT_FOR_SLURM (2 * SECOND)
#define MAX_OPENED 65536
#define MAX_HELD (16 << 20)
#define FLUSH_INTERVAL (500 * MILLISECOND)

struct recorder *find_recorder(const struct recorders *all, __u32 job)
{
	struct recorder *recorder;

	TABLE_FIND(all->live, job, recorder);
	return recorder;
}

struct recorder *recorder_new(struct recorders *all, __u32 job)
{
	struct recorder *recorder = allocate(sizeof(*recorder));

	recorder->job = job;
	recorder->all = all;
	recorder->has_answer = all->engine->policy.without_slurm;
	recorder->began = now();
	recorder->name = (struct recording_name){
		.owner = NO_OWNER,
		.raw_id = job,
		.id = job_id_of(job, NULL),
	};
	TABLE_ADD(all->live, job, recorder);
	return recorder;
}

static void take_report(void *context, const struct report *report)
{
	struct recorder *recorder = context;
	struct text line = {0};

	if (!report->nodes[0]->ended || recorder->is_repeat)
		return;
	recorder->summary = summary_of_report(report);
	for (size_t i = 0; i < report->finding_count; i++)
		recorder->all->findings[report->findings[i].code][report->findings[i].severity]++;
	recorder->all->jobs_recorded++;
	if (!report_has_trouble(report) && report->outcome != OUTCOME_UNKNOWN &&
	    strcmp(report->end.state, "TIMEOUT") != 0)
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
		struct segment_user *use = find_user(&recorder->all->users, segment->id, recorder);

		if (use)
			remove_user(&recorder->all->users, use, &recorder->uses,
				    segment->freed == UNKNOWN);
		if (recorder->has_ended && !recorder->is_repeat)
			leftovers_add(recorder->all->leftovers, segment);
	} else if (kind == ROW_EVENT && !recorder->is_repeat) {
		count_event(&recorder->counts, event);
		if (event->type == EVENT_OOM_KILL ||
		    (event->type == EVENT_EXIT && event->exit.crash) ||
		    (event->is_top && event->type != EVENT_EXEC && event_is_failure(event)))
			thinner_note_grave_failure(&recorder->thinner);
	}
}

static void make_timeline(struct recorder *recorder)
{
	recorder->timeline = timeline_new(take_row, recorder);
	recorder->analysis = analysis_new(take_report, recorder, false);
	engine_add_reconciler(recorder->all->engine, &recorder->reconciler, recorder->timeline,
			      recorder->job);
	recorder->thinner = (struct thinner){
		.writer = &recorder->writer,
		.timeline = recorder->timeline,
		.job = recorder->job,
		.limit = recorder->all->job_limit,
	};
}

/* The writer has just put the header there. */
static void open_file(struct recorder *recorder)
{
	if (!recorder->is_repeat)
		recorder->file =
			disk_begin(recorder->all->disk, &recorder->name, recorder->blocks.bytes);
	recorder->blocks.length = 0;
}

static void send_blocks(struct recorder *recorder)
{
	if (recorder->blocks.length && recorder->file)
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
	const struct node_facts *facts = &recorder->all->facts;
	const union record *first = (const union record *)recorder->held.bytes;
	union record fact = {.watch_start = facts->start};

	if (recorder->name.owner == NO_OWNER)
		recorder->name.owner = 0;
	slurm_first_name(recorder->name.node, node_name_ask(recorder->all->node));
	memcpy(fact.watch_start.node, recorder->name.node, NODE_NAME_SIZE);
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

	if (recorder->has_ended)
		return;
	recorder->has_missed_uses |=
		header->type == RECORD_LOST ||
		(header->type == RECORD_JOB_START && record->job_start.joined_late);
	if (header->watched)
		recorder->reconciler.is_off = false;
	if (header->type == RECORD_JOB_END) {
		if (!recorder->timeline)
			begin_recording(recorder);
		recorder->reconciler.is_off = true;
		TABLE_DELETE(recorder->all->live, recorder);
		LL_APPEND2(recorder->all->ended, recorder, next_ended);
	}
	if (recorder->timeline)
		return deliver(recorder, record);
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

void recorder_note_open(struct recorder *recorder, const struct record_open *record)
{
	struct item_key key = item_key_of(&record->identity);
	struct opened *file;

	TABLE_FIND(recorder->opened, key, file);
	if (file || find_user(&recorder->all->users, record->id, recorder))
		return;
	if (HASH_COUNT(recorder->opened) == MAX_OPENED) {
		recorder->has_missed_uses = true;
		return;
	}
	file = allocate(sizeof(*file));
	file->key = key;
	TABLE_ADD(recorder->opened, key, file);
}

/* Slurm has ended a job whose processes cannot be killed, and only its notice said so. */
static void give_up(struct recorder *recorder, struct tracked_job *job)
{
	const struct tracked_cgroup *cgroup;

	recorder->is_repeat = !recorder->timeline;
	DL_FOREACH (job->cgroups, cgroup)
		job_abandon_step(job, cgroup->step, now());
}

void recorders_take_answer(void *context, struct tracked_job *job, const struct job_part *part)
{
	struct recorder *recorder = find_recorder(context, job->id);

	recorder->has_answer = true;
	if (!part)
		return;
	if (!recorder->timeline) {
		recorder->name.run = job->run;
		recorder->name.owner = part->owner;
	} else if (recorder->file && !job_id_equal(&part->id, &recorder->name.id)) {
		disk_set_id(recorder->file, &part->id);
	}
	recorder->name.id = part->id;
	if (job->joined_late && job->steps && !job->said && part_is_final(part))
		give_up(recorder, job);
}

struct reconciler *recorders_reconciler_of(void *context, const struct tracked_job *job)
{
	struct recorder *recorder = find_recorder(context, job->id);

	if (!recorder->timeline)
		begin_recording(recorder);
	return &recorder->reconciler;
}

/* Opens the recording if it has waited long enough, or `must`; and writes what is due. */
static void flush(struct recorder *recorder, bool must)
{
	bool has_waited = recorder->has_answer || now() >= recorder->began + WAIT_FOR_SLURM;

	if (!recorder->timeline && (must || (has_waited && recorder->name.owner != NO_OWNER)))
		begin_recording(recorder);
	if (!recorder->timeline || (!must && now() < recorder->flushed + FLUSH_INTERVAL))
		return;
	/* What could not be written may have been the very start. */
	if (!recorder->has_ended && recorder->file &&
	    atomic_exchange(&recorder->file->has_gap, false))
		thinner_advance(&recorder->thinner, true);
	writer_flush(&recorder->writer);
	if (recorder->blocks.length)
		recorder->flushed = now();
	send_blocks(recorder);
}

static void write_end(struct recorder *recorder)
{
	union record end = {
		.header = make_header(RECORD_WATCH_END, sizeof(end.watch_end), 0, NO_JOB)};

	writer_flush(&recorder->writer);
	if (recorder->summary.started &&
	    recorder->writer.size + MAX_LAST_BLOCK <= recorder->all->job_limit)
		writer_end_with_summary(&recorder->writer, &recorder->summary);
	else
		writer_put(&recorder->writer, &end);
}

static void close_recorder(struct recorder *recorder, bool is_finished)
{
	struct recorders *all = recorder->all;

	flush(recorder, true);
	thinner_finish(&recorder->thinner);
	if (recorder->has_ended && !recorder->is_repeat)
		write_end(recorder);
	writer_flush(&recorder->writer);
	send_blocks(recorder);
	if (recorder->file)
		disk_end(recorder->file, is_finished);

	while (recorder->uses)
		remove_user(&all->users, recorder->uses, &recorder->uses, true);
	for (struct opened *file; (file = recorder->opened); free(file))
		TABLE_DELETE(recorder->opened, file);
	if (find_recorder(all, recorder->job) == recorder)
		TABLE_DELETE(all->live, recorder);
	engine_remove_reconciler(all->engine, &recorder->reconciler);
	add_counts(&all->counts, &recorder->counts);
	analysis_finish(recorder->analysis);
	timeline_free(recorder->timeline);
	writer_free(&recorder->writer);
	text_free(&recorder->blocks);
	free(recorder);
}

bool recorders_flush(struct recorders *all)
{
	bool any_ended = all->ended;

	for (struct recorder *ended; (ended = all->ended);) {
		all->ended = ended->next_ended;
		close_recorder(ended, true);
	}
	if (any_ended)
		malloc_trim(0);
	for (struct recorder *recorder = all->live; recorder; recorder = recorder->hh.next)
		flush(recorder, false);
	return any_ended;
}

void recorders_close(struct recorders *all)
{
	recorders_flush(all);
	while (all->live)
		close_recorder(all->live, false);
}

/* Gives whether the recording is of this boot, and its job had started and not ended. */
static bool replay_own(struct recorder *recorder, struct reader *reader, struct earlier_run *run)
{
	bool same_boot = false;
	const union record *record;

	while ((record = reader_next(reader)) && record->header.type != RECORD_WATCH_END) {
		const struct record_header *header = &record->header;

		if (header->type == RECORD_WATCH_START)
			same_boot = !strcmp(record->watch_start.boot_id, boot_id());
		else if (header->type == RECORD_JOB_START)
			run->began = min_u64(run->began, header->time);
		else if (header->type == RECORD_SEGMENT)
			add_user(&recorder->all->users, record->path.segment.id, recorder,
				 &recorder->uses);
		recorder->has_ended |= header->type == RECORD_JOB_END;
		run->last_seen = max_u64(run->last_seen, header->time);
		run->had_lasting_step |= header->watched && (header->step == STEP_BATCH ||
							     header->step == STEP_EXTERN);
		timeline_put(recorder->timeline, record);
	}
	return same_boot && run->began != NEVER && !recorder->has_ended;
}

static void resume(struct recorders *all, const struct recording_name *name, struct reader *reader)
{
	struct recorder *recorder = recorder_new(all, name->raw_id);
	union record gap = {.lost.counts[LOSS_DOWNTIME] = 1};
	struct earlier_run run = {.id = name->raw_id, .run = name->run, .began = NEVER};
	bool may_go_on;

	recorder->name = *name;
	make_timeline(recorder);
	recorder->is_repeat = true;
	may_go_on = replay_own(recorder, reader, &run);
	recorder->is_repeat = false;
	writer_resume(&recorder->writer, &recorder->blocks, reader_position(reader));
	open_file(recorder);
	if (!may_go_on) {
		recorder->is_repeat = true;
		return close_recorder(recorder, true);
	}
	gap.header = make_header(RECORD_LOST, sizeof(gap.lost), 0, recorder->job);
	recorder_put(recorder, &gap);
	/* To find its processes gone would date its end to now. */
	recorder->reconciler.is_off = !lifecycle_resume(&all->engine->lifecycle, &run);
}

static void resume_or_close(struct recorders *all, const struct recording_name *name)
{
	const char no_header[FILE_HEADER_SIZE] = "";
	FILE *file = fdopen(directory_open_recording(&all->disk->directory, name, O_RDONLY), "r");
	char *path = recording_path(name);
	struct reader *reader = file ? reader_open(file, path) : NULL;

	if (reader && !find_recorder(all, name->raw_id))
		resume(all, name, reader);
	else
		disk_end(disk_begin(all->disk, name, no_header), true);
	if (reader)
		reader_close(reader);
	free(path);
}

void recorders_resume(struct recorders *all, const char *node)
{
	for (size_t i = 0; i < all->left_open_count; i++) {
		const struct recording_name *name = &all->left_open[i];
		const struct recorder *live = find_recorder(all, name->raw_id);

		/* A job that was joined a moment ago may have come upon its own file. */
		if (!strcmp(name->node, node) &&
		    !(live && live->name.start == name->start && !strcmp(live->name.node, node)))
			resume_or_close(all, name);
	}
}
