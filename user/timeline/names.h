/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of segments, and the removal of other files. */
#pragma once

#include "timeline/segments.h"

void set_name(struct timeline *timeline, struct segment *segment, const char *name, bool named);
/* As the segment is freed. */
void free_name(struct timeline *timeline, struct segment *segment);
void drop_name(struct timeline *timeline, struct segment *segment);
void on_unlink(struct timeline *timeline, const struct record_path *record);
void on_removal(struct timeline *timeline, const struct record_path *record, enum event_type type);
void on_name(struct timeline *timeline, const struct record_path *record);
