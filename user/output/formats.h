/* SPDX-License-Identifier: GPL-2.0-only */
/* The file formats. Each function adds one whole line. */
#pragma once

#include "output/columns.h"

void csv_add_header(struct text *line, struct columns columns);
void csv_add_row(struct text *line, struct columns columns, const void *row);
void jsonl_add_row(struct text *line, struct columns columns, const void *row);
