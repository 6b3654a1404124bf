// SPDX-License-Identifier: GPL-2.0-only
#include "output/wrap.h"

#include <stdlib.h>

/* Up to the next space that is not within a command. */
static size_t word_length(const char *words, bool has_commands)
{
	size_t length = 0;

	for (bool in_command = false; words[length] && (in_command || words[length] != ' ');
	     length++)
		in_command ^= has_commands && words[length] == '`';
	return length;
}

void text_add_paragraph(struct text *text, const char *indent, const char *words, size_t columns,
			bool has_commands)
{
	struct text word = {0};
	size_t column = 0;

	for (; *words; words += strspn(words, " ")) {
		size_t width;

		word.length = 0;
		text_add_bytes(&word, words, word_length(words, has_commands));
		words += word.length;
		width = display_width(text_string(&word));
		if (column && column + 1 + width > columns) {
			text_add_char(text, '\n');
			column = 0;
		}
		text_add(text, column ? " " : indent);
		text_add(text, text_string(&word));
		column += width + (column ? 1 : strlen(indent));
	}
	if (column)
		text_add_char(text, '\n');
	text_free(&word);
}

void text_add_paragraphs(struct text *text, const char *indent, const char *lines, size_t columns,
			 bool has_commands)
{
	char *copy = duplicate(lines);

	for (char *rest = copy; rest;)
		text_add_paragraph(text, indent, strsep(&rest, "\n"), columns, has_commands);
	free(copy);
}
