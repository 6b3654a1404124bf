/* SPDX-License-Identifier: GPL-2.0-only */
/* What `shmwatch top` prints. */
#pragma once

#include "output/table.h"
#include "output/top_rows.h"
#include "record/record.h"

struct top_view {
	struct table_options table;
	bool json;
	bool of_processes;
	bool refreshes;
	char node[NODE_NAME_SIZE];
};

struct columns top_columns(bool of_processes);

void text_add_top(struct text *text, const struct top *top, const struct top_view *view);

/* Replaces the text with one that paints it over a terminal's screen, and fits that. */
void fit_to_screen(struct text *text, size_t width, size_t height);
