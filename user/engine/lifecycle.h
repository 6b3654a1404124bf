/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A job's life: it appears, is decided on, starts, is asked about, and ends. Times and Slurm's
 * answers are passed in, and all that comes out is records.
 */
#pragma once

#include "engine/policy.h"
#include "engine/stream.h"

#define RECENT_RUNS 4096
/* With no Slurm to ask, how long a job may lack steps before it counts as ended. */
#define GRACE_WITHOUT_SLURM (60 * SECOND)

struct lifecycle {
	const struct policy *policy;
	struct stream *stream;
	__u64 began;
	__u64 asking_since; /* 0 unless a question is open */
	__u64 slurm_failed; /* when last it did; 0 if it has answered since */
	struct recent_run {
		__u32 job;
		__u32 next;
	} recent_runs[RECENT_RUNS]; /* runs are counted here until Slurm says */
};

void lifecycle_open(struct lifecycle *life, const struct policy *policy, struct stream *stream,
		    __u64 time);

/* Call after each drain. Decides on new jobs, starts them, and forgets those that have left. */
void lifecycle_step(struct lifecycle *life, __u64 time);

/* Call after a scan that began at that time. */
void lifecycle_take_scan(struct lifecycle *life, __u64 time);

/* What an earlier daemon recorded of a run. */
struct earlier_run {
	__u32 id;
	__u32 run;
	__u64 began;
	__u64 last_seen;
	bool had_lasting_step;
};

/*
 * Gives whether it is still here. If not, it is ended once Slurm has said how it went. Call before
 * the first step.
 */
bool lifecycle_resume(struct lifecycle *life, const struct earlier_run *earlier);

/* Adds the ids to ask Slurm about now, if any. Otherwise gives when to call again. */
__u64 lifecycle_ask(struct lifecycle *life, __u64 time, struct text *ids);
/* The answer to that question; NULL if Slurm could not be asked. */
void lifecycle_take_answer(struct lifecycle *life, __u64 time, const struct squeue_answer *answer);
/* What Slurm said of a live job, in answer to any question. NULL: it does not know the job. */
void lifecycle_take_part(struct lifecycle *life, struct tracked_job *job, __u64 asked,
			 const struct job_part *part);

/* The job's Epilog has begun, which says as much as Slurm's COMPLETING. */
void lifecycle_take_epilog(struct lifecycle *life, __u32 id, __u64 time);

bool lifecycle_is_over(const struct lifecycle *life, const struct tracked_job *job, __u64 time);
void lifecycle_end(struct lifecycle *life, struct tracked_job *job, __u64 time);

/* Questions start soon after a job falls idle, and thin out as it stays so. */
__u64 next_question(__u64 last_asked, __u64 idle_since);
