// SPDX-License-Identifier: GPL-2.0-only
/* All that is alive, stated again as records; and resyncing a timeline from such records. */
#include "timeline/checkpoints.h"

#include "timeline/activity.h"
#include "timeline/address_space.h"
#include "timeline/connections.h"
#include "timeline/segments.h"

struct restating {
	const struct timeline *timeline;
	record_consumer *consume;
	void *context;
	bool lacks_segments;
	union record record;
};

static void *begin(struct restating *out, int type, size_t size, const struct job *job)
{
	const struct timeline *timeline = out->timeline;

	memset(&out->record, 0, size);
	out->record.header = make_header(type, size, timeline->time - timeline->clock_offset,
					 job ? job->id : NO_JOB);
	out->record.header.watched = job != NULL;
	return &out->record;
}

static void *begin_about(struct restating *out, int type, size_t size, const struct job *job,
			 const struct row_process *process)
{
	struct record_header *header = begin(out, type, size, job);

	header->step = process->step;
	header->pid = process->pid;
	header->ppid = process->ppid;
	header->uid = process->uid;
	memcpy(header->comm, process->comm, COMM_SIZE);
	return header;
}

static void send(struct restating *out)
{
	out->consume(out->context, &out->record);
}

static void send_copy(struct restating *out, const void *record, size_t size)
{
	memcpy(&out->record, record, size);
	send(out);
}

static struct segment_state state_of(const struct segment *segment)
{
	return (struct segment_state){
		.id = segment->id,
		.bytes = segment->bytes,
		.resident = segment->resident,
		.links = segment->named,
		.flags = SEGMENT_FOUND | (segment->is_internal ? SEGMENT_INTERNAL : 0) |
			 (segment->is_huge ? SEGMENT_HUGE : 0),
	};
}

static void send_name(struct restating *out, int type, const struct use *use,
		      const struct segment *segment, struct other_name name)
{
	struct record_path *record =
		begin(out, type, offsetof(struct record_path, text), use ? use->job : NULL);
	const char *key = segment->is_internal ? after_prefix(name.path, "sysv:0x") : NULL;
	char *end = record->text;

	record->header.pid = use && use->row.creator_pid != UNKNOWN ? use->row.creator_pid : 0;
	/* A time before the checkpoint's own is that of the segment's deletion. */
	if (use && use->is_timed)
		record->header.time = min_u64(use->row.piled_since, out->timeline->time - 1) -
				      out->timeline->clock_offset;
	record->segment = state_of(segment);
	record->identity = segment->identity;
	record->name_id = name.id;
	/* As the kernel spells it. */
	if (key)
		end = stpcpy(end, "SYSV");
	name.path = key ? (char *)key : name.path;
	end = mempcpy(end, name.path, strnlen(name.path, PATH_TEXT_SIZE - sizeof("SYSV")));
	*end++ = '\0';
	record->header.size += end - record->text;
	send(out);
}

static void restate_segment(struct restating *out, const struct segment *segment)
{
	struct other_name own = {segment->name_id, segment->name};

	if (!segment->uses)
		send_name(out, RECORD_SEGMENT, NULL, segment, own);
	for (const struct use *use = segment->uses; use; use = use->next)
		send_name(out, RECORD_SEGMENT, use, segment, own);
	for (size_t i = 0; i < segment->other_name_count; i++)
		send_name(out, RECORD_NAME, NULL, segment, segment->other_names[i]);
	if (segment->other_name_count)
		send_name(out, RECORD_NAME, NULL, segment, own);
}

static void restate_mapping(struct restating *out, const struct process *process,
			    const struct mapping *mapping)
{
	struct record_map *record =
		begin_about(out, RECORD_MAP, sizeof(*record), process->job, &process->row.process);

	record->segment = state_of(mapping->use->segment);
	record->address = mapping->start;
	record->length = mapping->end - mapping->start;
	record->offset = mapping->start - mapping->origin;
	record->attachment = mapping->attachment;
	record->call = CALL_NONE;
	record->dont_fork = mapping->dont_fork;
	send(out);
}

static void restate_program(struct restating *out, const struct process *process)
{
	struct record_program *record = begin_about(out, RECORD_PROGRAM, sizeof(*record),
						    process->job, &process->row.process);

	record->rank = process->row.process.rank + 1;
	memcpy(record->script, process->program, sizeof(process->program));
	send(out);
}

static void restate_holds(struct restating *out, const struct process *process)
{
	for (struct mapping *at = first_in(process, EVERYWHERE); at;
	     at = first_in(process, at->end, ~0ULL))
		if (at->use->segment)
			restate_mapping(out, process, at);
	for (size_t i = 0; i < process->descriptor_count; i++) {
		struct record_segment *held = begin_about(out, RECORD_DESCRIPTOR, sizeof(*held),
							  process->job, &process->row.process);

		/* GONE leaves its figures as they have just been stated. */
		held->segment = (struct segment_state){.id = process->descriptors[i],
						       .flags = SEGMENT_GONE};
		send(out);
	}
}

static void restate_process(struct restating *out, const struct process *process)
{
	const struct row_process *who = &process->row.process;
	const struct address_space *space = process->space;
	struct record_process *record =
		begin_about(out, RECORD_PROCESS, sizeof(*record), process->job, who);

	record->started = process->started;
	record->memory_id = space ? space->owner : process->pid;
	record->rss = process->rss;
	record->peak_rss = process->row.peak_rss == UNKNOWN ? 0 : process->row.peak_rss;
	record->is_snapshot = true;
	record->may_share_memory = space && space->users > 1;
	send(out);
	restate_program(out, process);
	if (!out->lacks_segments)
		restate_holds(out, process);
	begin_about(out, RECORD_PROCESS_DONE, sizeof(struct record_bare), process->job, who);
	send(out);
	if (read_activity(process, &out->record))
		send(out);
}

static void restate_connection(struct restating *out, const struct connection *connection)
{
	struct record_connect *record = begin_about(out, RECORD_CONNECT_START, sizeof(*record),
						    connection->job, &connection->row.process);

	record->id = connection->id;
	record->local = connection->row.local;
	record->remote = connection->row.remote;
	record->network = connection->network;
	memcpy(record->interface, connection->interface, INTERFACE_SIZE);
	send(out);
}

static void restate_job(struct restating *out, const struct job *job)
{
	struct record_job_start *record = begin(out, RECORD_JOB_START, sizeof(*record), job);

	record->header.time = job->started - out->timeline->clock_offset;
	record->run = job->summary.of.run;
	record->joined_late = true;
	record->only_some_steps = job->summary.only_some_steps;
	send(out);
	if (job->allocation)
		send_copy(out, job->allocation, sizeof(*job->allocation));
}

static void restate(const struct timeline *timeline, bool lacks_segments, record_consumer *consume,
		    void *context)
{
	struct restating out = {.timeline = timeline,
				.consume = consume,
				.context = context,
				.lacks_segments = lacks_segments};
	const struct node_facts *node = &timeline->node;

	send_copy(&out, &node->start, sizeof(node->start));
	begin(&out, RECORD_CHECKPOINT_BEGIN, sizeof(struct record_checkpoint), NULL);
	out.record.checkpoint.lacks_segments = lacks_segments;
	send(&out);
	for (size_t i = 0; i < node->interface_count; i++)
		send_copy(&out, &node->interfaces[i], sizeof(node->interfaces[i]));
	for (const struct job *job = timeline->jobs; job; job = job->hh.next)
		restate_job(&out, job);
	for (const struct segment *at = timeline->segments; at && !lacks_segments; at = at->hh.next)
		restate_segment(&out, at);
	for (const struct process *at = timeline->processes; at; at = at->hh.next)
		restate_process(&out, at);
	for (const struct connection *at = timeline->connections; at; at = at->hh.next)
		restate_connection(&out, at);
	for (const struct segment *at = timeline->in_doubt; at && !lacks_segments; at = at->next)
		if (at->early_free)
			send_copy(&out, at->early_free, sizeof(*at->early_free));
	begin(&out, RECORD_CHECKPOINT_END, sizeof(struct record_bare), NULL);
	send(&out);
}

void timeline_restate(const struct timeline *timeline, record_consumer *consume, void *context)
{
	restate(timeline, false, consume, context);
}

void timeline_restate_without_segments(const struct timeline *timeline, record_consumer *consume,
				       void *context)
{
	restate(timeline, true, consume, context);
}

void timeline_restate_segment(const struct timeline *timeline, __u64 id, record_consumer *consume,
			      void *context)
{
	struct restating out = {.timeline = timeline, .consume = consume, .context = context};
	const struct segment *segment = find_segment((struct timeline *)timeline, id);

	if (segment)
		restate_segment(&out, segment);
}

_Static_assert(EVENT_TYPE_COUNT <= EVENT_TYPE_ROOM, "a record_totals has a count for each");

void timeline_state_totals(const struct timeline *timeline, __u32 id, record_consumer *consume,
			   void *context)
{
	struct restating out = {.timeline = timeline, .consume = consume, .context = context};
	const struct job *job = find_job((struct timeline *)timeline, id);
	struct record_totals *record = begin(&out, RECORD_TOTALS, sizeof(*record), job);

	if (!job)
		return;
	memcpy(record->events, job->summary.events, sizeof(job->summary.events));
	memcpy(record->failures, job->summary.failures, sizeof(job->summary.failures));
	record->processes = job->summary.processes;
	record->segments = job->summary.segments;
	record->connects = job->summary.connects;
	record->freed = job->summary.freed;
	record->cpu = job->ended_cpu;
	record->peak = job->summary.peaks.at_least;
	send(&out);
}

void on_totals(struct timeline *timeline, const struct record_totals *record)
{
	struct job *job = find_job(timeline, record->header.job);

	if (!job)
		return;
	memcpy(job->summary.events, record->events, sizeof(job->summary.events));
	memcpy(job->summary.failures, record->failures, sizeof(job->summary.failures));
	job->summary.processes = record->processes;
	job->summary.segments = record->segments;
	job->summary.connects = record->connects;
	job->summary.freed = record->freed;
	job->ended_cpu = max_u64(job->ended_cpu, record->cpu);
	raise_peak(&job->summary.peaks.at_least, record->peak);
}

void on_checkpoint_begin(struct timeline *timeline, const struct record_checkpoint *record)
{
	timeline->in_checkpoint = true;
	for (struct job *at = timeline->jobs; at; at = at->hh.next) {
		at->unconfirmed = true;
		if (record->lacks_segments)
			abandon_segments(timeline, at);
	}
	for (struct segment *at = timeline->segments; at; at = at->hh.next)
		at->unconfirmed = true;
	for (struct process *at = timeline->processes; at; at = at->hh.next)
		at->unconfirmed = true;
	for (struct connection *at = timeline->connections; at; at = at->hh.next)
		at->unconfirmed = true;
}

void on_checkpoint_end(struct timeline *timeline)
{
	struct connection *connection, *next_connection;
	struct process *process, *next_process;
	struct segment *segment, *next_segment;
	struct job *job, *next_job;

	if (!timeline->in_checkpoint)
		return;
	timeline->in_checkpoint = timeline->node.is_thinned = false;
	HASH_ITER (hh, timeline->connections, connection, next_connection)
		if (connection->unconfirmed)
			close_connection(timeline, connection);
	HASH_ITER (hh, timeline->processes, process, next_process)
		if (process->unconfirmed)
			close_unseen(timeline, process);
	HASH_ITER (hh, timeline->segments, segment, next_segment)
		if (segment->unconfirmed)
			free_unseen(timeline, segment);
	HASH_ITER (hh, timeline->jobs, job, next_job)
		if (job->unconfirmed)
			close_job(timeline, job, true);
}
