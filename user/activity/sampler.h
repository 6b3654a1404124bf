/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the looks at each process into the few records that tell of a change. It does no I/O. */
#pragma once

#include "record/record.h"

/* A working process pauses all the time. A shorter pause is not recorded. */
#define SHORTEST_PAUSE (10 * SECOND)
/* From a complaint until the process has stopped trying. */
#define COMPLAINT_TIME (60 * SECOND)

/* Start from {0}. */
struct sampler {
	struct sampled_job *jobs;
	struct sampled_process *processes;
	bool is_thorough; /* for now, every look is passed on */
	bool is_live;	  /* the same for good, and each has the pace of that very moment */
};

/* Takes every record of the stream, and gives whether to pass it on. It completes an activity. */
bool sampler_take(struct sampler *sampler, union record *record);
void sampler_free(struct sampler *sampler);

enum need {
	NEEDS_SAMPLE = 1 << 0,	/* its memory or its segments have changed */
	NEEDS_MESSAGE = 1 << 1, /* it wrote to standard error, and then got no further */
};

/* What the last look found worth asking too. */
__u32 sampler_take_needs(struct sampler *sampler, __u32 pid);

/* Up to `most` that spin while their job computes nothing, each in its turn. NO_JOB is any job. */
size_t sampler_select_spinning(struct sampler *sampler, __u32 id, __u32 *pids, size_t most);

struct cpu_use sampler_cpu_use(const struct sampler *sampler, __u32 id);
