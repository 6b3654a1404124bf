/* SPDX-License-Identifier: GPL-2.0-only */
/* What the controller says of a job. The job's name is the only field that a user writes. */
#pragma once

#include "slurm/command.h"
#include "slurm/job_id.h"
#include "slurm/node_names.h"

enum part_state { PART_PENDING, PART_HERE, PART_ELSEWHERE, PART_FINISHED };

/* A job, or one part of an array or a heterogeneous job. */
struct job_part {
	__u32 raw_id;	  /* 0 for array elements that are not yet jobs of their own */
	struct job_id id; /* as users know it */
	__u32 restarts;
	__u32 owner;
	__u32 cpus;
	__u32 node_count;
	enum part_state state;
	struct job_request request;
	char *slurm_state;
	__u64 wait_status; /* may be UNKNOWN */
	__u64 time_used;   /* ns */
	char *nodes;
	bool lacks_nodes; /* the list is only of those that are still completing */
};

struct squeue_answer {
	struct job_part *parts; /* none: Slurm does not know the job */
	size_t count;
};

void squeue_start(struct command *command, const struct job_id *id);
/* The ids have commas between them. */
void squeue_start_for(struct command *command, const char *ids);

/* Reads a finished command. False if Slurm could not be asked; squeue_failure() then says why. */
bool squeue_read(struct command *command, const struct job_id *id, const char *node_names,
		 struct squeue_answer *answer);
const char *squeue_failure(struct command *command);
void squeue_answer_free(struct squeue_answer *answer);

/* Asks about a step of a running job. Unless it is PART_ELSEWHERE, `nodes` is left alone. */
enum part_state squeue_step_state(__u32 raw_id, const struct job_id *id, const char *node_names,
				  struct text *nodes);

/* NULL if the answer does not have this raw id. */
const struct job_part *answer_part(const struct squeue_answer *answer, __u32 raw_id);
bool part_is_final(const struct job_part *part);

/* False while the job has no nodes. */
bool describe_allocation(const struct job_part *part, struct record_allocation *allocation);
/* False until the job has its final state. */
bool describe_end(const struct job_part *part, struct record_slurm_state *end);
