// SPDX-License-Identifier: GPL-2.0-only
#include "output/job_list.h"

#include "output/file.h"
#include "output/formats.h"
#include "output/job_groups.h"

#include <stdlib.h>

const char *const job_key_names[] = {"", "cause", "user", "program", "node"};

/* clang-format off */
#define COLUMN(name, type) {#name, offsetof(struct job_row, name), CELL_##type, 0}
#define ALL_COLUMNS(time_type, span_type, size_type) \
	COLUMN(jobid, TEXT), \
	COLUMN(user, TEXT), \
	COLUMN(name, TEXT), \
	COLUMN(start, time_type), \
	COLUMN(end, time_type), \
	COLUMN(elapsed, span_type), \
	COLUMN(nodes, TEXT), \
	COLUMN(state, TEXT), \
	COLUMN(outcome, TEXT), \
	COLUMN(cause, TEXT), \
	COLUMN(program, TEXT), \
	COLUMN(peak, size_type), \
	COLUMN(limit, size_type), \
	COLUMN(cpu, span_type), \
	COLUMN(cpus, NUMBER), \
	COLUMN(job, NUMBER), \
	COLUMN(run, NUMBER)

static const struct column for_scripts[] = {ALL_COLUMNS(TIME, SECONDS, NUMBER)};
static const struct column for_people[] = {ALL_COLUMNS(LOCAL_TIME, CLOCK, SIZE)};

static const struct column usual[] = {
	COLUMN(jobid, TEXT),
	COLUMN(user, TEXT),
	COLUMN(name, SHORT_TEXT),
	COLUMN(start, LOCAL_TIME),
	COLUMN(elapsed, CLOCK),
	COLUMN(state, TEXT),
	COLUMN(outcome, TEXT),
	COLUMN(cause, TEXT),
	COLUMN(program, TEXT),
};
/* clang-format on */

struct rows {
	const char *first;
	size_t size, count;
};

static bool is_for_scripts(const struct job_list_view *view)
{
	return view->json || view->csv || view->table.parsable;
}

struct columns job_list_columns(const struct job_list_view *view)
{
	if (view->by)
		return job_group_columns(view->by, is_for_scripts(view));
	return is_for_scripts(view) ? COLUMNS(for_scripts) : COLUMNS(for_people);
}

static void write_json(struct output_file *out, const char *key, struct columns columns,
		       struct rows rows)
{
	text_add_format(&out->pending, "{\"schema\":%d,\"%s\":[", JSON_SCHEMA, key);
	for (size_t i = 0; i < rows.count; i++) {
		text_add(&out->pending, i ? ",\n" : "\n");
		text_add_json(&out->pending, json_of_row(columns, rows.first + i * rows.size));
		output_file_flush_if_full(out);
	}
	text_add(&out->pending, "\n]}\n");
}

static void write_csv(struct output_file *out, bool has_header, struct columns columns,
		      struct rows rows)
{
	if (has_header)
		csv_add_header(&out->pending, columns);
	for (size_t i = 0; i < rows.count; i++) {
		csv_add_row(&out->pending, columns, rows.first + i * rows.size);
		output_file_flush_if_full(out);
	}
}

static bool write_rows(struct rows rows, const struct job_list_view *view)
{
	const struct table_options *table = &view->table;
	struct columns columns =
		view->by || is_for_scripts(view) ? job_list_columns(view) : COLUMNS(usual);
	struct output_file out = {0};

	if (table->column_count)
		columns = (struct columns){table->columns, table->column_count};
	if (!output_file_open(&out, view->csv ? view->csv : "-"))
		return false;
	output_file_start(&out);
	if (view->json)
		write_json(&out, view->by ? "groups" : "jobs", columns, rows);
	else if (view->csv)
		write_csv(&out, !table->no_header, columns, rows);
	else
		table_add_rows(&out.pending, table, columns, rows.first, rows.size, rows.count);
	return output_file_close(&out);
}

bool write_job_list(const struct job_row *rows, size_t count, const struct job_list_view *view)
{
	struct job_group *groups;
	bool written;

	if (!view->by)
		return write_rows((struct rows){(const char *)rows, sizeof(*rows), count}, view);
	groups = group_jobs(rows, count, view->by, &count);
	written = write_rows((struct rows){(const char *)groups, sizeof(*groups), count}, view);
	job_groups_free(groups, count);
	return written;
}
