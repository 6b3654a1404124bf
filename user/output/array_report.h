/* SPDX-License-Identifier: GPL-2.0-only */
/* One report for all the tasks of a job array. */
#pragma once

#include "findings/report.h"

struct array_report;

/* Gives false, and takes nothing, unless it is a task's. A task's runs must come in their order. */
bool array_reports_put(struct array_report **arrays, const struct report *report, size_t width);

/* An array of which only one task was put gets that task's own report. */
void text_add_array_reports(struct text *text, struct array_report *arrays, size_t width,
			    bool follows_others);

/* The value of "arrays". */
struct json_object *json_of_array_reports(struct array_report *arrays);

void array_reports_free(struct array_report *arrays);
