/* SPDX-License-Identifier: GPL-2.0-only */
/* A job's report, for people and as JSON. */
#pragma once

#include "findings/report.h"

#define REPORT_WIDTH 100

/* Wrapped to that many columns. */
void text_add_report(struct text *text, const struct report *report, size_t width);

/* When it began, its name and user, and what it asked for, as far as those are known. */
void text_add_identity(struct text *text, const struct report *report);
/* The same for the array that it is a task of. */
void text_add_array_identity(struct text *text, const struct report *report);

/* "Cause", "Likely cause" and so on. */
const char *finding_title(const struct finding *finding);
/* Its title and its body: the message, the quote and the advice. */
void text_add_finding(struct text *text, const struct report *report, const struct finding *finding,
		      size_t width);
void text_add_finding_body(struct text *text, const struct finding *finding, size_t width);

/* "Job 123 on node1 failed after 15.3 s." */
void text_add_headline(struct text *text, const struct report *report);

/* One line, without its newline: the headline, and the codes of the causes and warnings. */
void text_add_brief(struct text *text, const struct report *report);

/* An element of "jobs". */
struct json_object *json_of_report(const struct report *report);
