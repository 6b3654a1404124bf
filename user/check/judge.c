// SPDX-License-Identifier: GPL-2.0-only
#include "check/judge.h"

#include "output/columns.h"

#include <stdlib.h>

void note_row(void *context, enum row_kind kind, const void *row)
{
	struct text *seen = context;
	struct columns columns;

	if (kind != ROW_EVENT && kind != ROW_HOLDER && kind != ROW_MEMORY)
		return;
	columns = columns_of(kind);
	for (size_t i = 0; i < columns.count; i++) {
		text_add_format(seen, "\t%s=", columns.list[i].name);
		text_add_cell(seen, &columns.list[i], row, "");
	}
	text_add(seen, "\t\n");
}

static const char *next_line(const char *line)
{
	return strchr(line, '\n') + 1;
}

static const char *find_in_line(const char *line, const char *part, size_t length)
{
	return memmem(line, next_line(line) - line, part, length);
}

/* Each cell lies between two tabs. Gives the first that the row lacks, or NULL. */
static const char *first_difference(const char *cells, const char *row)
{
	for (const char *end; cells[1] != '\n'; cells = end) {
		end = strchr(cells + 1, '\t');
		if (!find_in_line(row, cells, end - cells + 1))
			return cells;
	}
	return NULL;
}

static void add_cell(struct text *text, const char *cell)
{
	text_add_bytes(text, cell + 1, strcspn(cell + 1, "\t"));
}

/* A row that is not there is told by the nearest that is. */
static bool has_row(const char *cells, const char *seen, struct text *problem)
{
	const char *furthest = cells, *instead = NULL;

	for (const char *row = seen; *row; row = next_line(row)) {
		const char *lacked = first_difference(cells, row);

		if (!lacked)
			return true;
		if (lacked > furthest) {
			furthest = lacked;
			instead = find_in_line(row, lacked, strcspn(lacked, "=") + 1);
		}
	}
	text_add(problem, "no row has ");
	add_cell(problem, cells);
	if (instead) {
		text_add(problem, " and ");
		add_cell(problem, furthest);
		text_add(problem, "; the nearest has ");
		add_cell(problem, instead);
	}
	return false;
}

/* The cells of the next line that belongs to the trial, or NULL. */
static const char *next_of_trial(size_t trial, const char *line)
{
	for (char *cells; *line; line = next_line(line))
		if (strtoul(line, &cells, 10) == trial)
			return cells;
	return NULL;
}

size_t judge_trial(size_t trial, const char *expected, const char *seen, struct text *problem)
{
	size_t rows = 0;

	/* What a trial expected before it gave up may rest on what made it give up. */
	for (const char *cells = next_of_trial(trial, expected); cells;
	     cells = next_of_trial(trial, next_line(cells))) {
		if (cells[1] == '!') {
			text_add(problem, "not tried, as ");
			add_cell(problem, cells + 1);
			return 0;
		}
	}
	for (const char *cells = next_of_trial(trial, expected); cells;
	     cells = next_of_trial(trial, next_line(cells))) {
		if (!has_row(cells, seen, problem))
			return 0;
		rows++;
	}
	if (!rows)
		text_add(problem, "not tried, as its process did not get that far");
	return rows;
}
