/* SPDX-License-Identifier: GPL-2.0-only */
/* The jobs that have cgroups on this node, kept in step with the kernel's filter. */
#pragma once

#include "base/tables.h"
#include "capture/probes.h"
#include "slurm/cgroup_scan.h"
#include "slurm/job_id.h"

enum interest { UNDECIDED, WANTED, UNWANTED };
enum phase { NOT_STARTED, LIVE, ENDED };

/* What Slurm last said of a run. SAID_ENDING is COMPLETING, which hides the final state. */
enum said { SAID_NOTHING, SAID_RUNNING, SAID_ENDING, SAID_ENDED };

/* One run of a job. A requeued job gets a new one, which takes over any cgroups that are left. */
struct tracked_job {
	char name[CGROUP_TEXT_SIZE]; /* of its directories */
	__u32 id;		     /* NO_JOB until a SLUID's is learned */
	__u32 daemon_pid;	     /* a slurmstepd whose title should have the id */
	enum interest interest;
	struct job_id *wanted_as; /* what the user typed for it, which says which steps */
	size_t wanted_as_count;

	struct tracked_cgroup *cgroups;
	size_t steps; /* open ones, counted once in each hierarchy */
	__u64 appeared;
	__u64 emptied; /* when its last step went; or when it appeared, if it has had none */
	__u64 last_step_began;
	bool had_lasting_step; /* batch or extern, which end only with the job */
	__u32 *past_steps;     /* not kept unless single steps may be wanted */
	size_t past_step_count;

	bool populated; /* at the last scan */
	bool deserted;	/* it has steps, and no process */
	bool joined_late;
	bool needs_snapshot; /* it had processes before we had it */
	bool needs_resync;
	bool has_lost;
	bool saw_script_end;
	__u64 losses[LOSS_COUNT]; /* not yet told */

	/* The life cycle's. */
	enum phase phase;
	__u32 run;
	bool left_unseen; /* while no daemon ran */
	bool is_in_question;
	enum said said;
	__u64 over_since; /* 0 until the engine has begun to end it */
	__u64 asked;	  /* when the question that Slurm last answered was put */

	struct tracked_job *prev, *next;
};

struct tracked_cgroup {
	__u64 key;
	struct tracked_job *job;
	__u32 step;
	char *path; /* NULL until a scan has found it, or its parent */
	struct job_cgroup filter;
	bool open_step; /* a step's own directory, and the step is not known to be over */
	bool found_again;
	bool predates_hooks;
	__u64 *losses_read;		    /* of a job's own directory, once it has had any */
	struct tracked_cgroup *prev, *next; /* of its job */
	UT_hash_handle hh;
};

static inline bool cgroup_is_step(const struct tracked_cgroup *cgroup)
{
	return cgroup->filter.is_slurm && cgroup->filter.depth == 1;
}

struct job_table {
	struct probes *probes;
	const char *only_node;	  /* NULL takes the jobs of every slurmd on this host */
	struct tracked_job *jobs; /* the oldest first */
	struct tracked_cgroup *cgroups;
};

#define for_each_job(table, job) for (struct tracked_job *job = (table)->jobs; job; job = job->next)

void job_table_free(struct job_table *table);

void job_table_apply(struct job_table *table, const struct record_cgroup *record);
struct tracked_cgroup *job_table_find(const struct job_table *table, __u64 key);

/* NULL if it is no job's. */
struct tracked_cgroup *job_table_add_cgroup(struct job_table *table,
					    const struct found_cgroup *found, __u64 time);
void job_table_remove_cgroup(struct job_table *table, struct tracked_cgroup *cgroup, __u64 time);

/* One without cgroups. */
struct tracked_job *job_table_add(struct job_table *table, const char *name, __u32 id, __u64 time);
/* Nothing may be waiting in the backlog. */
void job_table_remove(struct job_table *table, struct tracked_job *job);

/* Job 0, which is no job of Slurm's. It has one step, NO_STEP, and ends with that. */
struct tracked_job *job_table_add_own(struct job_table *table, __u64 key, const char *path,
				      __u64 time);

/* Sets the interest, and the kernel's filter by it and by `wanted_as`. */
void job_table_decide(struct job_table *table, struct tracked_job *job, enum interest interest);

/* Adds to its `losses` what the kernel has counted against it since. */
void job_table_read_losses(struct job_table *table, struct tracked_job *job);

/* It is over, although its directory stays. */
void job_abandon_step(struct tracked_job *job, __u32 step, __u64 time);

bool job_wants_step(const struct tracked_job *job, __u32 step);

/* Whether the step that the id names is here now; and whether it has been here and has gone. */
bool job_has_step(const struct tracked_job *job, const struct job_id *id);
bool job_step_is_over(const struct tracked_job *job, const struct job_id *id);
