// SPDX-License-Identifier: GPL-2.0-only
#include "slurm/notices.h"

#include <stdio.h>
#include <stdlib.h>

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

const char *take_notice(struct notice_reader *reader, const struct record_notice *notice)
{
	const struct record_header *header = &notice->header;
	struct open_line *line = reader->lines;
	size_t used, length = strnlen(notice->text, NOTICE_SIZE - 1);

	for (struct open_line *at = line; at < reader->lines + MAX_OPEN_LINES; at++)
		if (line->pid != header->pid && (at->pid == header->pid || at->time < line->time))
			line = at;
	used = line->pid == header->pid ? strlen(line->text) : 0;
	(void)snprintf(line->text + used, sizeof(line->text) - used, "%.*s", (int)length,
		       notice->text);
	line->pid = header->pid;
	line->time = header->time;
	/* The kernel has cut a longer one, and its newline with it. */
	if (!memchr(notice->text, '\n', length) && length < NOTICE_SIZE - 1)
		return NULL;
	line->pid = line->time = 0;
	return line->text;
}

bool read_state(const char *line, struct record_slurm_state *state)
{
	const char *message = message_of(line), *name = state_in(message);

	if (!name)
		return false;
	state->source = after_prefix(message, "*** STEP ") ? STATE_OF_STEP : STATE_OF_JOB;
	state->wait_status = 0;
	(void)snprintf(state->state, sizeof(state->state), "%s", name);
	return true;
}

/* "StepId=123.batch exceeded memory limit (419430400 > 104857600), being killed" */
bool read_memory_kill(const char *line, struct record_memory_kill *kill)
{
	const char *message = message_of(line), *figures = strstr(message, " memory limit (");
	char *rest;

	/* slurmd, which adds up a job's steps, sends the job only this. */
	if (after_prefix(message, "Exceeded job memory limit"))
		return true;
	if (!after_prefix(message, "StepId=") || !figures || !strstr(figures, "), being killed"))
		return false;
	kill->is_virtual = strstr(message, " exceeded virtual ") != NULL;
	kill->used = strtoull(strchr(figures, '(') + 1, &rest, 10);
	kill->limit = strtoull(rest + strspn(rest, " >"), NULL, 10);
	return true;
}

__u32 read_abandoned_step(const char *line)
{
	const char *message = message_of(line), *id = after_prefix(message, "*** STEP ");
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
