// SPDX-License-Identifier: GPL-2.0-only
#include "cli/replay.h"

#include "base/files.h"
#include "base/tables.h"
#include "cli/lookup.h"
#include "record/reader.h"
#include "record/types.h"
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
	struct timeline *timeline;
	const union record *record; /* the next; NULL after the last */
	__u64 clock_offset;
	__u64 time;
	bool may_run_ahead; /* of the others, through records that keep to its node */
	UT_hash_handle hh;
};

struct replay {
	struct outputs outputs;
	struct source *sources;
	size_t count;
	__u64 bytes;
	bool may_read_overlapping;
	struct source **heap; /* of those with a record, the earliest first */
	size_t heap_size;
	__u64 next_progress; /* NEVER unless it is shown */
};

enum { KEY_DIR = 0x400 };

static void check_options(struct replay_options *options)
{
	const char *usual = getenv("SHMWATCH_DIR");

	if (!options->path_count && !options->id_count)
		usage_error("nothing to read; give -j JOBID, or a file that --record wrote");
	if (options->directory && !options->id_count)
		usage_error(
			"--dir says where to look for -j JOBID; give that too, or leave it out");
	for (size_t i = 0; i < options->id_count; i++)
		if (!options->ids[i].number || options->ids[i].step != NO_STEP)
			usage_error("recordings are of whole jobs, by number; give an id such as "
				    "123, 123_4 or 123+1");
	options->has_directory = options->directory;
	if (!options->directory)
		options->directory = usual && *usual ? usual : DEFAULT_DIRECTORY;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct replay_options *options = state->input;
	struct job_id id;

	if (key == 'j')
		parse_job_ids(&options->ids, &options->id_count, argument);
	else if (key == KEY_DIR)
		options->directory = argument;
	else if (key == ARGP_KEY_ARG && access(argument, F_OK) && job_id_parse(argument, &id))
		usage_error("there is no file %s; for that job's recordings, write -j %s", argument,
			    argument);
	else if (key == ARGP_KEY_ARG)
		*APPEND(options->paths, options->path_count) = argument;
	else if (key == ARGP_KEY_END)
		check_options(options);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option option_list[] = {
	{"jobs", 'j', "JOBID,...", 0, "Read what the daemon recorded of these jobs, on all nodes",
	 1},
	{"dir", KEY_DIR, "DIR", 0,
	 "Where it records or publishes ($SHMWATCH_DIR, or " DEFAULT_DIRECTORY ")", 1},
	{0},
};

const struct argp replay_argp = {.options = option_list, .parser = parse_option};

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
		    output.st_dev == input->st_dev && output.st_ino == input->st_ino)
			return true;
	return false;
}

static int add_source(struct replay *replay, const struct output_options *options, const char *path)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	struct reader *reader;
	struct stat status;

	if (!file || fstat(fileno(file), &status)) {
		say("cannot read %s (%s); give a file that --record wrote", path, strerror(errno));
		return EXIT_FAILURE;
	}
	if (is_an_output(options, &status))
		usage_error(
			"%s is a recording, and would be overwritten; give the output another name",
			path);
	reader = reader_open(file, path);
	if (!reader)
		return EXIT_FAILURE;
	replay->bytes += S_ISREG(status.st_mode) ? status.st_size : SIZE_OF_A_PIPE;
	for (size_t i = 0; i < replay->count; i++) {
		if (reader_is_copy(replay->sources[i].reader, reader)) {
			say("%s repeats a recording that is given before it, and is left out",
			    path);
			reader_close(reader);
			return 0;
		}
	}
	*APPEND(replay->sources, replay->count) = (struct source){.reader = reader};
	return 0;
}

static void advance(struct source *source)
{
	source->record = reader_next(source->reader);
	if (source->record && source->record->header.type == RECORD_WATCH_START)
		source->clock_offset = source->record->watch_start.clock_offset;
	else if (source->record && !record_is(source->record, TYPE_FACT))
		source->time =
			max_u64(source->time, source->record->header.time + source->clock_offset);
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
	outputs_start(&replay->outputs, subject, replay->count > 1 || replay->may_read_overlapping);
	replay->next_progress = isatty(STDERR_FILENO) && !outputs_have_table(&replay->outputs)
					? now() + PROGRESS_INTERVAL
					: NEVER;
}

/* Their timelines join the sources, as the evidence will point into them. */
static void read_overlapping(struct replay *replay, const struct found *found,
			     const char *directory)
{
	struct analysis *analysis = replay->outputs.analysis;
	__u64 until = analysis ? analysis_needs_overlapping(analysis) : 0;
	struct found others = {0};

	if (until)
		find_overlapping(&others, directory, found, until);
	for (size_t i = 0; i < others.count; i++) {
		FILE *file = fopen(others.paths[i], "re");
		struct source source = {.reader = file ? reader_open(file, others.paths[i]) : NULL};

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

int replay(struct replay_options *options)
{
	struct replay replay = {.may_read_overlapping = options->id_count};
	struct found found = {0};
	int status = 0;

	(void)signal(SIGPIPE, SIG_IGN);
	(void)signal(SIGXFSZ, SIG_IGN);
	allow_many_files();
	for (size_t i = 0; i < options->id_count && !status; i++)
		status = find_job_recordings(&found, options->directory, !options->has_directory,
					     &options->ids[i])
				 ? 0
				 : EXIT_FAILURE;
	/* One that the daemon could not write is among the nodes that the report says are missing.
	 */
	for (size_t i = 0; i < found.count && !status; i++)
		add_source(&replay, &options->output, found.paths[i]);
	if (found.count && !replay.count)
		status = EXIT_FAILURE;
	for (size_t i = 0; i < options->path_count && !status; i++)
		status = add_source(&replay, &options->output, options->paths[i]);
	if (!status)
		status = outputs_open(&replay.outputs, &options->output);
	if (!status) {
		bound_memory(replay.bytes);
		start(&replay);
		play(&replay);
		if (found.count)
			read_overlapping(&replay, &found, options->directory);
	}
	if (!outputs_close(&replay.outputs) && !status)
		status = EXIT_FAILURE;
	/* The first has the count of segments that all share. */
	for (size_t i = replay.count; i-- > 0;) {
		timeline_free(replay.sources[i].timeline);
		if (replay.sources[i].reader && !reader_close(replay.sources[i].reader))
			status = EXIT_FAILURE;
	}
	free(replay.sources);
	free(replay.heap);
	found_free(&found);
	free(options->paths);
	free(options->ids);
	output_options_free(&options->output);
	return status;
}
