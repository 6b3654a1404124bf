// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#define LAST_CODE_POINT 0x10ffff
#define ELLIPSIS "..."

void text_init(void)
{
	(void)setlocale(LC_CTYPE, "C.UTF-8");
}

void text_free(struct text *text)
{
	free(text->bytes);
	*text = (struct text){0};
}

void text_grow(struct text *text, size_t extra)
{
	text->capacity = 2 * (text->length + extra) + 64;
	text->bytes = reallocate(text->bytes, text->capacity, 1);
}

const char *text_string(struct text *text)
{
	*text_make_room(text, 0) = '\0';
	return text->bytes;
}

void text_add_vformat(struct text *text, const char *format, va_list arguments)
{
	va_list again;
	size_t length;

	va_copy(again, arguments);
	length = vsnprintf(NULL, 0, format, arguments);
	text->length += vsnprintf(text_make_room(text, length), length + 1, format, again);
	va_end(again);
}

void text_add_format(struct text *text, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	text_add_vformat(text, format, arguments);
	va_end(arguments);
}

void text_add_number(struct text *text, __u64 number, int digits)
{
	int length = 1;
	char *start;

	for (__u64 bound = 10; length < 20 && number >= bound; bound *= 10)
		length++;
	length = length < digits ? digits : length;
	start = text_make_room(text, length);
	text->length += length;
	/* Two digits for each division of the whole. */
	for (; length > 1; length -= 2, number /= 100) {
		unsigned int pair = number % 100;

		start[length - 1] = (char)('0' + pair % 10);
		start[length - 2] = (char)('0' + pair / 10);
	}
	if (length)
		*start = (char)('0' + number);
}

void text_add_escaped_byte(struct text *text, char byte)
{
	text_add_format(text, "\\x%02x", (unsigned char)byte);
}

/* These make a terminal show the rest of the line in another order. */
static bool changes_direction(wchar_t c)
{
	return (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

/* The bytes of the harmless character at the start of the string; 0 if there is none. */
static size_t decode(const char *string, wchar_t *c)
{
	mbstate_t state = {0};
	size_t length = mbrtowc(c, string, strnlen(string, 4), &state);

	if (length > 4 || *c > LAST_CODE_POINT || iswcntrl(*c) || changes_direction(*c))
		return 0;
	return length;
}

static bool is_plain_ascii(char c)
{
	return c >= ' ' && c <= '~' && c != '\\';
}

void text_add_escaped(struct text *text, const char *raw, const char *also)
{
	while (*raw) {
		size_t length = 0;
		wchar_t c = 0;

		while (is_plain_ascii(raw[length]) && !(*also && strchr(also, raw[length])))
			length++;
		if (!length && *raw & 0x80)
			length = decode(raw, &c);
		if (length)
			text_add_bytes(text, raw, length);
		else if (*raw == '\\')
			text_add(text, "\\\\");
		else
			text_add_escaped_byte(text, *raw);
		raw += length ? length : 1;
	}
}

char *escaped(const char *raw)
{
	struct text text = {0};

	text_add_escaped(&text, raw, "");
	text_string(&text);
	return text.bytes;
}

/* Steps over one character or escape, so that neither is ever split, and gives its width. */
static size_t step(const char **string)
{
	size_t length;
	wchar_t c = 0;
	int width;

	if (is_plain_ascii(**string)) {
		++*string;
		return 1;
	}
	if (**string == '\\') {
		length = strnlen(*string, (*string)[1] == 'x' ? 4 : 2);
		*string += length;
		return length;
	}
	length = decode(*string, &c);
	width = length ? wcwidth(c) : 1;
	*string += length ? length : 1;
	return width < 0 ? 1 : width;
}

size_t display_width(const char *escaped)
{
	size_t width = 0;

	while (*escaped)
		width += step(&escaped);
	return width;
}

/* The end of the longest start of the string that takes at most `width` columns. */
static const char *end_of_head(const char *escaped, size_t width, size_t *used)
{
	for (*used = 0; *escaped;) {
		const char *next = escaped;
		size_t taken = step(&next);

		if (*used + taken > width)
			break;
		*used += taken;
		escaped = next;
	}
	return escaped;
}

void text_cut(struct text *text, size_t width)
{
	size_t used;

	if (display_width(text_string(text)) <= width)
		return;
	text->length = end_of_head(text->bytes, width - 1, &used) - text->bytes;
	text_add_char(text, '+');
}

void text_add_fitted(struct text *text, const char *escaped, size_t width)
{
	size_t left = display_width(escaped);
	size_t room = width > strlen(ELLIPSIS) ? width - strlen(ELLIPSIS) : 0;
	const char *at;
	size_t used;

	if (left <= width) {
		text_add(text, escaped);
		return;
	}
	/* The end of a path tells more than its start. */
	at = end_of_head(escaped, room / 4, &used);
	text_add_bytes(text, escaped, at - escaped);
	text_add_bytes(text, ELLIPSIS, min_u64(width, strlen(ELLIPSIS)));
	while (left > room)
		left -= step(&at);
	text_add(text, at);
}
