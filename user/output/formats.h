/* SPDX-License-Identifier: GPL-2.0-only */
/* The file formats. */
#pragma once

#include "output/columns.h"

void csv_add_header(struct text *line, struct columns columns);
void csv_add_row(struct text *line, struct columns columns, const void *row);
void jsonl_add_row(struct text *line, struct columns columns, const void *row);

/* An object with a key for each cell that is not empty. */
struct json_object *json_of_row(struct columns columns, const void *row);

/* Adds the object, without a newline, and frees it. */
void text_add_json(struct text *text, struct json_object *object);
