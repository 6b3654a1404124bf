/* SPDX-License-Identifier: GPL-2.0-only */
/* What processes are found to hold. */
#pragma once

#include "timeline/state.h"

void on_process(struct timeline *timeline, const struct record_process *record);
void on_descriptor(struct timeline *timeline, const struct record_segment *record);
void on_process_done(struct timeline *timeline);
void list_holders(struct timeline *timeline, struct job *job);
