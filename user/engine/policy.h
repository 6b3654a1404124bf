/* SPDX-License-Identifier: GPL-2.0-only */
/* All that differs between -j, run, top and the daemon. */
#pragma once

#include "engine/job_table.h"
#include "slurm/squeue.h"

/* Between two steps a job may have no cgroup, so that alone does not show that it is over. */
enum job_ending {
	END_WITH_LAST_STEP,
	END_WITH_LASTING_STEP, /* batch or extern; a job that has neither ends as below */
	END_WHEN_SLURM_SAYS,
};

struct policy {
	void *context;
	record_consumer *consume;

	/* Fills in `wanted_as`, or gives UNDECIDED to be asked again. NULL wants every job whole.
	 */
	enum interest (*choose)(void *context, struct tracked_job *job);
	/* Optional. The part is NULL if Slurm does not know the job, or could not be asked. */
	void (*take_answer)(void *context, struct tracked_job *job, const struct job_part *part);
	/* The one whose timeline has the job, which is about to end. */
	struct reconciler *(*reconciler_of)(void *context, const struct tracked_job *job);

	enum job_ending ending;
	bool without_slurm;
	bool asks_together;   /* the controller then has to send its whole queue */
	bool keeps_ended;     /* jobs, in the table */
	bool samples_at_once; /* when a job starts and no other is live */
	__u64 interval;	      /* between samples; 0 if the policy takes them itself */
	__u64 pause; /* after a small batch of records, so that jobs seldom pay to wake us */
};
