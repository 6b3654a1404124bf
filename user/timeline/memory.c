// SPDX-License-Identifier: GPL-2.0-only
/* The job's memory over time, and who held it at an OOM kill. */
#include "timeline/memory.h"

#include "timeline/activity.h"
#include "timeline/inspections.h"
#include "timeline/segments.h"

/* How far apart the kills of one shortage may be. */
#define ONE_SHORTAGE (2 * SECOND)

static void count_nameless(const struct timeline *timeline, struct job *job)
{
	__u64 nameless = 0, deleted = 0;

	/* Huge pages are not charged as shared memory. */
	for (const struct segment *segment = timeline->segments; segment;
	     segment = segment->hh.next) {
		if (!segment->named && !segment->is_huge && find_use(segment, job)) {
			nameless += segment->resident;
			deleted += is_deleted(segment) ? segment->resident : 0;
		}
	}
	/* A page is charged to whoever touched it first, who may have been an outsider. */
	job->memory.shmem_deleted = min_u64(nameless, job->memory.use.shmem);
	job->memory.deleted = min_u64(deleted, job->memory.use.shmem);
}

static void add_to_curve(const struct timeline *timeline, struct job *job, __u64 bytes)
{
	struct memory_curve *curve = &job->summary.curve;
	__u64 elapsed = timeline->time - job->started, *point;

	for (curve->span = max_u64(curve->span, 10 * MILLISECOND);
	     elapsed / curve->span >= CURVE_POINTS; curve->span *= 2)
		for (size_t i = 0; i < CURVE_POINTS; i++)
			curve->bytes[i] = 2 * i < CURVE_POINTS ? max_u64(curve->bytes[2 * i],
									 curve->bytes[2 * i + 1])
							       : 0;
	point = &curve->bytes[elapsed / curve->span];
	*point = max_u64(*point, max_u64(bytes, 1));
}

void on_memory(struct timeline *timeline, struct job *job, const struct record_memory *record)
{
	const struct memory_use *use = &record->use;

	if (!job)
		return;
	if (use->anon != UNKNOWN && use->shmem != UNKNOWN) {
		raise_peak(&job->summary.peaks.anon, use->anon);
		raise_peak(&job->summary.peaks.shmem, use->shmem);
		raise_peak(&job->summary.peaks.at_least, memory_need(use, &record->pressure));
		raise_peak(&job->summary.peaks.limit, use->limit);
		add_to_curve(timeline, job, use->anon + use->shmem);
	}
	note_swap(job, record->pressure.swap);
	if (record->pressure.request)
		raise_peak(&job->summary.peaks.request, record->pressure.request);
	if (use->kernel != UNKNOWN)
		job->peak_kernel_memory = max_u64(job->peak_kernel_memory, use->kernel);
	job->memory = (struct memory_row){
		.of = job->summary.of,
		.time = timeline->time,
		.use = record->use,
		.cpu = note_cpu_use(timeline, job, record->cpu),
		.pressure = record->pressure,
		.is_blocked = record->cpu.blocked,
	};
	count_nameless(timeline, job);
	timeline->consume(timeline->context, ROW_MEMORY, &job->memory);
}

/* Its cgroup is gone, but each exit has told the process's peak and the job's limit. */
void add_only_memory_row(struct timeline *timeline, struct job *job)
{
	const struct peaks *peaks = &job->summary.peaks;

	if (job->memory.time || !timeline->node.start.has_activity)
		return;
	job->memory = (struct memory_row){
		.of = job->summary.of,
		.time = timeline->time,
		.use = {peaks->anon == UNKNOWN ? peaks->at_least : peaks->anon, peaks->shmem,
			UNKNOWN, UNKNOWN, peaks->limit},
		.shmem_deleted = UNKNOWN,
		.cpu = job->summary.cpu,
	};
	timeline->consume(timeline->context, ROW_MEMORY, &job->memory);
}

static struct share share_of(const struct process *process, struct rss rss)
{
	struct share share = {.pid = process->pid, .rss = rss, .held = rss.anon + rss.shmem};

	memccpy(share.program, *process->program ? process->program : process->comm, '\0',
		sizeof(share.program));
	return share;
}

static void take_account(struct timeline *timeline, struct process *victim, struct rss rss)
{
	struct job *job = victim->job;
	struct oom_account *account = &job->summary.oom;

	*account = (struct oom_account){
		.victim = share_of(victim, rss),
		.memory = job->memory,
		.time = timeline->time,
	};
	for (struct process *process = timeline->processes; process; process = process->hh.next) {
		struct share share = share_of(process, process->rss);

		if (process->job == job && process != victim && process->sampled)
			RANK(account->others, account->other_count, share, held);
	}
	list_holders(timeline, job);
}

/*
 * The kernel side blames the node when no cgroup is full. But one victim may give its memory back
 * after the next has been chosen and before that is marked.
 */
static const struct record_oom_kill *with_true_limit(struct job *job,
						     const struct record_oom_kill *record)
{
	struct record_oom_kill *last = &job->last_oom_kill;

	if (record->scope == OOM_NODE && last->scope != OOM_NODE &&
	    record->header.time < last->header.time + ONE_SHORTAGE &&
	    (last->scope != OOM_STEP || last->header.step == record->header.step))
		last->rss = record->rss;
	else
		*last = *record;
	return last;
}

void on_oom_kill(struct timeline *timeline, const struct record_oom_kill *record)
{
	static const char *const scopes[] = {
		[OOM_NODE] = "node",
		[OOM_ANCESTOR] = "ancestor",
		[OOM_JOB] = "job",
		[OOM_STEP] = "step",
	};
	struct process stand_in, *victim = oom_victim(timeline, &stand_in);
	struct event event;
	struct pile pile;

	/* A group kill may mark a second thread of its first victim. */
	if (!victim || victim->oom_killed)
		return;
	victim->oom_killed = true;
	record = with_true_limit(victim->job, record);
	event = begin_event(timeline, victim->job, EVENT_OOM_KILL);
	event.resident = record->rss.anon + record->rss.shmem + record->rss.file;
	event.bytes = record->limit ? record->limit : UNKNOWN;
	event.oom.rss = record->rss;
	event.oom.swap = note_swap(victim->job, record->scope >= OOM_JOB ? record->swap : 0);
	event.oom.scope = record->scope % ARRAY_SIZE(scopes);
	event.detail = scopes[event.oom.scope];
	raise_peak(&victim->job->summary.peaks.anon, record->rss.anon);
	raise_peak(&victim->job->summary.peaks.shmem, record->rss.shmem);
	raise_peak(&victim->job->summary.peaks.at_least,
		   record->scope >= OOM_JOB ? event.bytes + event.oom.swap
					    : record->rss.anon + record->rss.shmem);
	if (record->scope >= OOM_JOB)
		add_to_curve(timeline, victim->job, record->limit);
	if (!victim->job->summary.oom.time) {
		take_account(timeline, victim, record->rss);
		event.pile = measure_pile(timeline, victim->job, &pile);
	}
	emit(timeline, victim->job, &event);
}

void on_memory_kill(struct timeline *timeline, const struct record_memory_kill *record)
{
	struct job *job = find_job(timeline, record->header.job);

	if (job && !job->summary.memory_kill.time)
		job->summary.memory_kill = (struct memory_kill){
			.time = record->header.time + timeline->clock_offset,
			.used = record->used < UNLIMITED ? record->used : 0,
			.limit = record->limit < UNLIMITED ? record->limit : 0,
			.is_virtual = record->is_virtual,
		};
}
