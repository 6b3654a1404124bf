/* SPDX-License-Identifier: GPL-2.0-only */
/* The ids that the user gave, and what Slurm last said of each. */
#pragma once

#include "engine/job_table.h"
#include "slurm/squeue.h"

struct target {
	struct job_id id;
	char *text;
	struct squeue_answer answer;
	__u64 asked;   /* when the last question that has finished was put */
	char *failure; /* why that one was not answered, or NULL */
	bool answered; /* some question was */
	bool over;
};

struct targets {
	struct target *list;
	size_t count;
	char *node_names;
	char node[NODE_NAME_SIZE];
	struct command question;
	struct target *asking; /* one at a time, to spare the controller */
	__u64 asking_since;
};

#define for_each_target(targets, at)                                                               \
	for (struct target *at = (targets)->list; at && at < (targets)->list + (targets)->count;   \
	     at++)

/* Waits for Slurm's first answers. False, with a message, if an id cannot do without one. */
bool targets_open(struct targets *targets, const struct job_id *ids, size_t count);
void targets_close(struct targets *targets);

void targets_ask(struct targets *targets, struct target *target);

/* Takes the answer to the open question, and gives whether it had come. */
bool targets_listen(struct targets *targets);

bool target_has_raw_id(const struct target *target, __u32 raw_id);
bool target_matches(const struct target *target, const struct tracked_job *job);
/* For a policy's choose(). */
enum interest targets_choose(const struct targets *targets, struct tracked_job *job);

/* Whether a job that it does not match may yet prove to be one of its array's elements. */
bool target_may_grow(const struct target *target);

/* Says why nothing of this target was, or will be, seen here. `if_finished` is a remedy. */
void target_explain_absence(const struct target *target, const char *node, const char *if_finished);
