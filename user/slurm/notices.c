// SPDX-License-Identifier: GPL-2.0-only
#include "slurm/notices.h"

#include <stdio.h>

/* What follows "*** JOB 123 ON node". The first that fits counts. */
static const struct {
	const char *words, *state;
} reasons[] = {
	{" DUE TO TIME LIMIT", "TIMEOUT"},     {" DUE TO PREEMPTION", "PREEMPTED"},
	{" DUE TO NODE FAILURE", "NODE_FAIL"}, {" DUE TO JOB REQUEUE", "REQUEUED"},
	{" CANCELLED AT ", "CANCELLED"},
};

/* A user's own words, as from `scontrol notify`, may stand later in a line. */
static const char *message_of(const char *line)
{
	const char *level = strstr(line, "error: ");

	return level ? level + strlen("error: ") : "";
}

static const char *state_in(const char *message)
{
	/* "Detected 1 oom-kill event(s) in StepId=123.batch", later with "oom_kill" */
	if (after_prefix(message, "Detected ") && strstr(message, "kill event") &&
	    strstr(message, ".batch"))
		return "OUT_OF_MEMORY";
	if (!after_prefix(message, "*** JOB ") && !after_prefix(message, "*** STEP "))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		if (strstr(message, reasons[i].words))
			return reasons[i].state;
	return NULL;
}

bool read_notice(const struct record_notice *notice, __u32 job, struct record_slurm_state *state)
{
	const char *message = message_of(notice->text), *name = state_in(message);

	if (!name)
		return false;
	*state = (struct record_slurm_state){
		.header = make_header(RECORD_SLURM_STATE, sizeof(*state), notice->header.time, job),
		.source = after_prefix(message, "*** STEP ") ? STATE_OF_STEP : STATE_OF_JOB,
	};
	(void)snprintf(state->state, sizeof(state->state), "%s", name);
	return true;
}

__u32 read_abandoned_step(const struct record_notice *notice)
{
	const char *message = message_of(notice->text), *id = after_prefix(message, "*** STEP ");
	__u32 number, step = NO_STEP;

	if (!strstr(message, " STEPD TERMINATED ON "))
		return NO_STEP;
	if (after_prefix(message, "*** JOB "))
		return STEP_BATCH;
	if (after_prefix(message, "*** EXTERN STEP "))
		return STEP_EXTERN;
	id = id ? scan_u32(id, &number) : NULL;
	return id && *id == '.' && scan_step(id + 1, &step) ? step : NO_STEP;
}
