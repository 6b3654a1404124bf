/* SPDX-License-Identifier: GPL-2.0-only */
#pragma once

#include "findings/report.h"

/* The report's lines of figures: memory, processes, segments, connects, losses. */
void text_add_totals(struct text *text, const struct report *report);
