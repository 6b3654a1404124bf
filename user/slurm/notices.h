/* SPDX-License-Identifier: GPL-2.0-only */
/* The lines in which slurmstepd tells a job why it ends. They cost the controller nothing. */
#pragma once

#include "record/record.h"

/* Of slurmstepds that are in the middle of a line at one time. Past it, the oldest gives way. */
#define MAX_OPEN_LINES 64

/* Start from {0}. */
struct notice_reader {
	struct open_line {
		__u32 pid; /* 0 if it is free */
		__u64 time;
		char text[NOTICE_SIZE];
	} lines[MAX_OPEN_LINES];
};

/* A line may take several writes. Gives it once it is whole, valid until the next call; or NULL. */
const char *take_notice(struct notice_reader *reader, const struct record_notice *notice);

/* Fills in all but the header. False if the line names no state. */
bool read_state(const char *line, struct record_slurm_state *state);

/* Fills in all but the header. False unless the line is of JobAcctGatherParams=OverMemoryKill. */
bool read_memory_kill(const char *line, struct record_memory_kill *kill);

/* The step that slurmstepd gives up, because a process of it cannot be killed; else NO_STEP. */
__u32 read_abandoned_step(const char *line);
