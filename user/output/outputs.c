// SPDX-License-Identifier: GPL-2.0-only
#include "output/outputs.h"

#include "output/formats.h"
#include "output/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define USUAL_WIDTH 100
#define NARROWEST_REPORT 40
/* What SIGKILL can cost a recording. Smaller blocks would compress worse. */
#define RECORDING_INTERVAL (500 * MILLISECOND)

static const struct format {
	enum row_kind rows;
	void (*add_header)(struct text *, struct columns);
	void (*add_row)(struct text *, struct columns, const void *);
} formats[OUTPUT_TABLE] = {
	[OUTPUT_CSV] = {ROW_EVENT, csv_add_header, csv_add_row},
	[OUTPUT_SEGMENTS_CSV] = {ROW_SEGMENT, csv_add_header, csv_add_row},
	[OUTPUT_CONNECTIONS_CSV] = {ROW_CONNECTION, csv_add_header, csv_add_row},
	[OUTPUT_PROCESSES_CSV] = {ROW_PROCESS, csv_add_header, csv_add_row},
	[OUTPUT_MEMORY_CSV] = {ROW_MEMORY, csv_add_header, csv_add_row},
	[OUTPUT_HOLDERS_CSV] = {ROW_HOLDER, csv_add_header, csv_add_row},
	[OUTPUT_JSONL] = {ROW_EVENT, NULL, jsonl_add_row},
};

static void put_table_line(void *context, const struct table_line *line)
{
	struct outputs *outputs = context;
	struct output_file *file = &outputs->files[OUTPUT_TABLE];

	table_add_line(&file->pending, &outputs->table, line);
	output_file_flush_if_full(file);
}

static size_t width_of(int fd)
{
	struct winsize size = {0};

	ioctl(fd, TIOCGWINSZ, &size);
	return size.ws_col ? size.ws_col : USUAL_WIDTH;
}

static void open_table(struct outputs *outputs)
{
	const char *no_colour = getenv("NO_COLOR");

	table_init(&outputs->table, &outputs->options->table, width_of(STDOUT_FILENO),
		   isatty(STDOUT_FILENO) && !(no_colour && *no_colour));
	output_file_open(&outputs->files[OUTPUT_TABLE], "-");
}

int outputs_open(struct outputs *outputs, const struct output_options *options)
{
	const struct output_file standard = {.path = "-", .fd = STDOUT_FILENO};
	bool has_standard = false, has_file = false;

	*outputs = (struct outputs){.options = options};
	if (options->tap || options->take_report)
		return 0;
	for (int i = 0; i < OUTPUT_TABLE; i++) {
		struct output_file *file = &outputs->files[i];

		if (!options->paths[i])
			continue;
		/* These two hold what processes wrote to standard error. */
		if (!output_file_open(file, options->paths[i]) ||
		    ((i == OUTPUT_RECORD || i == OUTPUT_HTML) && !output_file_make_private(file)))
			return EXIT_FAILURE;
		for (int earlier = 0; earlier < i; earlier++) {
			if (output_file_is_same(file, &outputs->files[earlier])) {
				say("two outputs would go to %s; give each a file of its own",
				    file->path);
				return EXIT_USAGE;
			}
		}
		has_file = true;
		has_standard |= !strcmp(file->path, "-") || output_file_is_same(file, &standard);
	}
	if (options->paths[OUTPUT_RECORD])
		writer_open(&outputs->writer, &outputs->files[OUTPUT_RECORD].pending);
	if (options->report >= REPORT_AS_TEXT && has_standard) {
		say("the report and the page would both go to standard output; give the page a "
		    "file, or use shmwatch export --html -");
		return EXIT_USAGE;
	}
	if (options->report >= REPORT_AS_TEXT)
		output_file_open(&outputs->files[OUTPUT_REPORT], "-");
	else if (options->report == REPORT_BESIDE ? !has_standard : !has_file)
		open_table(outputs);
	return 0;
}

bool outputs_have_table(const struct outputs *outputs)
{
	return outputs->files[OUTPUT_TABLE].path;
}

bool outputs_show_rows(const struct outputs *outputs)
{
	for (int i = 0; i < OUTPUT_REPORT; i++)
		if (outputs->files[i].path)
			return true;
	return outputs->options->tap;
}

static bool is_alive(const struct output_file *file)
{
	return file->path && !file->stopped;
}

bool outputs_are_alive(const struct outputs *outputs)
{
	for (int i = 0; i < OUTPUT_COUNT; i++)
		if (is_alive(&outputs->files[i]))
			return true;
	return outputs->options->tap || outputs->options->take_report;
}

static void wipe_progress(struct outputs *outputs)
{
	if (outputs->has_progress_line)
		(void)fputs("\033[K", stderr);
	outputs->has_progress_line = false;
}

static size_t report_width(int fd)
{
	return max_u64(NARROWEST_REPORT, min_u64(width_of(fd), REPORT_WIDTH));
}

static bool put_in_array(struct outputs *outputs, const struct report *report)
{
	return !seen_set_has(&outputs->lone_tasks, report->job) &&
	       array_reports_put(&outputs->arrays, report, report_width(STDOUT_FILENO));
}

static void put_report(void *context, const struct report *report)
{
	struct outputs *outputs = context;
	struct output_file *file = &outputs->files[OUTPUT_REPORT];
	enum report_form form = outputs->options->report;

	if (outputs->live_table)
		live_table_put_report(outputs->live_table, report);
	if (outputs->page)
		page_put_report(outputs->page, report);
	if (outputs->trace.out)
		trace_put_report(&outputs->trace, report);
	if (outputs->options->take_report)
		outputs->options->take_report(outputs->options->tap_context, report);
	if (form == REPORT_NONE || (form == REPORT_AS_TEXT && put_in_array(outputs, report)))
		return;
	wipe_progress(outputs);
	outputs_flush(outputs, NEVER);
	if (form == REPORT_AS_JSON) {
		text_add(&file->pending, outputs->reports ? ",\n" : "\n");
		text_add_json(&file->pending, json_of_report(report));
		put_in_array(outputs, report);
	} else if (form == REPORT_IN_BRIEF) {
		text_add_brief(&file->pending, report);
		text_add_char(&file->pending, '\n');
	} else {
		text_add(&file->pending, outputs->reports || form == REPORT_BESIDE ? "\n" : "");
		text_add_report(
			&file->pending, report,
			report_width(form == REPORT_BESIDE ? STDERR_FILENO : STDOUT_FILENO));
	}
	outputs->reports++;
	if (form == REPORT_BESIDE) {
		(void)fputs(text_string(&file->pending), stderr);
		text_free(&file->pending);
	}
}

void outputs_start(struct outputs *outputs, enum watch_subject subject, bool merges)
{
	const struct output_options *options = outputs->options;

	outputs->table.place = subject == WATCH_OF_COMMAND ? PLACE_NONE
			       : subject == WATCH_OF_JOB   ? PLACE_STEP
							   : PLACE_JOB_AND_STEP;
	if (outputs_have_table(outputs) && table_is_usual(&outputs->table))
		outputs->live_table = live_table_new(&(struct live_table_options){
			.filter = &options->filter,
			.shows_all = options->table.shows_all,
			.is_replay = outputs->is_replay,
			.consume = put_table_line,
			.context = outputs,
		});
	if (options->paths[OUTPUT_HTML])
		outputs->page = page_new();
	if (options->paths[OUTPUT_PERFETTO]) {
		outputs->trace.out = &outputs->files[OUTPUT_PERFETTO].pending;
		trace_begin(&outputs->trace);
	}
	if (options->report != REPORT_NONE || options->take_report || outputs->page ||
	    outputs->trace.out || outputs->live_table)
		outputs->analysis = analysis_new(put_report, outputs, merges);
	for (int i = 0; i < OUTPUT_COUNT; i++) {
		struct output_file *file = &outputs->files[i];

		if (!file->path)
			continue;
		output_file_start(file);
		if (i == OUTPUT_TABLE) {
			table_add_header(&file->pending, &outputs->table);
		} else if (i == OUTPUT_REPORT) {
			if (options->report == REPORT_AS_JSON)
				text_add_format(&file->pending, "{\"schema\":%d,\"jobs\":[",
						JSON_SCHEMA);
		} else if (formats[i].add_header) {
			formats[i].add_header(&file->pending, columns_of(formats[i].rows));
			output_file_flush(file);
		}
	}
	writer_flush(&outputs->writer);
	output_file_flush(&outputs->files[OUTPUT_RECORD]);
}

void outputs_put(void *context, enum row_kind kind, const void *row)
{
	struct outputs *outputs = context;

	if (outputs->options->tap)
		outputs->options->tap(outputs->options->tap_context, kind, row);
	if (outputs->page)
		page_put(outputs->page, kind, row);
	if (outputs->trace.out) {
		trace_put(&outputs->trace, kind, row);
		output_file_flush_if_full(&outputs->files[OUTPUT_PERFETTO]);
	}
	if (outputs->live_table && is_alive(&outputs->files[OUTPUT_TABLE]))
		live_table_put(outputs->live_table, kind, row);
	if (outputs->analysis)
		analysis_put(outputs->analysis, kind, row);
	if (kind == ROW_EVENT)
		filter_note_time(&outputs->options->filter, row, &outputs->times_seen);
	if (kind == ROW_EVENT && !filter_passes(&outputs->options->filter, row))
		return;
	for (int i = 0; i < OUTPUT_TABLE; i++) {
		struct output_file *file = &outputs->files[i];

		if (formats[i].rows == kind && formats[i].add_row && is_alive(file)) {
			formats[i].add_row(&file->pending, columns_of(kind), row);
			output_file_flush_if_full(file);
		}
	}
	if (kind == ROW_EVENT && !outputs->live_table && is_alive(&outputs->files[OUTPUT_TABLE]))
		put_table_line(outputs, &(struct table_line){.event = row, .count = 1});
}

__u64 outputs_flush(struct outputs *outputs, __u64 time)
{
	__u64 due = outputs->live_table ? live_table_advance(outputs->live_table, time) : NEVER;

	if (time >= outputs->recording_flushed + RECORDING_INTERVAL &&
	    outputs->writer.block.length) {
		writer_flush(&outputs->writer);
		outputs->recording_flushed = time == NEVER ? 0 : time;
	} else if (outputs->writer.block.length) {
		due = min_u64(due, outputs->recording_flushed + RECORDING_INTERVAL);
	}
	for (int i = 0; i < OUTPUT_COUNT; i++)
		output_file_flush(&outputs->files[i]);
	return due;
}

static void end_reports(struct outputs *outputs)
{
	struct text *text = &outputs->files[OUTPUT_REPORT].pending;
	enum report_form form = outputs->options->report;

	if (form == REPORT_AS_JSON) {
		text_add(text, outputs->arrays ? "],\n\"arrays\":" : "]");
		if (outputs->arrays)
			text_add_json(text, json_of_array_reports(outputs->arrays));
		text_add(text, "}\n");
	} else if (form == REPORT_AS_TEXT && !outputs->reports && !outputs->arrays) {
		say("no job ran while that was being recorded, so there is nothing to report");
	} else if (form == REPORT_AS_TEXT) {
		text_add_array_reports(text, outputs->arrays, report_width(STDOUT_FILENO),
				       outputs->reports);
	}
	array_reports_free(outputs->arrays);
}

bool outputs_close(struct outputs *outputs)
{
	bool whole = true;

	analysis_finish(outputs->analysis);
	live_table_finish(outputs->live_table);
	wipe_progress(outputs);
	filter_explain_times(&outputs->times_seen);
	if (outputs->analysis)
		end_reports(outputs);
	free(outputs->lone_tasks.values);
	if (outputs->page)
		text_add_page(&outputs->files[OUTPUT_HTML].pending, outputs->page);
	if (outputs->trace.out)
		trace_end(&outputs->trace);
	writer_flush(&outputs->writer);
	writer_free(&outputs->writer);
	for (int i = 0; i < OUTPUT_COUNT; i++)
		whole &= output_file_close(&outputs->files[i]);
	table_free(&outputs->table);
	return whole;
}
