/* SPDX-License-Identifier: GPL-2.0-only */
/* The few lines of a report that the Epilog adds to the job's own output. */
#pragma once

#include "findings/report.h"

/*
 * Its first line tells this run of this job from any other. The whole report is in the directory;
 * only on that node, unless that is NULL.
 */
void text_add_note(struct text *text, const struct report *report, const char *directory,
		   const char *node);
