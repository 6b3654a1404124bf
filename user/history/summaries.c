// SPDX-License-Identifier: GPL-2.0-only
#include "history/summaries.h"

#include "base/capabilities.h"
#include "base/child.h"
#include "history/saved_summary.h"
#include "output/summary.h"
#include "replay/replay.h"
#include "replay/runs.h"

#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define REPLAY_TIME (120 * SECOND)
/* That have had one id, and that only a replay can tell apart. */
#define MOST_NAMESAKES 4

struct reading {
	struct history *history;
	int directory;
	struct found shard;
};

/* The recordings of one run of one job, and what their own summaries say. */
struct run {
	struct found recordings;
	struct record_summary sum;
	bool needs_replay;
};

struct replayed {
	struct record_summary list[MOST_NAMESAKES];
	size_t count;
};

struct replay_task {
	int directory;
	struct found recordings;
};

static void take_report(void *result, const struct report *report)
{
	struct replayed *replayed = result;

	if (replayed->count < MOST_NAMESAKES)
		replayed->list[replayed->count++] = summary_of_report(report);
}

/* Root takes the rights of a published copy's owner, who may have made it to do harm. */
static void replay_apart(const void *context, void *result)
{
	struct replay_task task = *(const struct replay_task *)context;
	const struct found_file *copy = published_copy(&task.recordings);
	struct replayed *replayed = result;

	if (fchdir(task.directory) ||
	    (!geteuid() && copy &&
	     (setgroups(0, NULL) || !become_user(copy->status.st_uid, copy->status.st_gid))))
		return;
	replay_found(&task.recordings, ".", take_report, replayed);
	if (replayed->count == 1)
		save_summary(&task.recordings, replayed->list[0]);
}

static void deliver(const struct reading *reading, const struct run *run,
		    const struct record_summary *summary)
{
	const struct history *history = reading->history;

	if (summary->started <= history->until && summary->ended >= history->since)
		history->consume(history->context, &run->recordings, summary);
}

static void replay(const struct reading *reading, const struct run *run)
{
	const struct replay_task task = {reading->directory, run->recordings};
	const struct child child = {replay_apart, &task, sizeof(struct replayed),
				    now() + REPLAY_TIME};
	struct replayed replayed = {0};
	struct text messages = {0};

	run_child(&child, &replayed, &messages);
	text_free(&messages);
	for (size_t i = 0; i < min_u64(replayed.count, MOST_NAMESAKES); i++)
		deliver(reading, run, &replayed.list[i]);
	if (replayed.count)
		return;
	reading->history->damaged_jobs++;
	deliver(reading, run,
		&(struct record_summary){.started = run->sum.started,
					 .ended = run->sum.ended,
					 .cpu = UNKNOWN,
					 .peak = UNKNOWN,
					 .limit = UNKNOWN,
					 .outcome = "unknown"});
}

/* One node's verdict may be overturned by another's recording, unless nothing failed on any. */
static void finish_run(const struct reading *reading, const struct run *run)
{
	bool is_settled = !run->needs_replay && (run->recordings.count == 1 ||
						 (run->sum.is_plain && run->sum.has_batch_step));
	struct record_summary saved;

	if (run->sum.started > reading->history->until + CLOCK_ERROR ||
	    run->sum.ended + CLOCK_ERROR < reading->history->since)
		return;
	if (is_settled)
		deliver(reading, run, &run->sum);
	else if (load_summary(reading->directory, &run->recordings, &saved))
		deliver(reading, run, &saved);
	else
		replay(reading, run);
}

static void add_node(struct record_summary *sum, const struct record_summary *node)
{
	/* A job lasts as long as its batch step. */
	if (node->has_batch_step) {
		memcpy(sum->state, node->state, sizeof(sum->state));
		sum->ended = node->ended;
	} else if (!sum->has_batch_step) {
		sum->ended = max_u64(sum->ended, node->ended);
	}
	if (sum->peak == UNKNOWN || (node->peak != UNKNOWN && node->peak > sum->peak)) {
		sum->peak = node->peak;
		sum->limit = node->limit;
	}
	if (node->program_cpu > sum->program_cpu) {
		memcpy(sum->program, node->program, sizeof(sum->program));
		sum->program_cpu = node->program_cpu;
	}
	sum->started = min_u64(sum->started, node->started);
	if (node->cpu != UNKNOWN)
		sum->cpu = (sum->cpu == UNKNOWN ? 0 : sum->cpu) + node->cpu;
	sum->has_batch_step |= node->has_batch_step;
	sum->is_plain &= node->is_plain;
}

/* Slurm uses an id again in time. The node's recording began no earlier than the others. */
static bool is_of_another_job(const struct record_summary *sum, const struct record_summary *node)
{
	return node->started > sum->ended + (sum->has_batch_step ? CLOCK_ERROR : LONGEST_PAUSE) ||
	       (sum->has_batch_step && (node->has_batch_step || sum->node_count == 1));
}

static __u64 last_written(const struct found_file *file)
{
	return file->status.st_mtim.tv_sec * SECOND + file->status.st_mtim.tv_nsec;
}

/* They have one raw id and run number. */
static void take_namesakes(const struct reading *reading, struct found_file *files, size_t count)
{
	struct run run = {0};

	for (struct found_file *file = files; file < files + count; file++) {
		struct record_summary node;
		bool has = read_own_summary(reading->directory, file, &node);

		if (!has)
			node = (struct record_summary){.started = file->name.start * SECOND,
						       .ended = last_written(file)};
		if (file == files || is_of_another_job(&run.sum, &node)) {
			if (file != files)
				finish_run(reading, &run);
			run = (struct run){.recordings.files = file, .sum = node};
		} else {
			add_node(&run.sum, &node);
		}
		run.recordings.count++;
		run.needs_replay |= !has || node.seeks_deleter;
	}
	finish_run(reading, &run);
}

static int compare_files(const void *left, const void *right)
{
	const struct recording_name *a = &((const struct found_file *)left)->name,
				    *b = &((const struct found_file *)right)->name;
	__u64 first = (__u64)a->raw_id << 32 | a->run, second = (__u64)b->raw_id << 32 | b->run;

	return compare_u64(&first, &second) ?: compare_u64(&a->start, &b->start);
}

/* All the recordings of a job lie in one shard. */
static void finish_shard(void *context)
{
	struct reading *reading = context;
	struct found_file *files = reading->shard.files;
	size_t count = reading->shard.count;

	if (count)
		qsort(files, count, sizeof(*files), compare_files);
	for (size_t first = 0, end; first < count; first = end) {
		__u64 last = 0;

		for (end = first;
		     end < count && files[end].name.raw_id == files[first].name.raw_id &&
		     files[end].name.run == files[first].name.run;
		     end++)
			last = max_u64(last, last_written(&files[end]));
		if (last + CLOCK_ERROR >= reading->history->since &&
		    files[first].name.start * SECOND <= reading->history->until)
			take_namesakes(reading, files + first, end - first);
	}
	found_free(&reading->shard);
	reading->shard = (struct found){0};
}

static bool wants(const struct recording_name *name, void *context)
{
	const struct reading *reading = context;

	return job_ranges_have(reading->history->ids, name->raw_id, &name->id);
}

static void add_file(const struct recording_name *name, const char *path, const struct stat *status,
		     void *context)
{
	found_add(&((struct reading *)context)->shard, ".", name, path, status);
}

void read_history(struct history *history, int directory)
{
	struct reading reading = {.history = history, .directory = directory};
	const struct store_search search = {
		.owner = history->owner,
		.shard = NO_JOB,
		.wants = wants,
		.visit = add_file,
		.after_shard = finish_shard,
		.context = &reading,
		.published_since = (history->since - min_u64(history->since, CLOCK_ERROR)) / SECOND,
		.is_across_users = true,
	};

	history->closed_folders += for_each_recording(directory, &search);
}
