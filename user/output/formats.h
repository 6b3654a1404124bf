/* SPDX-License-Identifier: GPL-2.0-only */
/* The file formats. */
#pragma once

#include "output/columns.h"

void csv_add_header(struct text *line, struct columns columns);
void csv_add_row(struct text *line, struct columns columns, const void *row);
#define JSON_SCHEMA 1

void jsonl_add_row(struct text *line, struct columns columns, const void *row);

/* An object with a key for each cell that is not empty. */
struct json_object *json_of_row(struct columns columns, const void *row);

/* A string, escaped as every name is. */
struct json_object *json_of_name(const char *raw);

/* Adds the object, without a newline, and frees it. */
void text_add_json(struct text *text, struct json_object *object);

/* These take the new value over, and give it back. */
struct json_object *json_put(struct json_object *object, const char *key,
			     struct json_object *value);
struct json_object *json_append(struct json_object *array, struct json_object *value);
