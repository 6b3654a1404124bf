/* SPDX-License-Identifier: GPL-2.0-only */
/* Job ids as Slurm's users type them. */
#pragma once

#include "record/record.h"

#define SLUID_LENGTH 14
#define NO_PART 0xffffffffU

/* 123, 123_4, 123+1 or a SLUID, with or without a step. */
struct job_id {
	__u32 number; /* 0 for a SLUID */
	__u32 array_task;
	__u32 het_offset;
	__u32 step;
	char sluid[SLUID_LENGTH + 1]; /* as Slurm writes it, or empty */
};

bool job_id_parse(const char *text, struct job_id *id);
bool job_id_equal(const struct job_id *a, const struct job_id *b);
void text_add_job_id(struct text *text, const struct job_id *id);

/* As its user knows it. The request may be NULL. */
struct job_id job_id_of(__u32 raw_id, const struct job_request *request);

/* Whether the id takes in this step. 123.0 takes in 123.0+1. */
bool job_id_has_step(const struct job_id *id, __u32 step);

/* Reads a SLUID into Slurm's own spelling, and gives the rest of the text; NULL if it is none. */
const char *scan_sluid(const char *text, char sluid[SLUID_LENGTH + 1]);
