// SPDX-License-Identifier: GPL-2.0-only
/* The job's memory over time, and who held it at an OOM kill. */
#include "timeline/model.h"

static __u64 deleted_bytes(const struct timeline *timeline, const struct job *job)
{
	__u64 bytes = 0;

	/* Huge pages are not charged as shared memory. */
	for (const struct segment *segment = timeline->segments; segment;
	     segment = segment->hh.next)
		if (!segment->named && !segment->is_huge && find_use(segment, job))
			bytes += segment->resident;
	return bytes;
}

void on_memory(struct timeline *timeline, struct job *job, const struct record_memory *record)
{
	if (!job)
		return;
	job->memory = (struct memory_row){
		.of = job->summary.of,
		.time = timeline->time,
		.use = record->use,
		/* A page is charged to whoever touched it first, who may have been an outsider. */
		.shmem_deleted = min_u64(deleted_bytes(timeline, job), record->use.shmem),
	};
	timeline->consume(timeline->context, ROW_MEMORY, &job->memory);
}

static struct share share_of(const struct process *process, struct rss rss)
{
	struct share share = {.pid = process->pid, .rss = rss};

	memcpy(share.comm, process->comm, sizeof(share.comm));
	return share;
}

static __u64 unreclaimable(const struct share *share)
{
	return share->rss.anon + share->rss.shmem;
}

static void rank(struct oom_account *account, struct share share)
{
	size_t place = min_u64(account->other_count++, LARGEST_OTHERS);

	for (; place && unreclaimable(&account->others[place - 1]) < unreclaimable(&share); place--)
		if (place < LARGEST_OTHERS)
			account->others[place] = account->others[place - 1];
	if (place < LARGEST_OTHERS)
		account->others[place] = share;
}

static void take_account(struct timeline *timeline, struct process *victim,
			 const struct event *event, struct rss rss)
{
	struct job *job = victim->job;
	struct oom_account *account = &job->summary.oom;

	*account = (struct oom_account){
		.victim = share_of(victim, rss),
		.scope = event->detail,
		.limit = event->bytes,
		.memory = job->memory,
		.time = timeline->time,
	};
	for (struct process *process = timeline->processes; process; process = process->hh.next)
		if (process->job == job && process != victim && process->sampled)
			rank(account, share_of(process, process->rss));
	list_holders(timeline, job);
}

void on_oom_kill(struct timeline *timeline, const struct record_oom_kill *record)
{
	static const char *const scopes[] = {
		[OOM_NODE] = "node",
		[OOM_ANCESTOR] = "ancestor",
		[OOM_JOB] = "job",
		[OOM_STEP] = "step",
	};
	struct process *victim = current_process(timeline);
	struct event event;

	/* A group kill may mark a second thread of its first victim. */
	if (!victim || victim->oom_killed)
		return;
	victim->oom_killed = true;
	event = begin_event(timeline, victim->job, EVENT_OOM_KILL);
	event.resident = record->rss.anon + record->rss.shmem + record->rss.file;
	event.bytes = record->limit ? record->limit : UNKNOWN;
	event.detail = scopes[record->scope % ARRAY_SIZE(scopes)];
	if (!victim->job->summary.events[EVENT_OOM_KILL])
		take_account(timeline, victim, &event, record->rss);
	emit(timeline, victim->job, &event);
}
