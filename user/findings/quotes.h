/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the line or two that matter in what a process wrote to standard error. */
#pragma once

#include "base/text.h"

/* Its texts are raw. Start from {0}. */
struct quote {
	struct text lines;   /* each with a newline; empty if none is worth quoting */
	struct text context; /* those, and the rest of the same error */
	bool is_error;	     /* it says so itself, and is not merely the last line */
};

void find_quote(struct quote *quote, const char *message);
void quote_free(struct quote *quote);
