/* SPDX-License-Identifier: GPL-2.0-only */
/* The work of a job that did not fail, to weigh each failure against. */
#pragma once

#include "findings/failures.h"

/* Call as a process succeeds, or is stopped by Slurm while it works. */
void note_work(struct job_analysis *job, const struct process_state *process,
	       const struct event *exit);

/* Call with each process's row. */
void note_busiest(struct job_analysis *job, const struct process_row *row);
/* Raw: the one that failed or hung, or else the one that computed most. It may be empty. */
const char *main_program(struct job_analysis **nodes, size_t count);

/* CPU time is counted as LEAST_WORK at least, for each process. */
struct work_around {
	__u64 after;	  /* that began after the failure */
	__u64 otherwise;  /* before it or beside it */
	__u64 last_ended; /* of any */
	bool same_program_after;
	bool same_program_otherwise;
};

struct work_around work_around(const struct failure *failure, struct job_analysis **nodes,
			       size_t count);
