/* SPDX-License-Identifier: GPL-2.0-only */
#pragma once

#include "findings/report.h"

/* The report's lines of figures: memory, processes, segments, connects, losses. */
#define FIGURES_INDENT 13

/* Each line starts with a newline, and has its label within FIGURES_INDENT columns. */
void text_add_totals(struct text *text, const struct report *report, size_t width);
