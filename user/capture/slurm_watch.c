// SPDX-License-Identifier: GPL-2.0-only
#include "capture/slurm_watch.h"

#include <stdio.h>

/* Questions start soon after a job falls idle, and thin out as it stays so. */
#define SOONEST_QUESTION (50 * MILLISECOND)
#define RAREST_QUESTION (30 * SECOND)

/* With no Slurm to ask, how long a job may lack steps before it counts as ended. */
#define GRACE_WITHOUT_SLURM (5 * SECOND)

/* A requeued job is COMPLETING like any other until its epilogs end, and these may hang. */
#define EPILOG_TIMEOUT (30 * SECOND)

#define START_EARLIER                                                                              \
	"to see the next one whole, submit it with sbatch --hold and release it once shmwatch is " \
	"waiting"

#define for_each_target(watch, target)                                                             \
	for (struct target *target = (watch)->targets.list;                                        \
	     target && target < (watch)->targets.list + (watch)->targets.count; target++)

#define for_each_job(watch, job)                                                                   \
	for (struct tracked_job *job = (watch)->stream->jobs.jobs; job; job = job->hh.next)

bool slurm_watch_open(struct slurm_watch *watch, const struct job_id *ids, size_t count,
		      const struct hierarchies *hierarchies)
{
	const char *names;

	*watch = (struct slurm_watch){.hierarchies = hierarchies};
	if (!targets_open(&watch->targets, ids, count))
		return false;
	names = watch->targets.node_names;
	(void)snprintf(watch->node, sizeof(watch->node), "%.*s", (int)strcspn(names, " "), names);
	return true;
}

void slurm_watch_close(struct slurm_watch *watch)
{
	targets_close(&watch->targets);
}

static void scan(struct slurm_watch *watch)
{
	watch->scanned = now();
	stream_scan(watch->stream, watch->hierarchies);
}

static bool learn_id(struct slurm_watch *watch, struct tracked_job *job)
{
	for_each_target (watch, target)
		if (job->id == NO_JOB && !strcmp(target->id.sluid, job->name) &&
		    target->answer.count == 1 && target->answer.parts[0].raw_id)
			job->id = target->answer.parts[0].raw_id;
	return stream_learn_id(watch->stream, job);
}

/* An array element gets its raw id only as it starts, so the answer must be younger than the job.
 */
static bool needs_fresh_answer(const struct target *target, const struct tracked_job *job)
{
	return job->interest == UNDECIDED && job->id != NO_JOB && target_may_grow(target) &&
	       target->asked < job->emptied && !target_matches(target, job);
}

static void decide(struct slurm_watch *watch, struct tracked_job *job)
{
	struct job_id *wanted_as = NULL;
	size_t count = 0;

	if (!learn_id(watch, job))
		return;
	for_each_target (watch, target)
		if (needs_fresh_answer(target, job))
			return;
	for_each_target (watch, target) {
		const struct job_part *part = target_part(target, job->id);

		if (target_matches(target, job))
			*APPEND(wanted_as, count) = target->id;
		if (part && part->restarts > job->run)
			job->run = part->restarts;
	}
	/* A requeue gives a job a new SLUID, and so a new directory. */
	for_each_job (watch, earlier)
		if (earlier->id == job->id && earlier->phase != NOT_STARTED && count) {
			earlier->phase = ENDED;
			if (job->run <= earlier->run)
				job->run = earlier->run + 1;
		}
	free(job->wanted_as);
	job->wanted_as = wanted_as;
	job->wanted_as_count = count;
	job_table_decide(&watch->stream->jobs, job, count ? WANTED : UNWANTED);
}

static void decide_all(struct slurm_watch *watch)
{
	for_each_job (watch, job)
		if (job->interest == UNDECIDED)
			decide(watch, job);
}

static void start_wanted_jobs(struct slurm_watch *watch)
{
	stream_release(watch->stream);
	while (!watch->stream->backlog.length) {
		struct tracked_job *oldest = NULL;

		for_each_job (watch, job)
			if (job->interest == WANTED && job->phase == NOT_STARTED &&
			    (!oldest || job->appeared < oldest->appeared))
				oldest = job;
		if (!oldest)
			return;
		stream_start_job(watch->stream, oldest);
	}
}

static void send_allocation(struct slurm_watch *watch, struct tracked_job *job)
{
	struct record_allocation allocation;

	for_each_target (watch, target) {
		const struct job_part *part = target_part(target, job->id);

		if (!job->allocation_sent && part && describe_allocation(part, &allocation)) {
			job->allocation_sent = true;
			stream_send(watch->stream, &allocation.header);
		}
	}
}

static bool slurm_says_over(const struct target *target, const struct tracked_job *job)
{
	const struct job_part *part = target_part(target, job->id);

	if (!target->reachable || target->asked < job->emptied)
		return false;
	return !part || part->state == PART_FINISHED || part->state == PART_PENDING ||
	       part->restarts > job->run;
}

static void send_end(struct slurm_watch *watch, const struct target *target,
		     const struct tracked_job *job)
{
	const struct job_part *part = target_part(target, job->id);
	struct record_slurm_state end;

	if (part && part->restarts == job->run && describe_end(part, &end))
		stream_send(watch->stream, &end.header);
}

static bool all_wanted_steps_are_over(const struct tracked_job *job)
{
	for (size_t i = 0; i < job->wanted_as_count; i++)
		if (!job_step_is_over(job, &job->wanted_as[i]))
			return false;
	return true;
}

static bool is_over(struct slurm_watch *watch, const struct target *target, struct tracked_job *job)
{
	if (!job->steps) {
		if (target->reachable)
			return slurm_says_over(target, job);
		return job->had_lasting_step ||
		       (!target->answered && now() >= job->emptied + GRACE_WITHOUT_SLURM);
	}
	/* A slurmstepd that crashes leaves its directories behind. */
	if (!slurm_says_over(target, job))
		return false;
	if (watch->scanned < target->asked)
		scan(watch);
	if (job->populated || target->asked < job->last_step_began + SECOND)
		return false;
	job->emptied = now();
	return true;
}

struct tracked_job *slurm_watch_step(struct slurm_watch *watch)
{
	if (watch->targets.asking) {
		targets_listen(&watch->targets);
		/* The answer may speak of things that the ring has yet to tell. */
		if (!watch->targets.asking)
			stream_drain(watch->stream);
	}
	if (watch->stream->lost_since_scan && now() >= watch->scanned + SECOND)
		scan(watch);
	decide_all(watch);
	start_wanted_jobs(watch);
	if (watch->stream->backlog.length)
		return NULL;
	for_each_job (watch, job) {
		if (job->phase != LIVE)
			continue;
		send_allocation(watch, job);
		if (all_wanted_steps_are_over(job)) {
			job_table_decide(&watch->stream->jobs, job, UNWANTED);
			job->emptied = now();
			return job;
		}
		for_each_target (watch, target) {
			if (target_matches(target, job) && is_over(watch, target, job)) {
				send_end(watch, target, job);
				return job;
			}
		}
	}
	return NULL;
}

static bool may_be_requeued(const struct slurm_watch *watch, const struct job_part *part)
{
	if (strcmp(part->slurm_state, "COMPLETING") != 0)
		return false;
	for_each_job (watch, job)
		if (job->id == part->raw_id && now() < job->emptied + EPILOG_TIMEOUT &&
		    job->phase == ENDED && job->interest == WANTED)
			return true;
	return false;
}

static bool part_may_come(const struct slurm_watch *watch, const struct job_part *part)
{
	if (part->state != PART_HERE)
		return part->state == PART_PENDING || may_be_requeued(watch, part);
	for_each_job (watch, job)
		if (job->id == part->raw_id && job->phase == ENDED && job->run >= part->restarts)
			return false;
	return true;
}

struct sighting {
	bool started;
	bool active; /* live, or perhaps about to be */
	bool step_ran;
	__u64 idle_since; /* NEVER while its jobs here all have steps */
};

static struct sighting look_for(const struct slurm_watch *watch, const struct target *target)
{
	struct sighting seen = {.step_ran = target->id.step == NO_STEP};
	bool busy = false, idle = false;

	seen.idle_since = watch->began;
	for_each_job (watch, job) {
		if (job->interest == UNDECIDED && (job->id != NO_JOB || job->populated))
			seen.active |= target_matches(target, job) || target_may_grow(target);
		if (job->interest == UNDECIDED || !target_matches(target, job))
			continue;
		seen.started = true;
		seen.active |= job->phase != ENDED;
		seen.step_ran |= job_step_is_over(job, &target->id);
		if (job->phase != ENDED && job->steps) {
			busy = true;
		} else {
			idle |= job->phase != ENDED;
			seen.idle_since = max_u64(seen.idle_since, job->emptied);
		}
	}
	if (busy && !idle)
		seen.idle_since = NEVER;
	return seen;
}

static bool may_come(const struct slurm_watch *watch, const struct target *target, bool started)
{
	if (!target->answered)
		return !started;
	for (size_t i = 0; i < target->answer.count; i++)
		if (part_may_come(watch, &target->answer.parts[i]))
			return true;
	return false;
}

static __u64 next_question(const struct slurm_watch *watch, const struct target *target,
			   __u64 idle_since)
{
	for_each_job (watch, job)
		if (needs_fresh_answer(target, job) ||
		    (job->phase == LIVE && !job->allocation_sent && target->asked < job->appeared &&
		     target_matches(target, job)))
			return 0;
	if (idle_since == NEVER)
		return target->asked + RAREST_QUESTION;
	if (target->asked <= idle_since)
		return idle_since + SOONEST_QUESTION;
	return target->asked +
	       min_u64(SOONEST_QUESTION + (target->asked - idle_since) / 4, RAREST_QUESTION);
}

static void finish_target(struct slurm_watch *watch, struct target *target, struct sighting seen)
{
	target->over = true;
	if (!seen.started)
		target_explain_absence(target, watch->node, START_EARLIER);
	else if (!seen.step_ran)
		say("the job ended and step %s had not run on %s; check the step's id with sacct",
		    target->text, watch->node);
	watch->missed |= !seen.started || !seen.step_ran;
}

bool slurm_watch_is_done(struct slurm_watch *watch, int *fd, __u64 *deadline)
{
	struct target *most_urgent = NULL;

	*deadline = NEVER;
	for_each_target (watch, target) {
		struct sighting seen = look_for(watch, target);
		__u64 due;

		if (target->over)
			continue;
		if (!seen.active && !watch->stream->backlog.length &&
		    !may_come(watch, target, seen.started)) {
			finish_target(watch, target, seen);
			continue;
		}
		due = next_question(watch, target, seen.idle_since);
		if (!most_urgent || due < *deadline) {
			most_urgent = target;
			*deadline = due;
		}
	}
	if (most_urgent && !watch->targets.asking && *deadline <= now())
		targets_ask(&watch->targets, most_urgent);
	*fd = watch->targets.question.fd;
	if (watch->targets.asking)
		*deadline = *fd < 0 ? 0 : watch->targets.question.deadline;
	if (watch->stream->backlog.length)
		*deadline = min_u64(*deadline, now() + SOONEST_QUESTION);
	return !most_urgent;
}

/* Whether the target's step can still be seen here, in some job that is running. */
static bool step_may_come(const struct slurm_watch *watch, const struct target *target)
{
	const struct job_part *part = &target->answer.parts[0];
	struct text nodes = {0};
	enum part_state state;

	if (target->id.step == NO_STEP || target->answer.count != 1 || part->state != PART_HERE)
		return true;
	for_each_job (watch, job)
		if (job->id == part->raw_id &&
		    (job_has_step(job, &target->id) || job_step_is_over(job, &target->id)))
			return true;
	state = squeue_step_state(part->raw_id, &target->id, watch->targets.node_names, &nodes);
	if (state == PART_ELSEWHERE)
		say("step %s runs on %s, not on %s; run shmwatch there", target->text,
		    text_string(&nodes), watch->node);
	else if (state == PART_FINISHED)
		say("step %s has already finished; squeue --steps lists those that are running",
		    target->text);
	text_free(&nodes);
	return state == PART_HERE || state == PART_PENDING;
}

static bool has_processes_here(const struct slurm_watch *watch, const struct target *target)
{
	for_each_job (watch, job)
		if (job->populated && target_matches(target, job))
			return true;
	return false;
}

bool slurm_watch_begin(struct slurm_watch *watch, struct stream *stream)
{
	watch->stream = stream;
	stream->jobs.only_node = slurm_given_node();
	watch->began = now();
	scan(watch);
	for_each_target (watch, target) {
		if (!has_processes_here(watch, target) && !may_come(watch, target, false)) {
			target_explain_absence(target, watch->node, START_EARLIER);
			return false;
		}
		if (!step_may_come(watch, target))
			return false;
	}
	decide_all(watch);
	return true;
}

void slurm_watch_announce(const struct slurm_watch *watch)
{
	struct text ids = {0};
	bool here = false;

	for_each_target (watch, target) {
		text_add_format(&ids, "%s%s", ids.length ? ", " : "", target->text);
		here |= look_for(watch, target).started;
	}
	say("%s job%s %s %s %s; Ctrl-C stops", here ? "watching" : "waiting for",
	    watch->targets.count > 1 ? "s" : "", text_string(&ids), here ? "on" : "to start on",
	    watch->node);
	text_free(&ids);
	if (!watch->targets.list[0].answered)
		say("Slurm cannot be asked (%s), so ids are taken as raw and unchecked, and a job "
		    "ends with its batch step, or after %llu s without any step",
		    watch->targets.list[0].failure, GRACE_WITHOUT_SLURM / SECOND);
}

void slurm_watch_tell_unseen(const struct slurm_watch *watch)
{
	for_each_target (watch, target)
		if (!target->over && !look_for(watch, target).started)
			say("job %s had not started on %s, so there were no events", target->text,
			    watch->node);
}
