// SPDX-License-Identifier: GPL-2.0-only
/* Sets the rows that the trials expected against those that came. */
#pragma once

#include "base/text.h"
#include "timeline/rows.h"

/* Its context is a struct text, which gains a line of cells for each row. */
row_consumer note_row;

/* The number of rows that came as the trial expected; or 0, and `problem` says what was wrong. */
size_t judge_trial(size_t trial, const char *expected, const char *seen, struct text *problem);
