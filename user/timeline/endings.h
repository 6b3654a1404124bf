/* SPDX-License-Identifier: GPL-2.0-only */
/* How Slurm ended a job. */
#pragma once

#include "timeline/timeline.h"

struct job;

/* The evidence for a job_end. Times are 0 until the thing has happened. */
struct ending {
	struct record_slurm_state said[STATE_OF_CONTROLLER + 1]; /* by its source */
	__u64 continued;					 /* Slurm's last SIGCONT */
	bool notice_follows_sigcont;
	__u64 srun_refused;	   /* because the job is ending */
	bool script_was_signalled; /* by Slurm, to stop */
	__u64 script_ended;
};

void on_slurm_state(struct timeline *timeline, const struct record_slurm_state *record);
/* Takes every exit, and the execs and signals of the processes that Slurm started. */
void follow_script(struct job *job, const struct event *event);
void finish_ending(struct timeline *timeline, struct job *job);
