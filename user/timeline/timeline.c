// SPDX-License-Identifier: GPL-2.0-only
/* Jobs, the clock, and the way from a record to its handler. */
#include "timeline/state.h"

#include "record/types.h"
#include "timeline/activity.h"
#include "timeline/checkpoints.h"
#include "timeline/connections.h"
#include "timeline/failures.h"
#include "timeline/inspections.h"
#include "timeline/mappings.h"
#include "timeline/memory.h"
#include "timeline/messages.h"
#include "timeline/names.h"

#include <stdio.h>

struct timeline *timeline_new(row_consumer *consume, void *context)
{
	struct timeline *timeline = allocate(sizeof(*timeline));

	timeline->consume = consume;
	timeline->context = context;
	timeline->node.time = &timeline->time;
	timeline->last_segment_number = &timeline->own_last_segment_number;
	return timeline;
}

void timeline_share_numbers(struct timeline *timeline, struct timeline *with)
{
	timeline->last_segment_number = with->last_segment_number;
}

void timeline_set_instance(struct timeline *timeline, __u64 instance)
{
	timeline->instance = instance;
}

struct job *find_job(struct timeline *timeline, __u32 id)
{
	struct job *job;

	TABLE_FIND(timeline->jobs, id, job);
	return job;
}

struct job *watched_job(struct timeline *timeline)
{
	return timeline->header->watched ? find_job(timeline, timeline->header->job) : NULL;
}

struct row_process row_process_of(const struct record_header *header, const char *comm)
{
	return (struct row_process){header->step, header->pid, header->ppid, header->uid,
				    comm,	  NULL,	       UNKNOWN};
}

void set_actor(struct event *event, const struct record_header *header, const char *comm)
{
	bool inside = header->job == event->of.job;

	event->process =
		(struct row_process){NO_STEP, UNKNOWN, UNKNOWN, UNKNOWN, NULL, NULL, UNKNOWN};
	event->actor_job = UNKNOWN;
	if (!header->pid)
		return;
	event->process = row_process_of(header, comm);
	if (!inside) {
		event->process.step = NO_STEP;
		event->actor_job = header->job;
	}
}

static void name_program(struct timeline *timeline, struct row_process *actor)
{
	const struct process *process = find_process(timeline, actor->pid);

	if (process) {
		actor->program = process->row.process.program;
		actor->rank = process->row.process.rank;
	}
}

struct event begin_event(struct timeline *timeline, struct job *job, enum event_type type)
{
	struct event event = {
		.of = job->summary.of,
		.type = type,
		.event = event_names[type],
		.time = timeline->time,
		.elapsed = timeline->time - job->started,
		.segment = UNKNOWN,
		.address = UNKNOWN,
		.bytes = UNKNOWN,
		.resident = UNKNOWN,
		.status = UNKNOWN,
		.duration = UNKNOWN,
	};

	set_actor(&event, timeline->header, timeline->comm);
	name_program(timeline, &event.process);
	return event;
}

struct event begin_past_event(struct timeline *timeline, struct job *job, enum event_type type,
			      __u64 time, const struct row_process *process)
{
	struct event event = begin_event(timeline, job, type);

	event.time = time;
	event.elapsed = time - job->started;
	event.process = *process;
	event.process.program = NULL;
	name_program(timeline, &event.process);
	event.actor_job = UNKNOWN;
	return event;
}

void emit(struct timeline *timeline, struct job *job, const struct event *event)
{
	job->summary.events[event->type]++;
	job->summary.failures[event->type] += event_is_failure(event);
	if (event->is_top || event->type == EVENT_EXIT)
		follow_script(job, event);
	timeline->consume(timeline->context, ROW_EVENT, event);
}

void close_job(struct timeline *timeline, struct job *job, bool ended)
{
	struct pile pile;

	if (ended && (timeline->node.is_thinned || job->summary.is_unseen))
		abandon_segments(timeline, job);
	if (!ended) {
		list_waiting(timeline, job, UNKNOWN);
		job->summary.pile = measure_pile(timeline, job, &pile);
	}
	list_holders(timeline, job);
	close_connections(timeline, job);
	close_processes(timeline, job);
	close_segments(timeline, job);
	finish_peaks(job);
	job->summary.ended = ended;
	job->summary.cpu =
		timeline->node.start.has_cpu_and_crashes && !(ended && job->summary.is_unseen)
			? max_u64(job->summary.cpu, job->ended_cpu)
			: UNKNOWN;
	job->summary.time = timeline->time;
	job->summary.elapsed = timeline->time - job->started;
	add_only_memory_row(timeline, job);
	finish_ending(timeline, job);
	if (ended) {
		struct event event = begin_event(timeline, job, EVENT_JOB_END);

		event.status = job->summary.end.status;
		event.detail = job->summary.end.source ? job->summary.end.state : NULL;
		emit(timeline, job, &event);
	}
	timeline->consume(timeline->context, ROW_SUMMARY, &job->summary);
	TABLE_DELETE(timeline->jobs, job);
	free(job->allocation);
	free(job);
}

static void on_job_end(struct timeline *timeline)
{
	struct job *job = find_job(timeline, timeline->header->job);

	if (job)
		close_job(timeline, job, true);
}

static void on_job_start(struct timeline *timeline, const struct record_job_start *record)
{
	struct job *job = find_job(timeline, record->header.job);
	struct event event;

	if (job && timeline->in_checkpoint && job->summary.of.run == record->run) {
		job->unconfirmed = false;
		return;
	}
	on_job_end(timeline);
	job = allocate(sizeof(*job));
	job->id = record->header.job;
	job->started =
		record->joined_late ? record->header.time + timeline->clock_offset : timeline->time;
	job->summary.of = (struct row_job){timeline->node.start.node, job->id, record->run,
					   &timeline->node, timeline->instance};
	job->summary.only_some_steps = record->only_some_steps;
	job->summary.peaks =
		(struct peaks){UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
	job->summary.end.status = UNKNOWN;
	job->summary.joined_late = record->joined_late;
	TABLE_ADD(timeline->jobs, id, job);
	event = begin_event(timeline, job, EVENT_JOB_START);
	event.detail = record->joined_late ? "joined late" : NULL;
	emit(timeline, job, &event);
}

static void on_allocation(struct timeline *timeline, const struct record_allocation *record)
{
	struct job *job = find_job(timeline, record->header.job);

	if (!job || job->allocation)
		return;
	node_facts_take(&timeline->node, (const union record *)record);
	job->summary.allocation = job->allocation = allocate(sizeof(*record));
	*job->allocation = *record;
	timeline->consume(timeline->context, ROW_ALLOCATION,
			  &(struct allocation_row){job->summary.of, job->allocation});
}

/* Unless it is known whose records they were, every running job is told. */
static void on_lost(struct timeline *timeline, const struct record_lost *record)
{
	timeline->has_lost = true;
	timeline->in_checkpoint = false;
	if (record->counts[LOSS_DOWNTIME]) {
		timeline->node.is_thinned = false;
		timeline->has_unfollowed = true;
		for (struct segment *at = timeline->segments; at; at = at->hh.next)
			at->is_unfollowed = true;
	}
	timeline->node.is_thinned |= record->counts[LOSS_THINNED] > 0;
	for (struct job *job = timeline->jobs; job; job = job->hh.next) {
		struct event event = begin_event(timeline, job, EVENT_LOST);
		char count[24];
		__u64 total = 0;

		if (record->header.job != NO_JOB && record->header.job != job->id)
			continue;
		job->summary.is_unseen |= record->counts[LOSS_DOWNTIME] > 0;
		for (int loss = 0; loss < LOSS_COUNT; loss++) {
			job->summary.losses[loss] += record->counts[loss];
			total += record->counts[loss];
		}
		(void)snprintf(count, sizeof(count), "%llu", total);
		event.detail = count;
		event.lost.counts = record->counts;
		event.lost.are_its_own = record->header.job != NO_JOB;
		emit(timeline, job, &event);
	}
	free_overdue_segments(timeline);
}

static void on_list_holders(struct timeline *timeline)
{
	for (struct job *job = timeline->jobs; job; job = job->hh.next)
		list_holders(timeline, job);
}

static void on_watch_end(struct timeline *timeline, bool cut_short)
{
	while (timeline->jobs) {
		timeline->jobs->summary.cut_short = cut_short;
		close_job(timeline, timeline->jobs, false);
	}
}

static void take_fact(struct timeline *timeline, const union record *record)
{
	if (record->header.type == RECORD_WATCH_START)
		timeline->clock_offset = record->watch_start.clock_offset;
	if (record->header.type == RECORD_ALLOCATION)
		on_allocation(timeline, &record->allocation);
	else if (record->header.type == RECORD_SLURM_STATE)
		on_slurm_state(timeline, &record->slurm_state);
	else if (record->header.type == RECORD_MEMORY_KILL)
		on_memory_kill(timeline, &record->memory_kill);
	else if (record->header.type == RECORD_TOTALS)
		on_totals(timeline, &record->totals);
	else
		node_facts_take(&timeline->node, record);
}

bool timeline_is_changed_by(struct timeline *timeline, const union record *record)
{
	return record->header.type != RECORD_SAMPLE || sample_is_news(timeline, &record->segment);
}

void timeline_put(struct timeline *timeline, const union record *record)
{
	if (record_is(record, TYPE_FACT))
		return take_fact(timeline, record);
	timeline->header = &record->header;
	memcpy(timeline->comm, record->header.comm, COMM_SIZE);
	/* Records come in the order of cause and effect, but two CPUs' stamps may cross by a hair.
	 */
	timeline->time = max_u64(timeline->time, record->header.time + timeline->clock_offset);
	if (timeline->has_unfollowed && record->header.pid && watched_job(timeline))
		watched_job(timeline)->summary.is_unseen = false;

	switch (record->header.type) {
	case RECORD_WATCH_END:
		return on_watch_end(timeline, record->watch_end.cut_short);
	case RECORD_JOB_START:
		return on_job_start(timeline, &record->job_start);
	case RECORD_JOB_END:
		return on_job_end(timeline);
	case RECORD_LOST:
		return on_lost(timeline, &record->lost);
	case RECORD_FORK:
		return on_fork(timeline, &record->fork);
	case RECORD_PROGRAM:
		return on_program(timeline, &record->program);
	case RECORD_MESSAGE:
		return on_message(timeline, &record->message);
	case RECORD_CRASH:
		return on_crash(timeline, &record->crash);
	case RECORD_EXEC:
		return on_exec(timeline, &record->path);
	case RECORD_EXIT:
		return on_exit_record(timeline, &record->exit);
	case RECORD_OOM_KILL:
		return on_oom_kill(timeline, &record->oom_kill);
	case RECORD_SEGMENT:
		return on_segment(timeline, &record->path);
	case RECORD_RESIZE:
		return on_resize(timeline, &record->segment);
	case RECORD_SAMPLE:
		return on_sample(timeline, &record->segment);
	case RECORD_FREE:
		return on_free(timeline, &record->segment);
	case RECORD_UNLINK:
		return on_unlink(timeline, &record->path);
	case RECORD_RENAME:
		return on_removal(timeline, &record->path, EVENT_RENAME);
	case RECORD_RMDIR:
		return on_removal(timeline, &record->path, EVENT_RMDIR);
	case RECORD_NAME:
		return on_name(timeline, &record->path);
	case RECORD_MAP:
		return on_map(timeline, &record->map);
	case RECORD_UNMAP:
		return on_unmap(timeline, &record->range);
	case RECORD_ADVISE:
		return on_advise(timeline, &record->range);
	case RECORD_REMAP:
		return on_remap(timeline, &record->remap);
	case RECORD_CONNECT_START:
		return on_connect_start(timeline, &record->connect);
	case RECORD_CONNECT_END:
		return on_connect_end(timeline, &record->connect);
	case RECORD_LISTEN:
		return on_listen(timeline, &record->listen);
	case RECORD_CALL_FAILED:
		return on_call_failed(timeline, &record->failure);
	case RECORD_PATH_FAILED:
		return on_path_failed(timeline, &record->path);
	case RECORD_SIGNAL:
		return on_signal(timeline, &record->signal);
	case RECORD_ADOPT:
		return on_adopt(timeline);
	case RECORD_PROCESS:
		return on_process(timeline, &record->process);
	case RECORD_ACTIVITY:
		return on_activity(timeline, &record->activity);
	case RECORD_DESCRIPTOR:
		return on_descriptor(timeline, &record->segment);
	case RECORD_PROCESS_DONE:
		return on_process_done(timeline);
	case RECORD_PROCESS_GONE:
		return on_process_gone(timeline);
	case RECORD_MEMORY:
		return on_memory(timeline, find_job(timeline, record->header.job), &record->memory);
	case RECORD_LIST_HOLDERS:
		return on_list_holders(timeline);
	case RECORD_CHECKPOINT_BEGIN:
		return on_checkpoint_begin(timeline, &record->checkpoint);
	case RECORD_CHECKPOINT_END:
		return on_checkpoint_end(timeline);
	default:
		return;
	}
}

bool timeline_keeps_to_node(struct timeline *timeline, const union record *record)
{
	const struct segment *segment = record_is(record, TYPE_LOCAL_IF_NUMBERED)
						? find_segment(timeline, record->segment.segment.id)
						: NULL;

	return record_is(record, TYPE_LOCAL) || (segment && segment->number);
}

static void discard_row(void *context, enum row_kind kind, const void *row)
{
	(void)context, (void)kind, (void)row;
}

void timeline_free(struct timeline *timeline)
{
	static const struct record_header nobody = {.job = NO_JOB, .step = NO_STEP};

	if (!timeline)
		return;
	timeline->consume = discard_row;
	timeline->header = &nobody;
	on_watch_end(timeline, false);
	forget_segments(timeline);
	node_facts_free(&timeline->node);
	text_free(&timeline->path);
	text_free(&timeline->errors);
	text_free(&timeline->output);
	free(timeline);
}
