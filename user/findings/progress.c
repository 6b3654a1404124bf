// SPDX-License-Identifier: GPL-2.0-only
#include "findings/progress.h"

#include "findings/patterns.h"
#include "findings/quotes.h"

#include <stdio.h>

/* A job's teardown has stalls of its own, which must not push out the one that it ended. */
#define KEPT_STALLS 5
#define RATE_SPAN (5 * 60 * SECOND)

/* How far a process's doings are the job's progress. */
enum weight {
	NEVER_COUNTS, /* a monitor; or srun, whose tasks speak for themselves */
	COUNTS_ALONE, /* a script's loop, which beside a program is probably a monitor too */
	ALWAYS_COUNTS,
	WEIGHT_COUNT,
};

struct sampled {
	__u32 pid;
	struct waiter *waiter;
	enum weight weight;
	bool is_adopted;
	UT_hash_handle hh;
};

struct progress {
	struct sampled *processes;
	size_t working[WEIGHT_COUNT];
	size_t programs;
	__u64 last;
	bool has_samples;
	struct {
		__u64 time, cpu;
	} older, newer, latest;
	struct stall stalls[KEPT_STALLS]; /* the oldest first */
	size_t stall_count;
};

static void release_waiter(struct waiter *waiter)
{
	if (!waiter || --waiter->users)
		return;
	text_free(&waiter->strings);
	free(waiter->ends);
	free(waiter->last_words);
	free(waiter->complaint);
	free(waiter);
}

void stall_free(struct stall *stall)
{
	for (size_t i = 0; i < stall->count; i++)
		release_waiter(stall->waiters[i]);
	free(stall->waiters);
}

static bool counts(const struct progress *progress, enum weight weight)
{
	return weight == ALWAYS_COUNTS || (weight == COUNTS_ALONE && !progress->programs);
}

static bool is_working(const struct progress *progress)
{
	return progress->working[ALWAYS_COUNTS] ||
	       (progress->working[COUNTS_ALONE] && counts(progress, COUNTS_ALONE));
}

__u64 idle_since(const struct job_analysis *job)
{
	const struct progress *progress = job->progress;

	return progress && progress->has_samples && !is_working(progress) ? progress->last : NEVER;
}

struct stall current_stall(const struct job_analysis *job, __u64 time)
{
	const struct progress *progress = job->progress;
	struct stall stall = {.since = min_u64(idle_since(job), time), .until = time};

	if (!progress)
		return stall;
	if (progress->latest.time > progress->older.time)
		stall.recent_cpus = (double)(progress->latest.cpu - progress->older.cpu) /
				    (double)(progress->latest.time - progress->older.time);
	for (struct sampled *at = progress->processes; at && stall.count < MAX_WAITERS;
	     at = at->hh.next) {
		if (!at->is_adopted) {
			*APPEND(stall.waiters, stall.count) = at->waiter;
			at->waiter->users++;
		}
	}
	return stall;
}

static void keep_stall(struct job_analysis *job, __u64 time)
{
	struct progress *progress = job->progress;
	const struct stall *newest =
		progress->stall_count ? &progress->stalls[progress->stall_count - 1] : NULL;

	/* Processes end one after the other, and the first has seen them all. */
	if (newest && newest->since == idle_since(job) && time < newest->until + STOP_SKEW / 2)
		return;
	if (progress->stall_count == KEPT_STALLS) {
		stall_free(&progress->stalls[0]);
		memmove(progress->stalls, progress->stalls + 1,
			--progress->stall_count * sizeof(*progress->stalls));
	}
	progress->stalls[progress->stall_count++] = current_stall(job, time);
}

/* Call before the change that it is about, so that a stall which it ends is kept as it was. */
static void note_progress(struct job_analysis *job, __u64 time)
{
	struct progress *progress = job->progress;

	if (idle_since(job) != NEVER && time >= progress->last + SHORTEST_HANG)
		keep_stall(job, time);
	progress->last = max_u64(progress->last, time);
}

void note_stop(struct job_analysis *job, __u64 time)
{
	if (!job->progress)
		return;
	keep_stall(job, time);
	job->progress->last = max_u64(job->progress->last, time);
}

bool is_srun(const struct waiter *waiter)
{
	return !strcmp(waiter->program, "srun");
}

static bool is_program(enum role role)
{
	return role == ROLE_PROGRAM || role == ROLE_TOOL;
}

static enum weight weight_of(const struct waiter *waiter, bool is_adopted)
{
	if (is_monitor(waiter->program) || is_srun(waiter))
		return NEVER_COUNTS;
	/* Somebody who logs in to see why the job is stuck does not make it less so. */
	if (is_adopted)
		return waiter->pace == PACE_COMPUTES ? ALWAYS_COUNTS : NEVER_COUNTS;
	if (waiter->role == ROLE_LAUNCHER ||
	    (waiter->role == ROLE_SHELL && waiter->pace != PACE_COMPUTES))
		return COUNTS_ALONE;
	return ALWAYS_COUNTS;
}

/* `change` is 1 or -1. */
static void tally(struct progress *progress, const struct sampled *process, int change)
{
	if (process->waiter->pace >= PACE_TRANSFERS)
		progress->working[process->weight] += change;
	if (process->waiter->role == ROLE_PROGRAM && !process->is_adopted)
		progress->programs += change;
}

static void take_strings(struct waiter *waiter, const struct record_activity *activity)
{
	const struct wait *wait = &activity->wait;
	const char *from[] = {activity->library, wait->comm,	   wait->path.text,
			      wait->mount.text,	 wait->filesystem, wait->source};
	const char **to[] = {&waiter->library, &waiter->other_comm, &waiter->path,
			     &waiter->mount,   &waiter->filesystem, &waiter->source};
	const char *next;

	for (size_t i = 0; i < ARRAY_SIZE(from); i++)
		text_add_bytes(&waiter->strings, from[i], strlen(from[i]) + 1);
	next = waiter->strings.bytes;
	for (size_t i = 0; i < ARRAY_SIZE(to); i++, next += strlen(next) + 1)
		*to[i] = next;
}

static struct waiter *new_waiter(const struct job_analysis *job, const struct activity_row *row)
{
	const struct process_state *state = find_process_state(job, row->process.pid);
	const struct record_activity *activity = row->activity;
	struct waiter *waiter = allocate(sizeof(*waiter));

	*waiter = (struct waiter){
		.users = 1,
		.pid = row->process.pid,
		.ppid = row->process.ppid,
		.rank = row->process.rank,
		.role = state ? state->role : role_of_found(program_of(&row->process)),
		.listens = state && state->listens,
		.has_gpu = activity->files.has_gpu,
		.pace = min_u64(activity->pace, PACE_COMPUTES),
		.started = row->started,
		.progress_time = row->progress_time,
		.write_time = row->write_time,
		.cpu = activity->counters.cpu,
		.kind = activity->wait.kind < WAIT_KIND_COUNT ? activity->wait.kind : WAIT_OTHER,
		.flags = activity->wait.flags,
		.other_pid = activity->wait.pid,
		.end = activity->wait.end,
		.local = activity->wait.local,
		.remote = activity->wait.remote,
		.has_more_ends = activity->files.end_count > MAX_ENDS,
	};
	(void)snprintf(waiter->program, PROGRAM_SIZE, "%s", program_of(&row->process));
	for (size_t i = 0; i < min_u64(activity->files.end_count, MAX_ENDS); i++)
		*APPEND(waiter->ends, waiter->end_count) = activity->files.ends[i];
	take_strings(waiter, activity);
	return waiter;
}

static struct sampled *find_sampled(const struct progress *progress, __u32 pid)
{
	struct sampled *process;

	TABLE_FIND(progress->processes, pid, process);
	return process;
}

static void on_activity(struct job_analysis *job, const struct activity_row *row)
{
	struct progress *progress = job->progress;
	struct sampled *process = find_sampled(progress, row->process.pid);
	struct waiter *waiter = new_waiter(job, row);
	bool is_adopted = row->process.step == STEP_EXTERN;
	enum weight weight = weight_of(waiter, is_adopted);

	if (counts(progress, weight) || (process && counts(progress, process->weight)))
		note_progress(job, max_u64(waiter->progress_time,
					   is_program(waiter->role) ? waiter->started : 0));
	if (!process) {
		process = allocate(sizeof(*process));
		process->pid = waiter->pid;
		TABLE_ADD(progress->processes, pid, process);
	} else {
		const struct waiter *before = process->waiter;

		if (before->last_words && before->write_time == waiter->write_time)
			waiter->last_words = duplicate(before->last_words);
		if (before->complaint && before->write_time == waiter->write_time) {
			waiter->complaint = duplicate(before->complaint);
			waiter->complaint_time = before->complaint_time;
		}
		tally(progress, process, -1);
		release_waiter(process->waiter);
	}
	process->waiter = waiter;
	process->weight = weight;
	process->is_adopted = is_adopted;
	tally(progress, process, 1);
	progress->has_samples = true;
}

/* To be freed; NULL if the text ends with none. A failure's quote would pass over a warning. */
static char *complaint_in(const char *errors)
{
	const char *end = errors + strlen(errors), *start;
	struct quote quote = {0};
	char *lines;

	while (end > errors && end[-1] == '\n')
		end--;
	start = memrchr(errors, '\n', end - errors);
	start = start ? start + 1 : errors;
	find_quote(&quote, errors);
	if (has_any(start, "warn|wait|retry|timed out|timeout|fail|cannot|could not|unable"))
		lines = duplicate(start);
	else
		lines = quote.is_error ? duplicate(quote.lines.bytes) : NULL;
	quote_free(&quote);
	return lines;
}

static void on_message(struct progress *progress, const struct activity_row *row)
{
	const struct sampled *process = find_sampled(progress, row->process.pid);
	const struct message *message = row->message;
	struct waiter *waiter = process ? process->waiter : NULL;

	if (!waiter)
		return;
	if (!waiter->last_words)
		waiter->last_words = whole_message(message);
	/* A complaint is from the end of its progress, and not a warning from its start. */
	if (waiter->complaint || message->errors_time + COMPLAINT_TIME < waiter->progress_time)
		return;
	waiter->complaint = complaint_in(message->errors);
	waiter->complaint_time = message->errors_time;
}

static void remove_sampled(struct progress *progress, struct sampled *process)
{
	tally(progress, process, -1);
	release_waiter(process->waiter);
	TABLE_DELETE(progress->processes, process);
	free(process);
}

static void on_process_end(struct job_analysis *job, const struct process_row *row)
{
	struct progress *progress = job->progress;
	struct sampled *process = find_sampled(progress, row->process.pid);
	__u64 time = *row->of.facts->time;

	/* Those that are left at the end are the last stall's. */
	if (!process || row->outlasts_watch)
		return;
	if (process->waiter->pace >= PACE_TRANSFERS && counts(progress, process->weight))
		note_progress(job, time);
	/* srun may hear of the stop before any signal is sent. */
	else if (process->waiter->role == ROLE_LAUNCHER && idle_since(job) != NEVER &&
		 time >= progress->last + SHORTEST_HANG)
		keep_stall(job, time);
	remove_sampled(progress, process);
}

/* Processes and connections that are too short for any sample. */
static void on_event(struct job_analysis *job, const struct event *event)
{
	const struct process_state *process;
	bool did_much = event->type == EVENT_EXIT && event->exit.cpu >= SECOND;

	if (event->type == EVENT_JOB_START)
		job->progress->last = job->progress->older.time = job->progress->newer.time =
			event->time - event->elapsed;
	if (event->type != EVENT_EXEC && event->type != EVENT_EXIT &&
	    (event->type != EVENT_CONNECT || event->error))
		return;
	process = find_process_state(job, event->process.pid);
	if (!process || is_monitor(process->program))
		return;
	if (process->role == ROLE_PROGRAM || did_much ||
	    ((process->role == ROLE_TOOL || event->type == EVENT_CONNECT) &&
	     process->role != ROLE_LAUNCHER && counts(job->progress, COUNTS_ALONE)))
		note_progress(job, event->time);
}

static void on_memory(struct progress *progress, const struct memory_row *row)
{
	if (row->cpu == UNKNOWN)
		return;
	progress->latest = (typeof(progress->latest)){row->time, row->cpu};
	if (row->time >= progress->newer.time + RATE_SPAN) {
		progress->older = progress->newer;
		progress->newer = progress->latest;
	}
}

void follow_progress(struct job_analysis *job, enum row_kind kind, const void *row)
{
	const struct activity_row *activity = row;

	if (!job->key.facts->start.has_activity)
		return;
	if (!job->progress)
		job->progress = allocate(sizeof(*job->progress));
	if (kind == ROW_EVENT)
		on_event(job, row);
	else if (kind == ROW_ACTIVITY && activity->activity)
		on_activity(job, activity);
	else if (kind == ROW_ACTIVITY)
		on_message(job->progress, activity);
	else if (kind == ROW_PROCESS)
		on_process_end(job, row);
	else if (kind == ROW_MEMORY)
		on_memory(job->progress, row);
	else if (kind == ROW_SUMMARY)
		keep_stall(job, ((const struct job_summary *)row)->time);
}

const struct stall *stall_at(const struct job_analysis *job, __u64 time)
{
	const struct progress *progress = job->progress;
	size_t at = 0;

	if (!progress || !progress->has_samples)
		return NULL;
	while (at + 1 < progress->stall_count && progress->stalls[at].until + STOP_SKEW < time)
		at++;
	return &progress->stalls[at];
}

void progress_free(struct progress *progress)
{
	if (!progress)
		return;
	while (progress->processes)
		remove_sampled(progress, progress->processes);
	for (size_t i = 0; i < progress->stall_count; i++)
		stall_free(&progress->stalls[i]);
	free(progress);
}
