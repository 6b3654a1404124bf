/* SPDX-License-Identifier: GPL-2.0-only */
#pragma once

#include "timeline/rows.h"

/* An event in words. When room is short, it is the name that gives way. */
struct description {
	struct text before;
	struct text name;
	struct text after;
};

void describe(struct description *description, const struct event *event);
/* All of it, with no part cut. */
void text_add_description(struct text *text, const struct event *event);
void description_free(struct description *description);
