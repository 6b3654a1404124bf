/* SPDX-License-Identifier: GPL-2.0-only */
/* What a process wrote to standard error, and its crash. */
#pragma once

#include "timeline/timeline.h"

void on_message(struct timeline *timeline, const struct record_message *record);
void on_crash(struct timeline *timeline, const struct record_crash *record);
/* Its texts are valid until the next call. */
struct message read_message(struct timeline *timeline, const struct record_message *record);
