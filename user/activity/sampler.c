// SPDX-License-Identifier: GPL-2.0-only
#include "activity/sampler.h"

#include "activity/pace.h"
#include "base/tables.h"

/* The CPU time of a process that goes on as it was is recorded this often. */
#define REPEAT_AFTER (15 * 60 * SECOND)
/* Memory is recorded again when it has changed by this share and by this much. */
#define RSS_SHARE 16
#define LEAST_RSS_CHANGE (1 << 20)

struct sampled_job {
	__u32 id;
	__u64 computed; /* when any of its processes was last found running its own code */
	struct sampled_process *processes;
	UT_hash_handle hh;
};

struct sampled_process {
	__u32 pid;
	struct sampled_job *job;
	struct pace_meter meter;
	__u32 needs;
	/* What the timeline has been told. */
	struct {
		__u64 time;
		__u64 cpu;
		enum pace pace;
		unsigned int wait; /* a hash */
		struct rss rss;
		__u64 segments;
		__u64 message_time;
	} told;
	struct sampled_process *prev, *next; /* of its job */
	UT_hash_handle hh;
};

static struct sampled_job *find_job(const struct sampler *sampler, __u32 id)
{
	struct sampled_job *job;

	TABLE_FIND(sampler->jobs, id, job);
	return job;
}

static struct sampled_process *find_process(const struct sampler *sampler, __u32 pid)
{
	struct sampled_process *process;

	TABLE_FIND(sampler->processes, pid, process);
	return process;
}

static void remove_process(struct sampler *sampler, struct sampled_process *process)
{
	if (!process)
		return;
	DL_DELETE(process->job->processes, process);
	TABLE_DELETE(sampler->processes, process);
	free(process);
}

static void remove_job(struct sampler *sampler, struct sampled_job *job)
{
	struct sampled_process *process, *next;

	if (!job)
		return;
	DL_FOREACH_SAFE (job->processes, process, next)
		remove_process(sampler, process);
	TABLE_DELETE(sampler->jobs, job);
	free(job);
}

void sampler_free(struct sampler *sampler)
{
	while (sampler->jobs)
		remove_job(sampler, sampler->jobs);
}

static struct sampled_process *process_of(struct sampler *sampler,
					  const struct record_activity *record)
{
	struct sampled_process *process = find_process(sampler, record->header.pid);
	struct sampled_job *job = find_job(sampler, record->header.job);

	if (process && process->job == job && process->meter.last.started == record->started)
		return process;
	remove_process(sampler, process);
	if (!job) {
		job = allocate(sizeof(*job));
		job->id = record->header.job;
		TABLE_ADD(sampler->jobs, id, job);
	}
	process = allocate(sizeof(*process));
	process->pid = record->header.pid;
	process->job = job;
	process->needs = NEEDS_SAMPLE;
	TABLE_ADD(sampler->processes, pid, process);
	DL_APPEND(job->processes, process);
	return process;
}

static void make_string(struct short_path *path)
{
	size_t length;

	join_short_path(path);
	length = strlen(path->text);
	if (length > 1 && path->text[length - 1] == '/')
		path->text[length - 1] = '\0';
}

static void complete_look(struct record_activity *record, const struct record_activity *last)
{
	make_string(&record->wait.path);
	make_string(&record->wait.mount);
	if (record->flags & ACTIVITY_AT_STOP) {
		record->rss = last->rss;
		record->files = last->files;
		record->counters.tcp_bytes = last->counters.tcp_bytes;
	}
}

static bool is_recent(__u64 then, __u64 time)
{
	return then && time < then + SHORTEST_PAUSE;
}

static enum pace lasting_pace(const struct sampled_process *process)
{
	const struct pace_meter *meter = &process->meter;
	__u64 time = meter->last.header.time;

	if (is_recent(meter->computed, time))
		return PACE_COMPUTES;
	if (is_recent(meter->progressed, time))
		return PACE_TRANSFERS;
	/* Ranks take turns to wait for each other. */
	if (meter->pace == PACE_SPINS && process->told.pace >= PACE_TRANSFERS &&
	    !(meter->last.flags & ACTIVITY_AT_STOP) && is_recent(process->job->computed, time) &&
	    time < meter->progressed + REPEAT_AFTER)
		return process->told.pace;
	return meter->pace == PACE_SPINS ? PACE_SPINS : PACE_IDLE;
}

static unsigned int hash_of_wait(const struct record_activity *record)
{
	struct wait wait = record->wait;

	if (record->pace >= PACE_TRANSFERS)
		return 0;
	if (record->pace == PACE_SPINS)
		return hash_bytes(record->library, strlen(record->library));
	wait.wakeups = 0;
	return hash_bytes(&wait, sizeof(wait)) ^
	       hash_bytes(record->files.ends, sizeof(record->files.ends));
}

static bool differs(__u64 bytes, __u64 told)
{
	__u64 change = max_u64(bytes, told) - min_u64(bytes, told);

	return change >= LEAST_RSS_CHANGE && change >= told / RSS_SHARE;
}

static void note_needs(struct sampled_process *process, const struct record_activity *record)
{
	const struct rss *told = &process->told.rss;

	if (differs(record->rss.anon, told->anon) || differs(record->rss.shmem, told->shmem) ||
	    differs(record->rss.file, told->file) || !record->rss.shmem != !told->shmem ||
	    record->files.segments != process->told.segments)
		process->needs |= NEEDS_SAMPLE;
	process->told.segments = record->files.segments;
	if (record->message_time > process->told.message_time && record->pace < PACE_TRANSFERS &&
	    record->message_time + COMPLAINT_TIME > record->progress_time &&
	    !is_recent(process->job->computed, record->header.time)) {
		process->told.message_time = record->message_time;
		process->needs |= NEEDS_MESSAGE;
	}
}

static bool is_news(const struct sampled_process *process, const struct record_activity *record)
{
	return !process->told.time || record->flags & ACTIVITY_AT_STOP ||
	       record->pace != process->told.pace || hash_of_wait(record) != process->told.wait ||
	       (record->header.time >= process->told.time + REPEAT_AFTER &&
		(record->pace != PACE_IDLE || record->counters.cpu > process->told.cpu + SECOND));
}

static bool take_activity(struct sampler *sampler, struct record_activity *record)
{
	struct sampled_process *process = process_of(sampler, record);
	struct pace_meter *meter = &process->meter;
	struct wait earlier = meter->last.wait;

	complete_look(record, &meter->last);
	measure_pace(meter, record);
	/* It has only just been woken, by a timer or by Slurm. */
	if (meter->pace == PACE_IDLE && record->running)
		record->wait = meter->last.wait = earlier;
	if (meter->pace == PACE_COMPUTES && record->running)
		process->job->computed = record->header.time;
	record->pace = sampler->is_live ? meter->pace : lasting_pace(process);
	record->progress_time = meter->progressed;
	record->write_time = meter->wrote;
	if (record->pace == PACE_SPINS)
		memcpy(record->library, meter->spins_in, sizeof(record->library));
	note_needs(process, record);
	if (!sampler->is_thorough && !sampler->is_live && !is_news(process, record))
		return false;
	process->told.time = record->header.time;
	process->told.cpu = record->counters.cpu;
	process->told.pace = record->pace;
	process->told.wait = hash_of_wait(record);
	return true;
}

bool sampler_take(struct sampler *sampler, union record *record)
{
	const struct record_header *header = &record->header;
	struct sampled_process *process;

	switch (header->type) {
	case RECORD_ACTIVITY:
		return take_activity(sampler, &record->activity);
	case RECORD_PROCESS:
		process = find_process(sampler, header->pid);
		if (process)
			process->told.rss = record->process.rss;
		break;
	case RECORD_EXEC: /* it is another program now, whose first look is news */
		process = find_process(sampler, header->pid);
		if (process)
			process->told.time = 0;
		break;
	case RECORD_EXIT:
	case RECORD_PROCESS_GONE:
		remove_process(sampler, find_process(sampler, header->pid));
		break;
	case RECORD_LOST: /* the timeline may have missed any of them */
		for (process = sampler->processes; process; process = process->hh.next)
			if (header->job == NO_JOB || header->job == process->job->id)
				process->told.time = 0;
		break;
	case RECORD_JOB_END:
		remove_job(sampler, find_job(sampler, header->job));
		break;
	default:
		break;
	}
	return true;
}

__u32 sampler_take_needs(struct sampler *sampler, __u32 pid)
{
	struct sampled_process *process = find_process(sampler, pid);
	__u32 needs = process ? process->needs : 0;

	if (process)
		process->needs = 0;
	return needs;
}

/* Those that are chosen go to the end of the list. */
static size_t select_spinning_of(struct sampled_job *job, __u32 *pids, size_t most)
{
	struct sampled_process *process, *next, *chosen = NULL;
	size_t count = 0;

	DL_FOREACH_SAFE (job->processes, process, next) {
		if (count == most)
			break;
		if (process->meter.pace != PACE_SPINS ||
		    process->meter.last.header.time <= job->computed)
			continue;
		pids[count++] = process->pid;
		DL_DELETE(job->processes, process);
		DL_APPEND(chosen, process);
	}
	DL_CONCAT(job->processes, chosen);
	return count;
}

size_t sampler_select_spinning(struct sampler *sampler, __u32 id, __u32 *pids, size_t most)
{
	size_t count = 0;

	for (struct sampled_job *job = sampler->jobs; job; job = job->hh.next)
		if (id == NO_JOB || job->id == id)
			count += select_spinning_of(job, pids + count, most - count);
	return count;
}

struct cpu_use sampler_cpu_use(const struct sampler *sampler, __u32 id)
{
	const struct sampled_job *job = find_job(sampler, id);
	struct cpu_use use = {0};

	for (const struct sampled_process *at = job ? job->processes : NULL; at; at = at->next) {
		use.time += at->meter.last.counters.cpu;
		use.blocked += (at->meter.last.flags & ACTIVITY_BLOCKED) != 0;
		if (at->meter.pace != PACE_IDLE)
			use.running += at->meter.last.running;
	}
	return use;
}
