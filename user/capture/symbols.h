/* SPDX-License-Identifier: GPL-2.0-only */
/* Asks for the function and the line of each crash, and never waits for the answer. */
#pragma once

#include "record/record.h"

#include <sys/types.h>

#define MAX_LOOKUPS 64

struct symbols {
	pid_t server; /* 0 if there is none */
	int socket;
	size_t open_lookups;
	struct lookup {
		struct record_header header; /* for its answer; the time is when it was asked */
		__u64 inode;
		__u64 offset;
		bool is_open;
		int answer_fd;
	} lookups[MAX_LOOKUPS];
};

/* Call while the process has one thread, and may still change its uid. */
void symbols_open(struct symbols *symbols);
void symbols_close(struct symbols *symbols);

/* Makes strings of the record's paths, and asks about its code. */
void symbols_take_crash(struct symbols *symbols, struct record_crash *record);

/* False if no answer is ready. */
bool symbols_take_answer(struct symbols *symbols, struct record_symbol *answer);

/* For that job, or for any if it is NO_JOB. It stays so for a few seconds at most. */
bool symbols_are_pending(const struct symbols *symbols, __u32 job);
