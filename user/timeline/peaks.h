/* SPDX-License-Identifier: GPL-2.0-only */
/* Bounds on a job's peak memory. */
#pragma once

#include "timeline/timeline.h"

struct job;
struct process;

/* The time from the start of one living object to that of the next. See peaks.c. */
struct span {
	__u64 rise;
	struct span *prev, *next;
};

struct overlap {
	struct span *spans;
	__u64 before_first;
	__u64 in_last;
};

void begin_span(struct job *job, struct span *span);
void end_span(struct job *job, struct span *span, __u64 peak);
void raise_peak(__u64 *peak, __u64 bytes);
void note_exit_memory(struct process *process, const struct record_exit *record);
void finish_peaks(struct job *job);
/* Gives the bytes, or 0 if they are too few to count. */
__u64 note_swap(struct job *job, __u64 bytes);
