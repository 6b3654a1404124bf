// SPDX-License-Identifier: GPL-2.0-only
/* RFC 4180. */
#include "output/formats.h"

#include <stdlib.h>
#include <string.h>

#define LINE_END "\r\n"

void csv_add_header(struct text *line, struct columns columns)
{
	for (size_t i = 0; i < columns.count; i++) {
		text_add(line, columns.list[i].name);
		text_add(line, i + 1 < columns.count ? "," : LINE_END);
	}
}

/* A spreadsheet would run such a cell as a formula. */
static bool starts_formula(char c)
{
	return c == '=' || c == '+' || c == '-' || c == '@';
}

/* Rewrites the cell that starts at `start`, if it needs it. It holds no control character. */
static void make_safe(struct text *line, size_t start)
{
	const char *written = text_string(line) + start;
	bool quoted = strpbrk(written, ",\"");
	char *cell;

	if (!quoted && !starts_formula(*written))
		return;
	cell = duplicate(written);
	line->length = start;
	if (quoted)
		text_add_char(line, '"');
	for (const char *at = cell; *at; at++) {
		if (at == cell && starts_formula(*at))
			text_add_escaped_byte(line, *at);
		else if (*at == '"')
			text_add(line, "\"\"");
		else
			text_add_char(line, *at);
	}
	if (quoted)
		text_add_char(line, '"');
	free(cell);
}

void csv_add_row(struct text *line, struct columns columns, const void *row)
{
	for (size_t i = 0; i < columns.count; i++) {
		size_t start;

		if (i)
			text_add_char(line, ',');
		start = line->length;
		text_add_cell(line, &columns.list[i], row, "");
		if (columns.list[i].type == CELL_TEXT && line->length > start)
			make_safe(line, start);
	}
	text_add(line, LINE_END);
}
