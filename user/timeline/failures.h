/* SPDX-License-Identifier: GPL-2.0-only */
/* Failed calls and signals. */
#pragma once

#include "timeline/timeline.h"

void on_call_failed(struct timeline *timeline, const struct record_failure *record);
void on_path_failed(struct timeline *timeline, const struct record_path *record);
void on_signal(struct timeline *timeline, const struct record_signal *record);
