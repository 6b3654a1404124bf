// SPDX-License-Identifier: GPL-2.0-only
/*
 * What `shmwatch check` does as a job. Each trial makes real events, and writes a line for each row
 * that it should cause: the trial's number, then cells as COLUMN=VALUE, each followed by a tab.
 * A trial that cannot be made writes its number, "!" and the reason.
 */
#pragma once

#include "record/record.h"

#define TRIAL_MEMORY_LIMIT (64ULL << 20)

struct trial {
	const char *name;
	void (*make)(void);
	enum hook needs; /* HOOK_COUNT: none that is optional */
	bool needs_limit;
};

extern const struct trial trials[];
extern const size_t trial_count;

/* Makes them all. One leaves a process behind, for a snapshot to find. */
void make_trials(int expectations_fd, bool is_limited);
