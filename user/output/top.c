// SPDX-License-Identifier: GPL-2.0-only
#include "output/top.h"

#include "output/formats.h"

#include <json-c/json.h>

#define CURSOR_HOME "\033[H"
#define CLEAR_LINE "\033[K"
#define CLEAR_BELOW "\033[J"

/* clang-format off */
#define COLUMN(name, type, field) {name, offsetof(struct top_row, field), CELL_##type, 0}
#define WAIT_COLUMNS(idle_type) \
	COLUMN("idle", idle_type, idle), \
	COLUMN("wait", TEXT, wait), \
	COLUMN("detail", ESCAPED, detail)

static const struct column job_columns[] = {
	COLUMN("jobid", TEXT, jobid),
	COLUMN("job", NUMBER, job),
	COLUMN("user", TEXT, user),
	COLUMN("name", TEXT, name),
	COLUMN("cpu", HUNDREDTHS, cpu),
	COLUMN("cpus", NUMBER, cpus),
	COLUMN("private", NUMBER, private),
	COLUMN("shared", NUMBER, shared),
	COLUMN("deleted", NUMBER, deleted),
	COLUMN("limit", NUMBER, limit),
	WAIT_COLUMNS(SECONDS),
};

static const struct column job_columns_for_people[] = {
	COLUMN("jobid", TEXT, jobid),
	COLUMN("user", TEXT, user),
	COLUMN("name", SHORT_TEXT, name),
	COLUMN("cpu", HUNDREDTHS, cpu),
	COLUMN("cpus", NUMBER, cpus),
	COLUMN("private", SIZE, private),
	COLUMN("shared", SIZE, shared),
	COLUMN("deleted", SIZE, deleted),
	COLUMN("limit", SIZE, limit),
	WAIT_COLUMNS(SPAN),
};

static const struct column process_columns[] = {
	COLUMN("jobid", TEXT, jobid),
	COLUMN("job", NUMBER, job),
	COLUMN("user", TEXT, user),
	COLUMN("name", TEXT, name),
	COLUMN("step", STEP, process.step),
	COLUMN("pid", NUMBER, process.pid),
	COLUMN("ppid", NUMBER, process.ppid),
	COLUMN("program", TEXT, process.program),
	COLUMN("cpu", HUNDREDTHS, cpu),
	COLUMN("cpu_time", SECONDS, cpu_time),
	COLUMN("private", NUMBER, private),
	COLUMN("shared", NUMBER, shared),
	WAIT_COLUMNS(SECONDS),
};

static const struct column process_columns_for_people[] = {
	COLUMN("jobid", TEXT, jobid),
	COLUMN("step", STEP, process.step),
	COLUMN("pid", NUMBER, process.pid),
	COLUMN("program", SHORT_TEXT, process.program),
	COLUMN("cpu", HUNDREDTHS, cpu),
	COLUMN("private", SIZE, private),
	COLUMN("shared", SIZE, shared),
	WAIT_COLUMNS(SPAN),
};
/* clang-format on */

struct columns top_columns(bool of_processes)
{
	return of_processes ? COLUMNS(process_columns) : COLUMNS(job_columns);
}

static void add_json(struct text *text, const struct top *top, const struct top_view *view,
		     const struct top_row *rows, size_t count)
{
	json_object *whole = or_out_of_memory(json_object_new_object()), *list;
	char *node = escaped(view->node);

	json_put(whole, "schema", json_object_new_int(JSON_SCHEMA));
	json_put(whole, "node", json_object_new_string(node));
	json_put(whole, "lost_events", json_object_new_uint64(top_lost(top)));
	list = json_put(whole, view->of_processes ? "processes" : "jobs", json_object_new_array());
	for (size_t i = 0; i < count; i++) {
		json_object *row = json_of_row(top_columns(view->of_processes), &rows[i]);

		if (rows[i].job == UNKNOWN)
			json_put(whole, "outside", row);
		else
			json_append(list, row);
	}
	text_add_json(text, whole);
	text_add_char(text, '\n');
	free(node);
}

void text_add_top(struct text *text, const struct top *top, const struct top_view *view)
{
	size_t count;
	/* A name service may be slow, and between refreshes the ring must be read. */
	struct top_row *rows = top_rows(top, view->of_processes, !view->refreshes, &count);
	struct columns usual = view->of_processes ? COLUMNS(process_columns_for_people)
						  : COLUMNS(job_columns_for_people);

	if (view->json)
		add_json(text, top, view, rows, count);
	else
		table_add_rows(text, &view->table,
			       view->table.parsable ? top_columns(view->of_processes) : usual, rows,
			       sizeof(*rows), count);
	top_rows_free(rows, count);
}

void fit_to_screen(struct text *text, size_t width, size_t height)
{
	struct text screen = {0}, line = {0};
	char *rest = (char *)text_string(text);
	size_t lines = 0;

	for (const char *at = rest; (at = strchr(at, '\n')); at++)
		lines++;
	text_add(&screen, CURSOR_HOME);
	/* The cursor takes the last line, so that the first does not scroll away. */
	for (size_t i = 0; i < lines && i + 1 < height; i++) {
		line.length = 0;
		if (i + 2 == height && lines >= height)
			text_add_format(&line, "%zu more rows do not fit", lines - i);
		else
			text_add(&line, strsep(&rest, "\n"));
		text_cut(&line, width - 1);
		text_add_format(&screen, "%s" CLEAR_LINE "\n", text_string(&line));
	}
	text_add(&screen, CLEAR_BELOW);
	text_free(&line);
	text_free(text);
	*text = screen;
}
