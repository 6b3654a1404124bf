// SPDX-License-Identifier: GPL-2.0-only
#include "replay/replay.h"

#include "base/files.h"
#include "base/tables.h"
#include "record/reader.h"
#include "record/types.h"
#include "replay/input.h"
#include "replay/unrecorded.h"
#include "timeline/timeline.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* A few bytes can describe a million mappings, so memory is tied to the size of the input. */
#define BASE_MEMORY (1ULL << 30)
#define MEMORY_FOR_EACH_BYTE 1024
#define SIZE_OF_A_PIPE (8 << 20)

#define TABLE_INTERVAL (100 * MILLISECOND)
#define RECORDS_BETWEEN_LOOKS 4096
#define PROGRESS_INTERVAL (500 * MILLISECOND)

struct source {
	struct reader *reader;
	__u64 bytes;
	struct found_file *found; /* NULL if it was given by its path */
	struct node_run *runs;	  /* a table; empty if it is the only source */
	struct timeline *timeline;
	const union record *record; /* the next; NULL after the last */
	__u64 clock_offset;
	__u64 time;
	bool may_run_ahead; /* of the others, through records that keep to its node */
	UT_hash_handle hh;
};

struct replay {
	const struct replay_options *options;
	struct outputs outputs;
	struct found *found; /* for each id */
	size_t found_count;
	struct source *sources;
	size_t count;
	__u64 bytes;
	struct source **heap; /* of those with a record, the earliest first */
	size_t heap_size;
	__u64 next_progress; /* NEVER unless it is shown */
};

static void bound_memory(__u64 input_bytes)
{
	struct rlimit limit;

	getrlimit(RLIMIT_DATA, &limit);
	if (limit.rlim_cur != RLIM_INFINITY)
		return;
	limit.rlim_cur = BASE_MEMORY + input_bytes * MEMORY_FOR_EACH_BYTE;
	out_of_memory_remedy =
		"the recordings describe more at once than is allowed for their size; "
		"if you trust them, set a limit of your own with ulimit -d";
#ifndef __SANITIZE_ADDRESS__ /* whose shadow memory counts as data */
	setrlimit(RLIMIT_DATA, &limit);
#endif
}

static bool is_an_output(const struct output_options *options, const struct stat *input)
{
	struct stat output;

	for (int i = 0; i < OUTPUT_TABLE; i++)
		if (options->paths[i] && !stat(options->paths[i], &output) &&
		    is_same_file(&output, input))
			return true;
	return false;
}

static int add_source(struct replay *replay, const char *path, struct found_file *found)
{
	const struct replay_options *options = replay->options;
	struct source source = {.found = found};
	struct stat status;
	FILE *file = input_open(path, found ? &found->status : NULL,
				replay->found_count + options->path_count > 1, &status);
	int error = errno;
	char *name = escaped(path);
	int result = 0;

	if (!file) {
		say("cannot read %s (%s); give a file that --record wrote", name, strerror(error));
		result = EXIT_FAILURE;
	} else if (is_an_output(&options->output, &status)) {
		say("%s is a recording, and would be overwritten; give the output another name",
		    name);
		(void)fclose(file);
		result = EXIT_USAGE;
	} else {
		source.reader = reader_open(file, path);
		result = source.reader ? 0 : EXIT_FAILURE;
	}
	for (size_t i = 0; source.reader && i < replay->count; i++) {
		if (reader_is_copy(replay->sources[i].reader, source.reader)) {
			say("%s repeats a recording that is given before it, and is left out",
			    name);
			reader_close(source.reader);
			source.reader = NULL;
		}
	}
	if (source.reader) {
		source.bytes = S_ISREG(status.st_mode) ? status.st_size : SIZE_OF_A_PIPE;
		replay->bytes += source.bytes;
		if (found)
			found->is_read = true;
		*APPEND(replay->sources, replay->count) = source;
	}
	free(name);
	return result;
}

static int add_sources(struct replay *replay)
{
	const struct replay_options *options = replay->options;
	int status = 0;

	for (size_t i = 0; i < replay->found_count; i++) {
		struct found *found = &replay->found[i];

		/* The node of a file that does not open is among those that the report misses. */
		for (size_t j = 0; j < found->count; j++)
			if (add_source(replay, found->files[j].path, &found->files[j]) ==
			    EXIT_USAGE)
				return EXIT_USAGE;
	}
	if (!options->path_count && !replay->count)
		return EXIT_FAILURE;
	for (size_t i = 0; i < options->path_count && !status; i++)
		status = add_source(replay, options->paths[i], NULL);
	return status;
}

/* Reads each source once beforehand, as the outputs must know a row's job when it comes. */
static bool tell_jobs_apart(struct replay *replay)
{
	struct node_run **runs = NULL;
	size_t count = 0;
	bool done = true;

	for (size_t i = 0; i < replay->count; i++) {
		struct source *source = &replay->sources[i];

		source->runs = read_runs(source->reader);
		done &= reader_rewind(source->reader);
		for (struct node_run *run = source->runs; run; run = run->hh.next)
			*APPEND(runs, count) = run;
		if (source->found)
			source->found->run = source->runs;
	}
	number_instances(runs, count);
	free(runs);
	for (size_t i = 0; done && i < replay->options->ids.count; i++)
		done = choose_newest(&replay->found[i], &replay->options->ids.list[i]);
	return done;
}

static void drop_older_sources(struct replay *replay)
{
	size_t kept = 0;

	for (size_t i = 0; i < replay->count; i++) {
		struct source *source = &replay->sources[i];

		if (source->found && !source->found->is_read) {
			replay->bytes -= source->bytes;
			reader_close(source->reader);
			runs_free(source->runs);
		} else {
			replay->sources[kept++] = *source;
		}
	}
	replay->count = kept;
}

/* A task that was asked for by itself gets its whole report, even beside others of its array. */
static void set_lone_tasks_apart(struct replay *replay)
{
	for (size_t i = 0; i < replay->options->ids.count; i++) {
		const struct job_range *range = &replay->options->ids.list[i];
		const struct found *found = &replay->found[i];

		if (found->count && !range->stride &&
		    (range->id.array_task != NO_PART ||
		     range->id.number != found->files[0].name.id.number))
			seen_set_add(&replay->outputs.lone_tasks, found->files[0].name.raw_id);
	}
}

static void advance(struct source *source)
{
	source->record = reader_next(source->reader);
	if (source->record && source->record->header.type == RECORD_WATCH_START)
		source->clock_offset = source->record->watch_start.clock_offset;
	else if (source->record && !record_is(source->record, TYPE_FACT))
		source->time =
			max_u64(source->time, source->record->header.time + source->clock_offset);
	if (source->record && source->record->header.type == RECORD_JOB_START)
		timeline_set_instance(source->timeline,
				      instance_of(source->runs, &source->record->job_start));
}

static bool is_earlier(const struct source *a, const struct source *b)
{
	return a->time != b->time ? a->time < b->time : a < b;
}

static void sift_down(struct source **heap, size_t size)
{
	for (size_t at = 0, child; (child = 2 * at + 1) < size; at = child) {
		struct source *parent = heap[at];

		child += child + 1 < size && is_earlier(heap[child + 1], heap[child]);
		if (!is_earlier(heap[child], parent))
			return;
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

static void show_progress(struct replay *replay)
{
	__u64 done = 0;

	if (now() < replay->next_progress)
		return;
	for (size_t i = 0; i < replay->count; i++)
		done += reader_position(replay->sources[i].reader).size;
	/* The cursor goes back, so that whatever comes next overwrites it. */
	(void)fprintf(stderr, "shmwatch: %llu%% read\r", min_u64(100 * done / replay->bytes, 99));
	replay->outputs.has_progress_line = true;
	replay->next_progress = now() + PROGRESS_INTERVAL;
}

static void play(struct replay *replay)
{
	struct outputs *outputs = &replay->outputs;
	__u64 next_table = outputs_have_table(outputs) ? 0 : NEVER;

	for (__u64 played = 1; replay->heap_size; played++) {
		struct source *first = replay->heap[0];

		if (first->time >= next_table && next_table != NEVER) {
			outputs_flush(outputs, first->time);
			next_table = first->time + TABLE_INTERVAL;
		}
		timeline_put(first->timeline, first->record);
		advance(first);
		if (!first->record)
			replay->heap[0] = replay->heap[--replay->heap_size];
		if (!first->record || !first->may_run_ahead ||
		    !timeline_keeps_to_node(first->timeline, first->record))
			sift_down(replay->heap, replay->heap_size);
		if (played % RECORDS_BETWEEN_LOOKS)
			continue;
		if (!outputs_are_alive(outputs))
			return;
		show_progress(replay);
	}
}

/* Going from node to node at every record would miss the CPU's caches each time. */
static void let_lone_sources_run_ahead(struct replay *replay)
{
	struct source *by_node = NULL, *same;

	for (size_t i = 0; i < replay->count; i++) {
		struct source *source = &replay->sources[i];
		const char *node = source->record->watch_start.node;

		HASH_FIND_STR(by_node, node, same);
		source->may_run_ahead = !same;
		if (same)
			same->may_run_ahead = false;
		else
			HASH_ADD_KEYPTR(hh, by_node, node, strlen(node), source);
	}
	HASH_CLEAR(hh, by_node);
}

/* 0 if all are of one node. */
static size_t longest_node_name(const struct replay *replay)
{
	const char *first = replay->sources[0].record->watch_start.node;
	bool are_several = false;
	size_t longest = 0;

	for (size_t i = 0; i < replay->count; i++) {
		const char *node = replay->sources[i].record->watch_start.node;

		are_several |= strcmp(node, first) != 0;
		longest = max_u64(longest, strlen(node));
	}
	return are_several ? longest : 0;
}

static void start(struct replay *replay)
{
	enum watch_subject subject = WATCH_OF_COMMAND;

	for (size_t i = 0; i < replay->count; i++) {
		struct source *source = &replay->sources[i];

		source->timeline = timeline_new(outputs_put, &replay->outputs);
		timeline_share_numbers(source->timeline, replay->sources[0].timeline);
		advance(source);
		subject = i ? WATCH_OF_JOBS : source->record->watch_start.subject;
		*APPEND(replay->heap, replay->heap_size) = source;
	}
	if (!outputs_show_rows(&replay->outputs))
		let_lone_sources_run_ahead(replay);
	replay->outputs.is_replay = true;
	replay->outputs.table.node_width = longest_node_name(replay);
	outputs_start(&replay->outputs, subject, replay->count > 1 || replay->found_count);
	replay->next_progress = isatty(STDERR_FILENO) && !outputs_have_table(&replay->outputs)
					? now() + PROGRESS_INTERVAL
					: NEVER;
}

/* Their timelines join the sources, as the evidence will point into them. */
static void read_overlapping(struct replay *replay)
{
	const struct replay_options *options = replay->options;
	struct analysis *analysis = replay->outputs.analysis;
	__u64 until = analysis && replay->found_count ? analysis_needs_overlapping(analysis) : 0;
	struct found others = {0};
	struct stat status;

	if (until)
		find_overlapping(&others, options->directory, replay->found, replay->found_count,
				 until);
	for (size_t i = 0; i < others.count; i++) {
		const struct found_file *other = &others.files[i];
		FILE *file = input_open(other->path, &other->status, false, &status);
		struct source source = {.reader = file ? reader_open(file, other->path) : NULL};

		if (!source.reader)
			continue;
		source.timeline = timeline_new(analysis_put_overlapping, analysis);
		for (advance(&source); source.record && source.time < until + SECOND;
		     advance(&source))
			timeline_put(source.timeline, source.record);
		reader_close(source.reader);
		*APPEND(replay->sources, replay->count) =
			(struct source){.timeline = source.timeline};
	}
	found_free(&others);
}

static int run_replay(struct replay *replay)
{
	int status;

	(void)signal(SIGPIPE, SIG_IGN);
	(void)signal(SIGXFSZ, SIG_IGN);
	allow_many_files();
	status = add_sources(replay);
	bound_memory(replay->bytes);
	if (!status && replay->count > 1 && !tell_jobs_apart(replay))
		status = EXIT_FAILURE;
	if (!status)
		status = outputs_open(&replay->outputs, &replay->options->output);
	if (!status) {
		drop_older_sources(replay);
		set_lone_tasks_apart(replay);
		start(replay);
		play(replay);
		read_overlapping(replay);
	}
	if (!outputs_close(&replay->outputs) && !status)
		status = EXIT_FAILURE;
	/* The first has the count of segments that all share. */
	for (size_t i = replay->count; i-- > 0;) {
		timeline_free(replay->sources[i].timeline);
		runs_free(replay->sources[i].runs);
		if (replay->sources[i].reader && !reader_close(replay->sources[i].reader))
			status = EXIT_FAILURE;
	}
	free(replay->sources);
	free(replay->heap);
	return status;
}

int replay_recordings(const struct replay_options *options)
{
	const struct job_ranges *ids = &options->ids;
	struct replay replay = {.options = options,
				.found = allocate((ids->count + 1) * sizeof(*replay.found)),
				.found_count = ids->count};
	bool has_all = true;
	int status;

	for (size_t i = 0; i < ids->count; i++)
		has_all &= find_job_recordings(&replay.found[i], options->directory,
					       !options->has_directory, &ids->list[i]);
	status = run_replay(&replay);
	for (size_t i = 0; i < ids->count; i++) {
		mention_unrecorded_tasks(&replay.found[i], &ids->list[i]);
		found_free(&replay.found[i]);
	}
	free(replay.found);
	return status || has_all ? status : EXIT_FAILURE;
}

void replay_found(struct found *found, const char *directory, report_consumer *consume,
		  void *context)
{
	const struct replay_options options = {
		.output = {.report = REPORT_NONE, .take_report = consume, .tap_context = context},
		.directory = directory,
	};

	run_replay(&(struct replay){.options = &options, .found = found, .found_count = 1});
}
