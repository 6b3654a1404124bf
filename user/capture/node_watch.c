// SPDX-License-Identifier: GPL-2.0-only
#include "capture/node_watch.h"

#define for_each_job(watch, job)                                                                   \
	for (struct tracked_job *job = (watch)->stream->jobs.jobs; job; job = job->hh.next)

static void decide(struct node_watch *watch, struct tracked_job *job)
{
	const struct targets *targets = watch->targets;

	if (!stream_learn_id(watch->stream, job))
		return;
	job->wanted_as_count = 0;
	for (size_t i = 0; i < targets->count; i++)
		if (target_matches(&targets->list[i], job))
			*APPEND(job->wanted_as, job->wanted_as_count) = targets->list[i].id;
	if (!targets->count)
		*APPEND(job->wanted_as, job->wanted_as_count) = (struct job_id){.step = NO_STEP};
	job->asked = 0;
	job_table_decide(&watch->stream->jobs, job, job->wanted_as_count ? WANTED : UNWANTED);
}

static void take_answer(struct node_watch *watch)
{
	const struct job_id any = {0, NO_PART, NO_PART, NO_STEP, ""};
	struct record_allocation allocation;
	struct squeue_answer answer = {0};

	if (!squeue_read(&watch->question, &any, "", &answer)) {
		char *why = escaped(squeue_failure(&watch->question));

		say("Slurm cannot be asked (%s), so jobs are shown without their names and CPUs",
		    why);
		free(why);
	}
	for (size_t i = 0; i < answer.count; i++)
		if (describe_allocation(&answer.parts[i], &allocation))
			stream_send(watch->stream, &allocation.header);
	squeue_answer_free(&answer);
	node_watch_close(watch);
}

static void ask_of_new_jobs(struct node_watch *watch)
{
	struct text ids = {0};

	for_each_job (watch, job) {
		if (job->phase == LIVE && !job->asked) {
			job->asked = now();
			text_add_format(&ids, "%s%u", ids.length ? "," : "", job->id);
		}
	}
	watch->is_asking = ids.length;
	if (watch->is_asking)
		squeue_start_for(&watch->question, text_string(&ids));
	text_free(&ids);
}

void node_watch_step(struct node_watch *watch)
{
	struct stream *stream = watch->stream;

	for_each_job (watch, job)
		if (job->interest == UNDECIDED)
			decide(watch, job);
	stream_release(stream);
	if (stream->backlog.length)
		return;
	for_each_job (watch, job) {
		/* A directory without processes may be left from long ago. */
		if (job->interest == WANTED && job->steps && job->populated)
			stream_start_job(stream, job);
		else if (job->phase == LIVE && !job->steps)
			stream_end_job(stream, job, now());
	}
	job_table_forget_gone(&stream->jobs);
	if (watch->is_asking && command_poll(&watch->question))
		take_answer(watch);
	if (!watch->is_asking)
		ask_of_new_jobs(watch);
}

void node_watch_begin(struct node_watch *watch, struct stream *stream,
		      const struct targets *targets, const struct hierarchies *hierarchies)
{
	*watch = (struct node_watch){.stream = stream, .targets = targets, .question.fd = -1};
	stream->jobs.only_node = slurm_given_node();
	stream_scan(stream, hierarchies);
	node_watch_step(watch);
}

void node_watch_close(struct node_watch *watch)
{
	command_free(&watch->question);
	watch->is_asking = false;
}
