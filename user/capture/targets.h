/* SPDX-License-Identifier: GPL-2.0-only */
/* The ids that the user gave, and what Slurm last said of each. */
#pragma once

#include "capture/job_table.h"
#include "slurm/squeue.h"

struct target {
	struct job_id id;
	char *text;
	struct squeue_answer answer;
	__u64 asked;	/* when the last question that has finished was put */
	bool reachable; /* that question was answered */
	bool answered;	/* some question was */
	char *failure;	/* why not */
	bool over;
};

struct targets {
	struct target *list;
	size_t count;
	char *node_names;
	struct command question;
	struct target *asking; /* one at a time, to spare the controller */
	__u64 asking_since;
};

/* Waits for Slurm's first answers. False, with a message, if an id cannot do without one. */
bool targets_open(struct targets *targets, const struct job_id *ids, size_t count);
void targets_close(struct targets *targets);

void targets_ask(struct targets *targets, struct target *target);

/* Takes the answer to the open question, if it has come. */
void targets_listen(struct targets *targets);

/* What Slurm said of this raw id, or NULL. */
const struct job_part *target_part(const struct target *target, __u32 raw_id);
bool target_has_raw_id(const struct target *target, __u32 raw_id);
bool target_matches(const struct target *target, const struct tracked_job *job);

/* Whether a job that it does not match may yet prove to be one of its array's elements. */
bool target_may_grow(const struct target *target);

/* Says why nothing of this target was, or will be, seen here. `if_finished` is a remedy. */
void target_explain_absence(const struct target *target, const char *node, const char *if_finished);
