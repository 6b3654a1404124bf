/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading a checkpoint, and a job's totals. */
#pragma once

#include "timeline/timeline.h"

void on_totals(struct timeline *timeline, const struct record_totals *record);
void on_checkpoint_begin(struct timeline *timeline, const struct record_checkpoint *record);
void on_checkpoint_end(struct timeline *timeline);
