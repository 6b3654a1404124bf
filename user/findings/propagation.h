/* SPDX-License-Identifier: GPL-2.0-only */
/* A job's failures on one node, and how far up its tree of processes each went. */
#pragma once

#include "findings/failures.h"

#define MAX_FAILURES 128

struct failures {
	/* Each process's own, in the order of their exits. Like ones at one time are one. */
	struct failure *list[MAX_FAILURES];
	size_t count;
	__u64 dropped; /* for want of room: those that had done the least */

	struct failure *last_cascading;
	struct failure *of_script; /* what its exit status goes back to */
	__u64 script_status;
	__u64 script_ended; /* 0 until it has */

	struct failure *stuck_call; /* that the job was waiting on when it was stopped */
	struct kept_event stop;	    /* Slurm's signal to the script or a step's task */
	__u64 last_stop_signal;	    /* to any process */
	__u64 last_scancel;	    /* that the job itself ran */
	bool script_was_stopped;
	struct v1_causes *v1;
};

/* Whether it is about the batch script, or the command of `shmwatch run`. */
bool is_script(const struct event *event);

/* Whether the call probably failed only because of that failure, which may be NULL. */
bool call_follows(const struct failed_call *call, const struct failure *failure);

/* Takes execs, signals and exits. */
void follow_failures(struct job_analysis *job, const struct event *event);

/* Makes *kept the one that the other more likely followed from. It may be NULL before. */
void keep_first(struct failure **kept, struct failure *other);

/* Whether Slurm stopped the job, as far as this node can tell. */
bool was_stopped(const struct job_analysis *job);
void failures_free(struct failures *failures);

/* stuck_calls.c. `end` is the signal that stopped the job, or an empty event. */
void find_stuck_call(struct job_analysis *job, const struct event *end, __u64 time);
/* Adds what a job that was stopped, or is still running, was waiting on. */
void add_stuck_call(struct job_analysis *job, enum outcome outcome, __u64 first_failure);

/* causes_v1.c */
bool v1_passes_on(const struct process_state *process, struct failure *own);
void v1_note_exit(struct job_analysis *job, const struct process_state *process,
		  const struct event *exit);
void v1_note_top_failure(struct job_analysis *job, const struct process_state *process,
			 const struct event *exit, struct failure *root);
void v1_causes_free(struct v1_causes *causes);
