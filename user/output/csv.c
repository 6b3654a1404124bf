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

/* Copies text that needs neither escapes nor quotes, as nearly all does. False if it is not such.
 */
static bool add_plain(struct text *line, const char *raw)
{
	size_t length = strlen(raw);
	char *to = text_make_room(line, length);
	bool special = starts_formula(*raw);

	for (size_t i = 0; i < length; i++) {
		char c = to[i] = raw[i];

		special |= ((unsigned char)(c - ' ') > '~' - ' ') | (c == ',') | (c == '"') |
			   (c == '\\');
	}
	line->length += special ? 0 : length;
	return !special;
}

void csv_add_row(struct text *line, struct columns columns, const void *row)
{
	for (const struct column *column = columns.list; column < columns.list + columns.count;
	     column++) {
		const void *field = (const char *)row + column->offset;
		size_t start;

		if (column != columns.list)
			text_add_char(line, ',');
		start = line->length;
		if (column->type != CELL_TEXT) {
			if (column->type == CELL_ENDPOINT || *(const __u64 *)field != UNKNOWN)
				text_add_cell(line, column, row, "");
		} else if (*(const char *const *)field &&
			   !add_plain(line, *(const char *const *)field)) {
			text_add_cell(line, column, row, "");
			make_safe(line, start);
		}
	}
	text_add(line, LINE_END);
}
