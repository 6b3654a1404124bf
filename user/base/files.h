/* SPDX-License-Identifier: GPL-2.0-only */
/* The small files of /proc and /sys. */
#pragma once

#include "base/text.h"

/* Replaces the text with the file's content. On failure it is empty, and errno says why. */
bool read_file(struct text *content, const char *directory, const char *name);

/* Writes to a file that exists. On failure errno says why. */
bool write_file(const char *directory, const char *name, const char *content);

/* Whether `word` is in the list, between any of the separators. */
bool has_word(const char *list, const char *word, const char *separators);

/* The number on the first line that starts with the label; UNKNOWN if there is none. */
__u64 figure_after(const char *lines, const char *label);
/* The number that a file starts with; UNKNOWN if there is none. */
__u64 read_number(const char *directory, const char *name);
