/* SPDX-License-Identifier: GPL-2.0-only */
/* Job ids that may stand for several tasks of an array, as 123_[1-3] does. */
#pragma once

#include "slurm/job_id.h"

struct job_range {
	struct job_id id; /* the first */
	__u32 last_task;
	__u32 stride; /* 0 unless it stood in brackets */
};

struct job_ranges {
	struct job_range *list;
	size_t count;
};

/* Adds one id, or each item of a list as squeue writes it: 123_[1,5-9:2%4]. */
bool job_ranges_add(struct job_ranges *ranges, const char *text);

/* A plain number takes in the whole array that it heads, and the task whose raw id it is. */
bool job_range_has(const struct job_range *range, __u32 raw_id, const struct job_id *id);
/* An empty list has every job. */
bool job_ranges_have(const struct job_ranges *ranges, __u32 raw_id, const struct job_id *id);

void text_add_job_range(struct text *text, const struct job_range *range);
