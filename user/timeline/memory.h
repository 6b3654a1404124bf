/* SPDX-License-Identifier: GPL-2.0-only */
/* A job's memory samples and OOM kills. */
#pragma once

#include "timeline/state.h"

void on_memory(struct timeline *timeline, struct job *job, const struct record_memory *record);
/* For a job that ended before its first sample. */
void add_only_memory_row(struct timeline *timeline, struct job *job);
void on_oom_kill(struct timeline *timeline, const struct record_oom_kill *record);
void on_memory_kill(struct timeline *timeline, const struct record_memory_kill *record);
