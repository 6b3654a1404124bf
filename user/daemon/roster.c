// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which jobs are on the node, and when each has ended. Slurm is asked beside the event loop, one
 * job at a time: once for each job's owner, run and nodes, and again while a job has no step here.
 */
#include "daemon/daemon.h"

#include <malloc.h>
#include <stdio.h>

/* A short job's end waits this long for the first answer, as nothing else tells an array's id. */
#define WAIT_FOR_ID (30 * SECOND)
#define SOONEST_QUESTION (100 * MILLISECOND)
#define RAREST_QUESTION (60 * SECOND)
/* After Slurm has failed to answer, it is left alone this long. */
#define SLURM_PAUSE (10 * SECOND)
/* With no Slurm to ask, how long a job may lack steps before it counts as ended. */
#define GRACE_WITHOUT_SLURM (60 * SECOND)
#define SCAN_INTERVAL (60 * SECOND)

#define for_each_job(daemon, job)                                                                  \
	for (struct tracked_job *job = (daemon)->stream.jobs.jobs; job; job = job->hh.next)

static bool can_ask(const struct daemon *daemon)
{
	return !daemon->options->no_squeue &&
	       (!daemon->slurm_failed || now() >= daemon->slurm_failed + SLURM_PAUSE);
}

static void want_whole(struct daemon *daemon, struct tracked_job *job)
{
	typeof(&daemon->recent_runs[0]) last = &daemon->recent_runs[job->id % RECENT_RUNS];

	job->run = last->job == job->id ? last->run + 1 : 0;
	job->asked = 0;
	job->slurm_says_over = false;
	if (!job->wanted_as_count)
		*APPEND(job->wanted_as, job->wanted_as_count) = (struct job_id){.step = NO_STEP};
	job_table_decide(&daemon->stream.jobs, job, WANTED);
}

static void apply_answer(struct daemon *daemon, struct tracked_job *job,
			 const struct job_part *part)
{
	struct recorder *recorder = find_recorder(daemon, job->id);
	struct record_allocation allocation;
	struct record_slurm_state end;

	if (!recorder)
		return;
	if (part && !recorder->timeline) {
		/* A job that is pending again has been requeued since this run. */
		recorder->name.run =
			part->restarts - (part->state == PART_PENDING && part->restarts);
		recorder->name.owner = part->owner;
		recorder->name.id = part->id;
	} else if (part && !job_id_equal(&part->id, &recorder->name.id)) {
		recorder->name.id = part->id;
		disk_set_id(recorder->file, &part->id);
	}
	recorder->has_answer = true;
	if (part && !job->allocation_sent && describe_allocation(part, &allocation)) {
		job->allocation_sent = true;
		stream_send(&daemon->stream, &allocation.header);
	}
	if (part && part->restarts == recorder->name.run && describe_end(part, &end))
		stream_send(&daemon->stream, &end.header);
	job->slurm_says_over = !part || part->state == PART_FINISHED ||
			       part->state == PART_PENDING ||
			       (job->answered && part->restarts > job->restarts);
	job->restarts = part ? part->restarts : 0;
	job->answered = true;
}

static void listen_to_slurm(struct daemon *daemon)
{
	const struct job_id any = {0, NO_PART, NO_PART, NO_STEP, ""};
	struct squeue_answer answer = {0};
	const struct job_part *part = NULL;
	struct tracked_job *job;

	if (!*daemon->asking_of || !command_poll(&daemon->question))
		return;
	HASH_FIND_STR(daemon->stream.jobs.jobs, daemon->asking_of, job);
	if (squeue_read(&daemon->question, &any, daemon->node_names, &answer)) {
		daemon->slurm_failed = 0;
		for (size_t i = 0; job && i < answer.count; i++)
			part = answer.parts[i].raw_id == job->id ? &answer.parts[i] : part;
		if (job && job->phase == LIVE && job->appeared <= daemon->asking_since) {
			job->asked = daemon->asking_since;
			apply_answer(daemon, job, part);
		}
	} else {
		char *why = escaped(squeue_failure(&daemon->question));

		if (!daemon->slurm_failed)
			say("Slurm cannot be asked (%s), so jobs are recorded without their node "
			    "lists "
			    "until it can",
			    why);
		daemon->slurm_failed = now();
		free(why);
	}
	squeue_answer_free(&answer);
	command_free(&daemon->question);
	*daemon->asking_of = '\0';
}

static bool seems_idle(const struct tracked_job *job)
{
	return !job->steps || job->deserted;
}

static __u64 next_question(const struct tracked_job *job)
{
	if (!job->asked)
		return job->appeared;
	if (!seems_idle(job) || (job->had_lasting_step && !job->steps))
		return NEVER;
	if (job->asked <= job->emptied)
		return job->emptied + SOONEST_QUESTION;
	return job->asked +
	       min_u64(SOONEST_QUESTION + (job->asked - job->emptied) / 2, RAREST_QUESTION);
}

/* Gives when the next question is due. */
static __u64 ask_slurm(struct daemon *daemon)
{
	struct tracked_job *most_urgent = NULL;

	if (*daemon->asking_of)
		return daemon->question.fd < 0 ? 0 : daemon->question.deadline;
	for_each_job (daemon, job)
		if (job->phase == LIVE &&
		    (!most_urgent || next_question(job) < next_question(most_urgent)))
			most_urgent = job;
	if (!most_urgent || !can_ask(daemon))
		return NEVER;
	if (next_question(most_urgent) > now())
		return next_question(most_urgent);
	(void)snprintf(daemon->asking_of, sizeof(daemon->asking_of), "%s", most_urgent->name);
	daemon->asking_since = now();
	squeue_start(&daemon->question,
		     &(struct job_id){most_urgent->id, NO_PART, NO_PART, NO_STEP, ""});
	return daemon->question.fd < 0 ? 0 : daemon->question.deadline;
}

static bool is_over(const struct daemon *daemon, const struct tracked_job *job,
		    struct recorder *recorder)
{
	recorder->has_answer |= !can_ask(daemon) || daemon->slurm_failed;
	if (!seems_idle(job))
		return false;
	if (job->had_lasting_step && !job->steps)
		return recorder->has_answer || now() >= job->emptied + WAIT_FOR_ID;
	if (job->asked > job->emptied && job->slurm_says_over)
		return true;
	return (daemon->options->no_squeue || daemon->slurm_failed) &&
	       now() >= job->emptied + GRACE_WITHOUT_SLURM;
}

static void end_job(struct daemon *daemon, struct tracked_job *job, struct recorder *recorder)
{
	__u32 id = job->id, run = job->run;

	recorder_flush(recorder, true);
	daemon->recent_runs[id % RECENT_RUNS] =
		(typeof(daemon->recent_runs[0])){id, recorder->name.run};
	if (!upkeep_is_settled(&recorder->upkeep, job->emptied))
		return;
	/* Its next run may have begun while the ring was read. */
	if (job->run != run || job->phase != LIVE || daemon->stream.backlog.length)
		return;
	upkeep_finish(&recorder->upkeep);
	stream_end_job(&daemon->stream, job, job->emptied);
	recorder_close(recorder, true);
	daemon->next_metrics = 0;
	malloc_trim(0);
}

/* A slurmstepd that crashes leaves its directories, and no event says that they are empty. */
static void scan(struct daemon *daemon)
{
	daemon->scanned = now();
	stream_scan(&daemon->stream, &daemon->hierarchies);
	for_each_job (daemon, job) {
		bool deserted = job->steps && !job->populated &&
				job->last_step_began + SECOND < daemon->scanned;

		if (deserted && !job->deserted)
			job->emptied = now();
		job->deserted = deserted;
	}
}

static struct tracked_job *running_job(const struct daemon *daemon, const struct recorder *recorder)
{
	for_each_job (daemon, job)
		if (job->interest == UNDECIDED && job->id == recorder->job && job->populated &&
		    job->appeared <= recorder->last_time)
			return job;
	return NULL;
}

/* Goes on with the recordings that the last daemon left open, or closes those whose jobs have gone.
 */
static void resume(struct daemon *daemon)
{
	size_t count;
	struct recording_name *names = disk_list_marked(&daemon->disk, OPEN_MARK, &count);

	for (size_t i = 0; i < count; i++) {
		struct recorder *recorder = recorder_resume(daemon, &names[i]);
		struct tracked_job *job = recorder ? running_job(daemon, recorder) : NULL;
		union record gap = {.lost.counts[LOSS_DOWNTIME] = 1};

		if (!recorder)
			continue;
		gap.header = make_header(RECORD_LOST, sizeof(gap.lost), 0, recorder->job);
		recorder_put(recorder, &gap);
		if (!job) {
			recorder_close(recorder, true);
			continue;
		}
		want_whole(daemon, job);
		job->phase = LIVE;
		job->needs_mending = true;
	}
	free(names);
}

void roster_begin(struct daemon *daemon)
{
	daemon->question.fd = -1;
	scan(daemon);
	/* What is there without processes is left from long ago, unless a task still comes. */
	for_each_job (daemon, job)
		job->deserted |= !job->populated;
	resume(daemon);
}

/* A requeue may be too quick for the first run to have been ended. */
static void end_earlier_run(struct daemon *daemon, const struct tracked_job *job)
{
	struct recorder *recorder = find_recorder(daemon, job->id);
	struct record_header end = make_header(RECORD_JOB_END, sizeof(end), job->appeared, job->id);

	if (!recorder)
		return;
	for_each_job (daemon, earlier)
		if (earlier != job && earlier->id == job->id && earlier->phase == LIVE)
			earlier->phase = ENDED;
	recorder_flush(recorder, true);
	daemon->recent_runs[job->id % RECENT_RUNS] =
		(typeof(daemon->recent_runs[0])){job->id, recorder->name.run};
	stream_send(&daemon->stream, &end);
	recorder_close(recorder, true);
}

__u64 roster_step(struct daemon *daemon)
{
	struct stream *stream = &daemon->stream;
	__u64 deadline;

	listen_to_slurm(daemon);
	if (now() >= daemon->scanned + (stream->lost_since_scan ? SECOND : SCAN_INTERVAL))
		scan(daemon);
	for_each_job (daemon, job) {
		if (job->interest == UNDECIDED) {
			end_earlier_run(daemon, job);
			if (stream_learn_id(stream, job))
				want_whole(daemon, job);
		}
	}
	stream_release(stream);
	if (stream->backlog.length)
		return now() + SOONEST_QUESTION;
	for_each_job (daemon, job)
		if (job->interest == WANTED && job->steps && !job->deserted)
			stream_start_job(stream, job);
	deadline = ask_slurm(daemon);
	for_each_job (daemon, job) {
		struct recorder *recorder =
			job->phase == LIVE ? find_recorder(daemon, job->id) : NULL;

		if (recorder && !stream->backlog.length && is_over(daemon, job, recorder))
			end_job(daemon, job, recorder);
		if (job->phase == LIVE && !job->steps && now() < job->emptied + NAMING_TIMEOUT)
			deadline = min_u64(deadline, now() + SOONEST_QUESTION / 4);
	}
	if (!stream->backlog.length)
		job_table_forget_gone(&stream->jobs);
	return deadline;
}
