// SPDX-License-Identifier: GPL-2.0-only
#include "output/table.h"

#include "base/units.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define TIME_WIDTH 12
#define STEP_WIDTH 5
#define JOB_STEP_WIDTH 13
#define PID_WIDTH 7
#define COMMAND_WIDTH 10
#define EVENT_WIDTH 9
#define NARROWEST_NAME 12
#define NARROWEST_WHAT 32

#define RED "\033[1;31m"
#define BOLD "\033[1m"
#define DIM "\033[2m"
#define YELLOW "\033[1;33m"
#define CYAN "\033[36m"
#define PLAIN "\033[0m"

void table_init(struct table *table, const struct table_options *options, size_t width, bool colour)
{
	*table = (struct table){.options = *options, .width = width, .colour = colour};
}

void table_free(struct table *table)
{
	description_free(&table->description);
	text_free(&table->cell);
}

bool table_is_usual(const struct table *table)
{
	return !table->options.column_count && !table->options.parsable;
}

static void add_spaces(struct text *line, size_t used, size_t width)
{
	for (; used < width; used++)
		text_add_char(line, ' ');
}

enum alignment { LEFT, RIGHT };

/* Moves table->cell into the line, with a space after it. A longer cell pushes the rest along. */
static void put_cell(struct text *line, struct table *table, size_t width, enum alignment alignment)
{
	const char *cell = text_string(&table->cell);
	size_t used = display_width(cell);

	if (alignment == RIGHT)
		add_spaces(line, used, width);
	text_add(line, cell);
	if (alignment == LEFT)
		add_spaces(line, used, width);
	text_add_char(line, ' ');
	table->cell.length = 0;
}

static void end_line(struct text *line, size_t start)
{
	while (line->length > start && line->bytes[line->length - 1] == ' ')
		line->length--;
	text_add_char(line, '\n');
}

/* A row of any kind, or the header if it is NULL. */
static void add_columns(struct text *line, struct table *table, struct columns columns,
			const void *row)
{
	size_t start = line->length;

	for (size_t i = 0; i < columns.count; i++) {
		const struct column *column = &columns.list[i];
		bool parsable = table->options.parsable;
		struct text *cell = parsable ? line : &table->cell;

		if (parsable && i)
			text_add_char(line, '|');
		if (row)
			text_add_cell(cell, column, row, parsable ? "|" : "");
		for (const char *c = column->name; !row && *c; c++)
			text_add_char(cell, (char)(parsable ? *c : toupper(*c)));
		if (!parsable)
			put_cell(line, table, column->width,
				 column->type <= CELL_SIZE ? RIGHT : LEFT);
	}
	end_line(line, table->options.parsable ? line->length : start);
}

/* Each is as wide as its widest cell, unless the user gave a width. */
static void fit_widths(struct column *columns, size_t column_count, const char *rows,
		       size_t row_size, size_t count)
{
	struct text cell = {0};

	for (struct column *column = columns; column < columns + column_count; column++) {
		size_t width = strlen(column->name);

		for (size_t i = 0; i < count && !column->width; i++) {
			cell.length = 0;
			text_add_cell(&cell, column, rows + i * row_size, "");
			width = max_u64(width, display_width(text_string(&cell)));
		}
		if (!column->width)
			column->width = (int)width;
	}
	text_free(&cell);
}

void table_add_rows(struct text *text, const struct table_options *options, struct columns usual,
		    const void *rows, size_t row_size, size_t count)
{
	struct columns columns = options->column_count
					 ? (struct columns){options->columns, options->column_count}
					 : usual;
	struct column *fitted = reallocate(NULL, columns.count, sizeof(*fitted));
	struct table table;

	columns.list = memcpy(fitted, columns.list, columns.count * sizeof(*fitted));
	if (!options->parsable)
		fit_widths(fitted, columns.count, rows, row_size, count);
	table_init(&table, options, 0, false);
	if (!options->no_header)
		add_columns(text, &table, columns, NULL);
	for (size_t i = 0; i < count; i++)
		add_columns(text, &table, columns, (const char *)rows + i * row_size);
	table_free(&table);
	free(fitted);
}

static void add_chosen_columns(struct text *line, struct table *table, const struct event *event)
{
	struct columns chosen = {table->options.columns, table->options.column_count};

	add_columns(line, table, chosen.count ? chosen : columns_of(ROW_EVENT), event);
}

static void put_place(struct text *line, struct table *table)
{
	if (table->place == PLACE_NONE)
		table->cell.length = 0;
	else
		put_cell(line, table, table->place == PLACE_STEP ? STEP_WIDTH : JOB_STEP_WIDTH,
			 LEFT);
}

static void put_node(struct text *line, struct table *table, const char *node)
{
	if (!table->node_width)
		return;
	text_add_escaped(&table->cell, node, "");
	put_cell(line, table, max_u64(table->node_width, strlen(SEVERAL)), LEFT);
}

void table_add_header(struct text *line, struct table *table)
{
	if (table->options.no_header)
		return;
	if (!table_is_usual(table)) {
		add_chosen_columns(line, table, NULL);
		return;
	}
	text_add_format(line, "%-*s ", TIME_WIDTH, "TIME");
	put_node(line, table, "NODE");
	text_add(&table->cell, table->place == PLACE_STEP ? "STEP" : "JOB.STEP");
	put_place(line, table);
	text_add_format(line, "%*s %-*s %-*s WHAT\n", PID_WIDTH, "PID", COMMAND_WIDTH, "COMMAND",
			EVENT_WIDTH, "EVENT");
}

static void add_when_and_who(struct text *line, struct table *table, const struct event *event)
{
	time_t second = (time_t)(event->time / SECOND);
	struct text *cell = &table->cell;
	struct tm local;

	localtime_r(&second, &local);
	text_add_format(line, "%02d:%02d:%02d.%03llu ", local.tm_hour, local.tm_min, local.tm_sec,
			event->time % SECOND / MILLISECOND);
	put_node(line, table, event->of.node);
	if (table->place == PLACE_JOB_AND_STEP)
		text_add_format(cell, "%llu%s", event->of.job,
				event->process.step == NO_STEP ? "" : ".");
	text_add_step(cell, event->process.step);
	put_place(line, table);
	if (event->process.pid != UNKNOWN)
		text_add_number(cell, event->process.pid, 1);
	else if (event->process.comm)
		text_add(cell, SEVERAL);
	put_cell(line, table, PID_WIDTH, RIGHT);
	if (event->process.comm)
		text_add_escaped(cell, event->process.comm, "");
	text_cut(cell, COMMAND_WIDTH);
	put_cell(line, table, COMMAND_WIDTH, LEFT);
	text_add(cell, event->event);
	put_cell(line, table, EVENT_WIDTH, LEFT);
}

static void add_what(struct text *text, size_t start, struct table *table,
		     const struct table_line *line)
{
	struct description *words = &table->description;
	size_t used = display_width(text_string(text) + start);
	size_t room = max_u64(table->width - min_u64(used, table->width), NARROWEST_WHAT);
	struct text *what = &table->cell;

	if (line->count > 1) {
		text_add_count(what, line->count);
		text_add(what, " more, last: ");
	}
	if (line->kind == LINE_EVENT) {
		describe(words, line->event);
		text_add(what, text_string(&words->before));
		used = display_width(text_string(what)) + display_width(text_string(&words->after));
		/* A path without its middle can still be known, but an address cannot. */
		text_add_fitted(what, text_string(&words->name),
				line->event->name
					? max_u64(room - min_u64(used, room), NARROWEST_NAME)
					: room);
		text_add(what, text_string(&words->after));
	} else {
		text_add(what, line->event->detail);
	}
	text_cut(what, room);
	put_cell(text, table, 0, LEFT);
	text->length--;
}

static const char *colour_of(const struct table_line *line)
{
	const struct event *event = line->event;

	if (line->weight == BLAMED)
		return RED;
	if (line->kind != LINE_EVENT)
		return line->kind == LINE_MEMORY ? PLAIN : DIM;
	if (event->type == EVENT_LOST)
		return YELLOW;
	if (event->type == EVENT_JOB_START || event->type == EVENT_JOB_END || line->weight == CITED)
		return BOLD;
	if (event_is_failure(event))
		return PLAIN;
	if (event->segment != UNKNOWN)
		return CYAN;
	return event->type == EVENT_CONNECT || event->type == EVENT_UNLINK ? PLAIN : DIM;
}

void table_add_line(struct text *text, struct table *table, const struct table_line *line)
{
	size_t start;

	if (!table_is_usual(table)) {
		add_chosen_columns(text, table, line->event);
		return;
	}
	if (table->colour)
		text_add(text, colour_of(line));
	start = text->length;
	add_when_and_who(text, table, line->event);
	add_what(text, start, table, line);
	if (table->colour)
		text_add(text, PLAIN);
	end_line(text, start);
}
