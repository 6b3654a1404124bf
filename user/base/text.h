/* SPDX-License-Identifier: GPL-2.0-only */
/* A growing string, and the one place where names that jobs chose are made harmless. */
#pragma once

#include "base/base.h"

#include <stdarg.h>
#include <string.h>

/* Start from {0}. */
struct text {
	char *bytes;
	size_t length;
	size_t capacity;
};

void text_free(struct text *text);

/* Valid until the text next changes. */
const char *text_string(struct text *text);

void text_grow(struct text *text, size_t extra);

/* Makes room for `extra` more bytes and a NUL, and gives where they go. */
static inline char *text_make_room(struct text *text, size_t extra)
{
	if (text->length + extra >= text->capacity)
		text_grow(text, extra);
	return text->bytes + text->length;
}

static inline void text_add_bytes(struct text *text, const char *bytes, size_t length)
{
	memcpy(text_make_room(text, length), bytes, length);
	text->length += length;
}

static inline void text_add(struct text *text, const char *string)
{
	text_add_bytes(text, string, strlen(string));
}

static inline void text_add_char(struct text *text, char c)
{
	*text_make_room(text, 1) = c;
	text->length++;
}

void text_add_vformat(struct text *text, const char *format, va_list arguments)
	__attribute__((format(printf, 2, 0)));
void text_add_format(struct text *text, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* In decimal, with leading zeros up to `digits`. */
void text_add_number(struct text *text, __u64 number, int digits);

/* Writes control characters, bytes that are not UTF-8, and those in `also` as \xNN; \ as \\. */
void text_add_escaped(struct text *text, const char *raw, const char *also);
void text_add_escaped_byte(struct text *text, char byte);

/* The terminal columns that an escaped string takes. */
size_t display_width(const char *escaped);

/* Adds an escaped string within `width` columns, leaving out its middle if need be. */
void text_add_fitted(struct text *text, const char *escaped, size_t width);

/* Shortens escaped text to `width` columns, ending it with "+" as sacct does. */
void text_cut(struct text *text, size_t width);

/* An escaped copy, to be freed. */
char *escaped(const char *raw);

/* Call once, before any of the above: names are read as UTF-8 whatever the user's locale is. */
void text_init(void);
