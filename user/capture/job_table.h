/* SPDX-License-Identifier: GPL-2.0-only */
/* The jobs that have cgroups on this node, kept in step with the kernel's filter. */
#pragma once

#include "base/tables.h"
#include "capture/probes.h"
#include "slurm/hierarchies.h"
#include "slurm/job_id.h"

enum interest { UNDECIDED, WANTED, UNWANTED };
enum phase { NOT_STARTED, LIVE, ENDED };

struct tracked_job {
	char name[CGROUP_TEXT_SIZE]; /* of its directories */
	__u32 id;		     /* NO_JOB until a SLUID's is learned */
	__u32 daemon_pid;	     /* a slurmstepd whose title should have the id */
	enum interest interest;
	struct job_id *wanted_as; /* what the user typed for it, which says which steps */
	size_t wanted_as_count;

	/* Of its current run. */
	enum phase phase;
	__u32 run;
	__u64 appeared;
	__u64 emptied; /* when its last step went; or when it appeared, if it has had none */
	__u64 last_step_began;
	bool joined_late;
	bool allocation_sent;
	bool had_lasting_step; /* batch or extern, which end only with the job */
	bool needs_snapshot;   /* it had processes before we had it */
	bool needs_mending;
	bool populated;	   /* at the last scan */
	__u32 *past_steps; /* not kept unless single steps may be wanted */
	size_t past_step_count;

	/* The daemon's. */
	__u64 losses[LOSS_COUNT]; /* not yet told */
	__u64 asked;
	bool answered;
	__u32 restarts; /* in the last answer */
	bool slurm_says_over;
	bool deserted; /* it has steps, and no process */

	struct tracked_cgroup *cgroups;
	size_t steps; /* open ones, counted once in each hierarchy */
	UT_hash_handle hh;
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

struct job_table {
	struct probes *probes;
	const char *only_node; /* NULL takes the jobs of every slurmd on this host */
	struct tracked_job *jobs;
	struct tracked_cgroup *cgroups;
};

void job_table_free(struct job_table *table);

void job_table_apply(struct job_table *table, const struct record_cgroup *record);
struct tracked_cgroup *job_table_find(const struct job_table *table, __u64 key);

/* Adds what exists and was not reported. Then drain the ring, and sweep out what has gone. */
void job_table_scan(struct job_table *table, const struct hierarchies *hierarchies);
void job_table_sweep(struct job_table *table);

/* Job 0, which is wanted whole and is no job of Slurm's. */
struct tracked_job *job_table_add_own(struct job_table *table, __u64 key, const char *path);

/* Sets the interest, and the kernel's filter by it and by `wanted_as`. */
void job_table_decide(struct job_table *table, struct tracked_job *job, enum interest interest);

/* Forgets other people's jobs that have left the node. */
void job_table_prune(struct job_table *table);

/* Forgets all that are not live and have no cgroup. Nothing may be waiting in the backlog. */
void job_table_forget_gone(struct job_table *table);

/* Adds to its `losses` what the kernel has counted against it since. */
void job_table_read_losses(struct job_table *table, struct tracked_job *job);

/* It is over, although its directory stays. */
void job_abandon_step(struct tracked_job *job, __u32 step, __u64 time);

bool job_wants_step(const struct tracked_job *job, __u32 step);

/* Whether the step that the id names is here now; and whether it has been here and has gone. */
bool job_has_step(const struct tracked_job *job, const struct job_id *id);
bool job_step_is_over(const struct tracked_job *job, const struct job_id *id);
