// SPDX-License-Identifier: GPL-2.0-only
#include "output/outputs.h"

#include "output/formats.h"
#include "output/summary.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define USUAL_WIDTH 100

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

static void put_table_line(void *context, const struct event *event, __u64 count)
{
	struct outputs *outputs = context;
	struct output_file *file = &outputs->files[OUTPUT_TABLE];

	table_add_event(&file->pending, &outputs->table, event, count);
	output_file_flush_if_full(file);
}

static void open_table(struct outputs *outputs)
{
	const char *no_colour = getenv("NO_COLOR");
	struct winsize size = {0};

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	table_init(&outputs->table, &outputs->options->table,
		   size.ws_col ? size.ws_col : USUAL_WIDTH,
		   isatty(STDOUT_FILENO) && !(no_colour && *no_colour));
	outputs->folder = (struct folder){.consume = put_table_line, .context = outputs};
	output_file_open(&outputs->files[OUTPUT_TABLE], "-");
}

int outputs_open(struct outputs *outputs, const struct output_options *options)
{
	const struct output_file standard = {.path = "-", .fd = STDOUT_FILENO};
	bool has_standard = false;

	*outputs = (struct outputs){.options = options};
	for (int i = 0; i < OUTPUT_TABLE; i++) {
		struct output_file *file = &outputs->files[i];

		if (!options->paths[i])
			continue;
		if (!output_file_open(file, options->paths[i]))
			return EXIT_FAILURE;
		for (int earlier = 0; earlier < i; earlier++) {
			if (output_file_is_same(file, &outputs->files[earlier])) {
				say("two outputs would go to %s; give each a file of its own",
				    file->path);
				return EXIT_USAGE;
			}
		}
		has_standard |= !strcmp(file->path, "-") || output_file_is_same(file, &standard);
	}
	if (!has_standard)
		open_table(outputs);
	return 0;
}

bool outputs_have_table(const struct outputs *outputs)
{
	return outputs->files[OUTPUT_TABLE].path;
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
	return false;
}

void outputs_start(struct outputs *outputs)
{
	for (int i = 0; i < OUTPUT_COUNT; i++) {
		struct output_file *file = &outputs->files[i];

		if (!file->path)
			continue;
		output_file_start(file);
		if (i == OUTPUT_TABLE) {
			table_add_header(&file->pending, &outputs->table);
		} else if (formats[i].add_header) {
			formats[i].add_header(&file->pending, columns_of(formats[i].rows));
			output_file_flush(file);
		}
	}
}

static void print_summary(struct outputs *outputs, const struct job_summary *summary)
{
	struct text text = {0};

	outputs_flush(outputs, NEVER);
	text_add_char(&text, '\n');
	text_add_summary(&text, summary);
	(void)fputs(text_string(&text), stderr);
	text_free(&text);
}

void outputs_put(void *context, enum row_kind kind, const void *row)
{
	struct outputs *outputs = context;

	if (kind == ROW_SUMMARY) {
		print_summary(outputs, row);
		return;
	}
	if (kind == ROW_EVENT && !filter_passes(&outputs->options->filter, row))
		return;
	for (int i = 0; i < OUTPUT_TABLE; i++) {
		struct output_file *file = &outputs->files[i];

		if (formats[i].rows == kind && is_alive(file)) {
			formats[i].add_row(&file->pending, columns_of(kind), row);
			output_file_flush_if_full(file);
		}
	}
	if (kind != ROW_EVENT || !is_alive(&outputs->files[OUTPUT_TABLE]))
		return;
	if (table_folds(&outputs->table))
		folder_put(&outputs->folder, row);
	else
		put_table_line(outputs, row, 1);
}

__u64 outputs_flush(struct outputs *outputs, __u64 time)
{
	__u64 due = folder_advance(&outputs->folder, time);

	for (int i = 0; i < OUTPUT_COUNT; i++)
		output_file_flush(&outputs->files[i]);
	return due;
}

bool outputs_close(struct outputs *outputs)
{
	bool whole = true;

	folder_advance(&outputs->folder, NEVER);
	for (int i = 0; i < OUTPUT_COUNT; i++)
		whole &= output_file_close(&outputs->files[i]);
	table_free(&outputs->table);
	return whole;
}
