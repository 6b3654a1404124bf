// SPDX-License-Identifier: GPL-2.0-only
/* One JSON object a line, with the CSV's columns as keys. */
#include "output/formats.h"

#include <json-c/json.h>
#include <stdlib.h>

static json_object *value_of(const struct column *column, const char *cell)
{
	/* Given its text, json-c writes a number digit for digit. */
	if (column->type <= CELL_HUNDREDTHS)
		return json_object_new_double_s(strtod(cell, NULL), cell);
	return json_object_new_string(cell);
}

json_object *json_of_row(struct columns columns, const void *row)
{
	json_object *object = or_out_of_memory(json_object_new_object());
	struct text cell = {0};

	for (size_t i = 0; i < columns.count; i++) {
		const struct column *column = &columns.list[i];

		cell.length = 0;
		text_add_cell(&cell, column, row, "");
		if (cell.length)
			json_put(object, column->name, value_of(column, text_string(&cell)));
	}
	text_free(&cell);
	return object;
}

json_object *json_of_name(const char *raw)
{
	char *name = escaped(raw);
	json_object *string = or_out_of_memory(json_object_new_string(name));

	free(name);
	return string;
}

void text_add_json(struct text *text, json_object *object)
{
	text_add(text, json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(object);
}

void jsonl_add_row(struct text *line, struct columns columns, const void *row)
{
	text_add_json(line, json_of_row(columns, row));
	text_add_char(line, '\n');
}

json_object *json_put(json_object *object, const char *key, json_object *value)
{
	if (json_object_object_add(object, key, or_out_of_memory(value)))
		or_out_of_memory(NULL);
	return value;
}

json_object *json_append(json_object *array, json_object *value)
{
	if (json_object_array_add(array, or_out_of_memory(value)))
		or_out_of_memory(NULL);
	return value;
}
