/* SPDX-License-Identifier: GPL-2.0-only */
/* Breaks escaped text into lines. With `has_commands`, what stands in backquotes stays on one. */
#pragma once

#include "base/text.h"

void text_add_paragraph(struct text *text, const char *indent, const char *words, size_t columns,
			bool has_commands);

/* A paragraph for each line. */
void text_add_paragraphs(struct text *text, const char *indent, const char *lines, size_t columns,
			 bool has_commands);
