// SPDX-License-Identifier: GPL-2.0-only
#include "engine/lifecycle.h"

/* How long records wait for a SLUID's job id. slurmstepd has its title before it has a task. */
#define NAMING_TIMEOUT (2 * SECOND)
#define SOONEST_QUESTION (100 * MILLISECOND)
#define RAREST_QUESTION (60 * SECOND)
#define MOST_IN_A_QUESTION 256
/* After Slurm has failed to answer, it is left alone this long. */
#define SLURM_PAUSE (10 * SECOND)
/* A job that is surely over waits this long for what only Slurm can tell of it. */
#define WAIT_FOR_SLURM (30 * SECOND)

static bool is_idle(const struct tracked_job *job)
{
	return !job->steps || job->deserted;
}

static bool has_left(const struct tracked_job *job)
{
	return job->had_lasting_step && !job->steps;
}

static void set_run(struct lifecycle *life, struct tracked_job *job, __u32 run)
{
	job->run = run;
	life->recent_runs[job->id % RECENT_RUNS] = (struct recent_run){job->id, run + 1};
}

void lifecycle_end(struct lifecycle *life, struct tracked_job *job, __u64 time)
{
	struct record_header end = make_header(RECORD_JOB_END, sizeof(end), time, job->id);

	if (is_idle(job))
		end.time = min_u64(time, job->emptied);
	stream_tell_losses(life->stream);
	job->phase = ENDED;
	job->emptied = end.time;
	stream_send(life->stream, &end);
	/* Or its next step would pass for a new run. */
	if (!job_wants_step(job, NO_STEP))
		job_table_decide(&life->stream->jobs, job, UNWANTED);
}

static void start(void *context, struct tracked_job *job)
{
	struct lifecycle *life = context;
	const struct recent_run *last = &life->recent_runs[job->id % RECENT_RUNS];
	struct record_job_start record = {
		.header = make_header(RECORD_JOB_START, sizeof(record), job->appeared, job->id),
		.joined_late = job->joined_late,
		.only_some_steps = !job_wants_step(job, NO_STEP),
	};

	/* A requeue may be too quick for the earlier run to have been ended. */
	for_each_job (&life->stream->jobs, earlier)
		if (earlier->id == job->id && earlier->phase == LIVE)
			lifecycle_end(life, earlier, job->appeared);
	record.run = max_u64(job->run, last->job == job->id ? last->next : 0);
	set_run(life, job, record.run);
	job->phase = LIVE;
	stream_send(life->stream, &record.header);
}

static enum interest want_whole(struct tracked_job *job)
{
	*APPEND(job->wanted_as, job->wanted_as_count) = (struct job_id){.step = NO_STEP};
	return WANTED;
}

static enum interest choose(const struct lifecycle *life, struct tracked_job *job, __u64 time)
{
	const struct policy *policy = life->policy;

	if (job->id != NO_JOB)
		return policy->choose ? policy->choose(policy->context, job) : want_whole(job);
	if (!job->cgroups && !life->stream->backlog.length)
		return UNWANTED;
	if (stream_blocked_since(life->stream, job) >= time - min_u64(time, NAMING_TIMEOUT))
		return UNDECIDED;
	say("no slurmstepd tells the job id of the cgroup %s, so it is not watched", job->name);
	return UNWANTED;
}

/* A directory without steps or processes may be left from long ago. A record would start it. */
static struct tracked_job *next_to_start(const struct job_table *table)
{
	struct tracked_job *oldest = NULL;

	for_each_job (table, job)
		if (job->interest == WANTED && job->phase == NOT_STARTED && !is_idle(job) &&
		    (!oldest || job->appeared < oldest->appeared))
			oldest = job;
	return oldest;
}

void lifecycle_step(struct lifecycle *life, __u64 time)
{
	struct job_table *table = &life->stream->jobs;
	struct tracked_job *at, *next;

	for_each_job (table, job) {
		enum interest interest =
			job->interest == UNDECIDED ? choose(life, job, time) : job->interest;

		if (interest != job->interest)
			job_table_decide(table, job, interest);
	}
	stream_release(life->stream);
	if (life->stream->backlog.length)
		return;
	while ((at = next_to_start(table)))
		start(life, at);
	DL_FOREACH_SAFE (table->jobs, at, next)
		if (!at->cgroups && at->interest != UNDECIDED &&
		    (at->phase == NOT_STARTED ||
		     (at->phase == ENDED && !life->policy->keeps_ended)))
			job_table_remove(table, at);
}

/* A slurmstepd that crashes leaves its directories, and no event says that they are empty. */
void lifecycle_take_scan(struct lifecycle *life, __u64 time)
{
	for_each_job (&life->stream->jobs, job) {
		bool deserted = job->steps && !job->populated &&
				(job->phase == NOT_STARTED || job->last_step_began + SECOND < time);

		if (deserted && !job->deserted && job->phase == LIVE)
			job->emptied = time;
		job->deserted = deserted;
	}
}

bool lifecycle_resume(struct lifecycle *life, const struct earlier_run *earlier)
{
	struct job_table *table = &life->stream->jobs;
	struct tracked_job *same = NULL;

	for_each_job (table, job)
		if (job->interest == UNDECIDED && job->id == earlier->id && job->populated &&
		    job->appeared <= earlier->last_seen)
			same = job;
	if (!same) {
		/* It may only be between two steps, and then comes back under this name. */
		char *name = formatted("job_%u", earlier->id);

		same = job_table_add(table, name, earlier->id, earlier->began);
		same->had_lasting_step = earlier->had_lasting_step;
		same->left_unseen = true;
		same->emptied = earlier->last_seen;
		free(name);
	}
	job_table_decide(table, same, want_whole(same));
	set_run(life, same, earlier->run);
	same->phase = LIVE;
	same->has_lost = same->needs_resync = true;
	return !same->left_unseen;
}

/*
 * What Slurm has yet to say of an idle job. The final state comes only after the epilogs, which may
 * want the report, so it is awaited only if the job's own end may have been lost.
 */
static enum said awaited(const struct lifecycle *life, const struct tracked_job *job)
{
	if (job->has_lost && !job->saw_script_end)
		return SAID_ENDED;
	return has_left(job) && life->policy->ending != END_WHEN_SLURM_SAYS ? SAID_RUNNING
									    : SAID_ENDING;
}

/* A step that began after the question shows that the job had not ended. */
static enum said last_said(const struct tracked_job *job)
{
	return job->asked < job->last_step_began ? min_u64(job->said, SAID_RUNNING) : job->said;
}

__u64 next_question(__u64 last_asked, __u64 idle_since)
{
	if (last_asked <= idle_since)
		return idle_since + SOONEST_QUESTION;
	return last_asked +
	       min_u64(SOONEST_QUESTION + (last_asked - idle_since) / 2, RAREST_QUESTION);
}

static __u64 question_due(const struct lifecycle *life, const struct tracked_job *job)
{
	__u64 allowed = life->slurm_failed ? life->slurm_failed + SLURM_PAUSE : 0;

	if (job->phase != LIVE ||
	    (job->said && (!is_idle(job) || last_said(job) >= awaited(life, job))))
		return NEVER;
	return max_u64(allowed,
		       job->said ? next_question(job->asked, job->emptied) : job->appeared);
}

__u64 lifecycle_ask(struct lifecycle *life, __u64 time, struct text *ids)
{
	if (life->policy->without_slurm || life->asking_since)
		return NEVER;
	for (int room = life->policy->asks_together ? MOST_IN_A_QUESTION : 1; room; room--) {
		struct tracked_job *first = NULL;
		__u64 soonest = NEVER;

		for_each_job (&life->stream->jobs, job) {
			if (!job->is_in_question && question_due(life, job) < soonest) {
				first = job;
				soonest = question_due(life, job);
			}
		}
		if (!first || soonest > time)
			return ids->length ? NEVER : soonest;
		first->is_in_question = true;
		life->asking_since = time;
		text_add_format(ids, "%s%u", ids->length ? "," : "", first->id);
	}
	return NEVER;
}

static void send_part(struct lifecycle *life, struct tracked_job *job, const struct job_part *part)
{
	struct record_allocation allocation;
	struct record_slurm_state end;

	if (!job->said && describe_allocation(part, &allocation))
		stream_send(life->stream, &allocation.header);
	if (part->restarts != job->run || !describe_end(part, &end))
		return;
	stream_send(life->stream, &end.header);
	/* Nothing else tells when a job ended that left unseen. */
	if (job->left_unseen && job->had_lasting_step)
		job->emptied = max_u64(job->emptied, job->appeared + part->time_used);
}

void lifecycle_take_part(struct lifecycle *life, struct tracked_job *job, __u64 asked,
			 const struct job_part *part)
{
	/* A job that is pending again has been requeued since this run. */
	if (part && !job->said && !job->left_unseen)
		set_run(life, job,
			part->restarts - (part->state == PART_PENDING && part->restarts));
	if (life->policy->take_answer)
		life->policy->take_answer(life->policy->context, job, part);
	if (part)
		send_part(life, job, part);
	job->asked = asked;
	if (!part || part->state == PART_PENDING || part->restarts > job->run ||
	    part_is_final(part))
		job->said = SAID_ENDED;
	else
		job->said = part->state == PART_FINISHED ? SAID_ENDING : SAID_RUNNING;
}

void lifecycle_take_answer(struct lifecycle *life, __u64 time, const struct squeue_answer *answer)
{
	const struct policy *policy = life->policy;

	life->slurm_failed = answer ? 0 : time;
	for_each_job (&life->stream->jobs, job) {
		bool is_meant = job->is_in_question && job->phase == LIVE;

		job->is_in_question = false;
		if (is_meant && answer)
			lifecycle_take_part(life, job, life->asking_since,
					    answer_part(answer, job->id));
		else if (is_meant && policy->take_answer)
			policy->take_answer(policy->context, job, NULL);
	}
	life->asking_since = 0;
}

void lifecycle_take_epilog(struct lifecycle *life, __u32 id, __u64 time)
{
	for_each_job (&life->stream->jobs, job) {
		if (job->id != id || job->phase != LIVE)
			continue;
		/* With PrologFlags=RunInJob, the extern step lasts until the Epilog has ended. */
		job_abandon_step(job, STEP_EXTERN, time);
		/* Slurm's first answer is still needed, for the job's name and nodes. */
		if (job->said || life->policy->without_slurm) {
			job->said = max_u64(job->said, SAID_ENDING);
			job->asked = time;
		}
	}
}

static bool wanted_steps_are_over(const struct tracked_job *job)
{
	for (size_t i = 0; i < job->wanted_as_count; i++)
		if (!job_step_is_over(job, &job->wanted_as[i]))
			return false;
	return true;
}

bool lifecycle_is_over(const struct lifecycle *life, const struct tracked_job *job, __u64 time)
{
	bool is_unreachable =
		life->policy->without_slurm ||
		(life->slurm_failed && life->slurm_failed + SLURM_PAUSE > job->emptied);

	if (job->phase != LIVE || life->stream->backlog.length)
		return false;
	if (wanted_steps_are_over(job))
		return true;
	if (!is_idle(job))
		return false;
	if (life->policy->ending == END_WITH_LAST_STEP || last_said(job) >= awaited(life, job))
		return true;
	if (has_left(job) || last_said(job) == SAID_ENDING)
		return is_unreachable ||
		       time >= max_u64(job->emptied, life->began) + WAIT_FOR_SLURM;
	/* Once Slurm has answered for a job, it is waited for: a controller that is down comes
	 * back. */
	return is_unreachable && !job->said && time >= job->emptied + GRACE_WITHOUT_SLURM;
}

void lifecycle_open(struct lifecycle *life, const struct policy *policy, struct stream *stream,
		    __u64 time)
{
	*life = (struct lifecycle){.policy = policy, .stream = stream, .began = time};
	stream->start_job = start;
	stream->start_context = life;
}
