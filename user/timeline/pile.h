/* SPDX-License-Identifier: GPL-2.0-only */
/* A job's segments that are deleted but alive. */
#pragma once

#include "timeline/timeline.h"

/* Each is an eighth above the last, which takes them past 16 million segments. */
#define PILE_RECORDS 140

struct job;
struct process;

/* The job's segments that have no name. */
struct piled {
	struct use *uses;
	__u64 count;
	__u64 ever;
	struct {
		__u64 ever;
		__u64 count;
	} records[PILE_RECORDS];
	size_t record_count;
	__u64 count_at_exit;
	__u64 measured; /* when, for a shortage */
};

void add_to_pile(struct timeline *timeline, struct use *use);
void remove_from_pile(struct use *use);
/* These fill in `pile` and give it; or NULL if it is too small, or has been told just before. */
const struct pile *measure_pile(struct timeline *timeline, struct job *job, struct pile *pile);
const struct pile *pile_at_exit(struct timeline *timeline, struct process *process,
				struct pile *pile);
const struct pile *pile_at_shortage(struct timeline *timeline, struct job *job, struct pile *pile);
