// SPDX-License-Identifier: GPL-2.0-only
/* What each process does, and the job's CPU time. */
#include "timeline/activity.h"

#include "timeline/messages.h"

#include "record/encoding.h"

/* Over less, the time that sampling itself takes would show in a rate. */
#define SHORTEST_RATE (900 * MILLISECOND)

static __u64 time_of(const struct timeline *timeline, __u64 monotonic)
{
	return monotonic ? min_u64(monotonic + timeline->clock_offset, timeline->time) : 0;
}

static struct activity_row row_of(const struct timeline *timeline, const struct process *process)
{
	return (struct activity_row){
		.of = process->row.of, .process = process->row.process, .time = timeline->time};
}

static void keep_activity(struct process *process, const struct record_activity *record)
{
	static __u8 bytes[MAX_ENCODED_RECORD];
	const __u8 *end =
		put_record(bytes, (const union record *)record, &(struct record_header){0});

	process->activity.length = 0;
	text_add_bytes(&process->activity, (const char *)bytes, end - bytes);
}

bool read_activity(const struct process *process, union record *record)
{
	const __u8 *bytes = (const __u8 *)process->activity.bytes;

	if (!bytes || !get_record(&(struct cursor){bytes, bytes + process->activity.length, false},
				  record, &(struct record_header){0}))
		return false;
	record->activity.flags &= ~ACTIVITY_AT_STOP;
	return true;
}

void on_activity(struct timeline *timeline, const struct record_activity *record)
{
	struct process *process = known_process(timeline);
	struct activity_row row;

	if (!process)
		return;
	keep_activity(process, record);
	process->row.cpu = record->counters.cpu;
	if (record->flags & ACTIVITY_AT_STOP)
		process->job->ending.continued = timeline->time;
	row = row_of(timeline, process);
	row.started = time_of(timeline, record->started);
	row.progress_time = time_of(timeline, record->progress_time);
	row.write_time = time_of(timeline, record->write_time);
	row.activity = record;
	timeline->consume(timeline->context, ROW_ACTIVITY, &row);
}

void tell_message(struct timeline *timeline, const struct process *process)
{
	struct activity_row row = row_of(timeline, process);
	struct message message;

	if (!process->activity.length)
		return;
	message = read_message(timeline, process->message);
	row.message = &message;
	timeline->consume(timeline->context, ROW_ACTIVITY, &row);
}

__u64 note_cpu_use(struct timeline *timeline, struct job *job, struct cpu_use use)
{
	struct job_summary *summary = &job->summary;
	__u64 span = timeline->time - max_u64(job->rate_time, job->started);
	double cpus = (double)use.running;

	if (!timeline->node.start.has_activity)
		return UNKNOWN;
	summary->cpu = max_u64(summary->cpu, job->ended_cpu + use.time);
	if (span >= SHORTEST_RATE) {
		double rate = (double)(summary->cpu - job->rate_cpu) / (double)span;

		cpus = rate > cpus ? rate : cpus;
		job->rate_time = timeline->time;
		job->rate_cpu = summary->cpu;
	}
	if (cpus > summary->peak_cpus)
		summary->peak_cpus = cpus;
	return summary->cpu;
}
