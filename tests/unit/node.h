/* SPDX-License-Identifier: GPL-2.0-only */
/* A made-up node for the life cycle: its kernel, its clock, and Slurm's answers. */
#pragma once

#include "engine/lifecycle.h"

struct node {
	struct policy policy;
	struct stream stream;
	struct lifecycle life;
	__u64 time;
	struct text question; /* the ids of the open one */
	size_t questions;
};

/* The policy must be set. */
void node_open(struct node *node);
void node_close(struct node *node);

/* What the engine does after a drain. */
void node_turn(struct node *node);
/* Turns, once a second. */
void node_wait(struct node *node, __u64 ns);

/* Cgroups as on v2. A job's directory is known by a key, below 2^24, that the test chooses. */
void make_job(struct node *node, __u32 key, const char *name);
void remove_job(struct node *node, __u32 key);
/* Its slurmstepd has the id in its title, unless that is 0. */
void begin_step(struct node *node, __u32 key, __u32 step, __u32 id);
void end_step(struct node *node, __u32 key, __u32 step);

/* An event of a process in that step. */
void act(struct node *node, __u32 key, __u32 step, __u32 pid);
void end_script(struct node *node, __u32 key);
void lose_event(struct node *node);

/* A row of squeue's. */
struct job_part part_of(__u32 id, __u32 restarts, const char *state);
/* To the open question. With no part, Slurm does not know the job. */
void answer(struct node *node, struct job_part *parts, size_t count);
void fail_to_answer(struct node *node);
