/* SPDX-License-Identifier: GPL-2.0-only */
/* Lists of plain words to look for, with "|" between them. */
#pragma once

#include <stdbool.h>

/* In any letter case. A "^" before one ties it to the start of the text. */
bool has_any(const char *text, const char *patterns);

/* Whether the text has it, and not as a part of a longer name or number. */
bool has_token(const char *text, const char *token);
