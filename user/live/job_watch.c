// SPDX-License-Identifier: GPL-2.0-only
#include "live/job_watch.h"

#include "live/targets.h"

/* A requeued job is COMPLETING like any other until its epilogs end, and these may hang. */
#define EPILOG_TIMEOUT (30 * SECOND)

#define START_EARLIER                                                                              \
	"to see the next one whole, submit it with sbatch --hold and release it once shmwatch is " \
	"waiting"

struct watch {
	struct session session;
	struct targets targets;
	const struct job_table *jobs;
	__u64 began;
	bool missed; /* a target was over without having been seen */
};

/* An array element gets its raw id only as it starts, so the answer must be younger than the job.
 */
static bool needs_fresh_answer(const struct target *target, const struct tracked_job *job)
{
	return job->interest == UNDECIDED && job->id != NO_JOB && target_may_grow(target) &&
	       target->asked < job->emptied && !target_matches(target, job);
}

static enum interest choose(void *session, struct tracked_job *job)
{
	const struct watch *watch = ((struct session *)session)->command;

	for_each_target (&watch->targets, target) {
		const struct job_part *part = answer_part(&target->answer, job->id);

		if (needs_fresh_answer(target, job))
			return UNDECIDED;
		job->run = max_u64(job->run, part ? part->restarts : 0);
	}
	return targets_choose(&watch->targets, job);
}

/* What Slurm has said of a target need not be asked again of its jobs. */
static void share_answer(struct watch *watch, const struct target *target)
{
	const struct squeue_answer *answer = &target->answer;

	for_each_job (watch->jobs, job) {
		const struct job_part *part = answer_part(answer, job->id);

		if (job->id == NO_JOB && !strcmp(target->id.sluid, job->name) &&
		    answer->count == 1 && answer->parts[0].raw_id)
			job->id = answer->parts[0].raw_id;
		else if (part && job->phase == LIVE && !job->said && !target->failure &&
			 target->asked > job->appeared)
			lifecycle_take_part(&watch->session.engine.lifecycle, job, target->asked,
					    part);
	}
}

static bool may_be_requeued(const struct watch *watch, const struct job_part *part)
{
	if (strcmp(part->slurm_state, "COMPLETING") != 0)
		return false;
	for_each_job (watch->jobs, job)
		if (job->id == part->raw_id && now() < job->emptied + EPILOG_TIMEOUT &&
		    job->phase == ENDED && job->interest == WANTED)
			return true;
	return false;
}

static bool part_may_come(const struct watch *watch, const struct job_part *part)
{
	if (part->state != PART_HERE)
		return part->state == PART_PENDING || may_be_requeued(watch, part);
	for_each_job (watch->jobs, job)
		if (job->id == part->raw_id && job->phase == ENDED && job->run >= part->restarts)
			return false;
	return true;
}

static bool may_come(const struct watch *watch, const struct target *target, bool started)
{
	if (!target->answered)
		return !started;
	for (size_t i = 0; i < target->answer.count; i++)
		if (part_may_come(watch, &target->answer.parts[i]))
			return true;
	return false;
}

struct sighting {
	bool is_here;
	bool started;
	bool active; /* live, or perhaps about to be */
	bool step_ran;
	bool needs_fresh_answer;
	__u64 idle_since;
};

static struct sighting look_for(const struct watch *watch, const struct target *target)
{
	struct sighting seen = {.step_ran = target->id.step == NO_STEP, .idle_since = watch->began};

	for_each_job (watch->jobs, job) {
		seen.needs_fresh_answer |= needs_fresh_answer(target, job);
		if (job->interest == UNDECIDED && (job->id != NO_JOB || job->populated))
			seen.active |= target_matches(target, job) || target_may_grow(target);
		if (job->interest == UNDECIDED || !target_matches(target, job))
			continue;
		seen.is_here = true;
		seen.started |= job->phase != NOT_STARTED;
		seen.active |= job->phase == LIVE;
		seen.step_ran |= job_step_is_over(job, &target->id);
		seen.idle_since = max_u64(seen.idle_since, job->emptied);
	}
	seen.active |= watch->session.engine.stream.backlog.length > 0;
	return seen;
}

static void finish_target(struct watch *watch, struct target *target, struct sighting seen)
{
	target->over = true;
	if (!seen.started)
		target_explain_absence(target, watch->targets.node, START_EARLIER);
	else if (!seen.step_ran)
		say("the job ended and step %s had not run on %s; check the step's id with sacct",
		    target->text, watch->targets.node);
	watch->missed |= !seen.started || !seen.step_ran;
}

/* Whether any target may yet have a job here. If so, call again by *deadline. */
static bool await_targets(struct watch *watch, __u64 *deadline)
{
	struct target *most_urgent = NULL;

	for_each_target (&watch->targets, target) {
		struct sighting seen = look_for(watch, target);
		bool is_fresh = target->asked > seen.idle_since || !target->answered;
		__u64 due = seen.needs_fresh_answer ? 0
			    : seen.active	    ? NEVER
						    : next_question(target->asked, seen.idle_since);

		if (!target->over && !seen.active && is_fresh &&
		    !may_come(watch, target, seen.started))
			finish_target(watch, target, seen);
		if (!target->over && (!most_urgent || due < *deadline)) {
			most_urgent = target;
			*deadline = due;
		}
	}
	if (most_urgent && !watch->targets.asking && *deadline <= now())
		targets_ask(&watch->targets, most_urgent);
	if (watch->targets.asking)
		*deadline = watch->targets.question.fd < 0 ? 0 : watch->targets.question.deadline;
	return most_urgent;
}

/* Whether the target's step can still be seen here, in some job that is running. */
static bool step_may_come(const struct watch *watch, const struct target *target)
{
	const struct job_part *part = &target->answer.parts[0];
	struct text nodes = {0};
	enum part_state state;

	if (target->id.step == NO_STEP || target->answer.count != 1 || part->state != PART_HERE)
		return true;
	for_each_job (watch->jobs, job)
		if (job->id == part->raw_id &&
		    (job_has_step(job, &target->id) || job_step_is_over(job, &target->id)))
			return true;
	state = squeue_step_state(part->raw_id, &target->id, watch->targets.node_names, &nodes);
	if (state == PART_ELSEWHERE)
		say("step %s runs on %s, not on %s; run shmwatch there", target->text,
		    text_string(&nodes), watch->targets.node);
	else if (state == PART_FINISHED)
		say("step %s has already finished; squeue --steps lists those that are running",
		    target->text);
	text_free(&nodes);
	return state == PART_HERE || state == PART_PENDING;
}

static bool has_processes_here(const struct watch *watch, const struct target *target)
{
	for_each_job (watch->jobs, job)
		if (job->populated && target_matches(target, job))
			return true;
	return false;
}

/* False, with a message, if a target will never come. */
static bool may_all_come(struct watch *watch)
{
	for_each_target (&watch->targets, target) {
		share_answer(watch, target);
		if (!has_processes_here(watch, target) && !may_come(watch, target, false)) {
			target_explain_absence(target, watch->targets.node, START_EARLIER);
			return false;
		}
		if (!step_may_come(watch, target))
			return false;
	}
	return true;
}

/* The line that scripts wait for. */
static void announce(struct watch *watch)
{
	struct text ids = {0};
	bool here = false;

	for_each_target (&watch->targets, target) {
		text_add_format(&ids, "%s%s", ids.length ? ", " : "", target->text);
		here |= look_for(watch, target).is_here;
	}
	say("%s job%s %s %s %s; Ctrl-C stops", here ? "watching" : "waiting for",
	    watch->targets.count > 1 ? "s" : "", text_string(&ids), here ? "on" : "to start on",
	    watch->targets.node);
	text_free(&ids);
	if (watch->targets.list[0].answered)
		return;
	say("Slurm cannot be asked (%s), so ids are taken as raw and unchecked, and a job ends "
	    "with "
	    "its batch step, or after %llu s without any step",
	    watch->targets.list[0].failure, GRACE_WITHOUT_SLURM / SECOND);
	lifecycle_take_answer(&watch->session.engine.lifecycle, now(), NULL);
}

static void follow(struct watch *watch)
{
	struct session *session = &watch->session;
	__u64 deadline = NEVER;

	session_start(session);
	lifecycle_step(&session->engine.lifecycle, now());
	announce(watch);
	while (!session_should_stop(session) && outputs_are_alive(&session->outputs)) {
		for_each_target (&watch->targets, target)
			share_answer(watch, target);
		if (!await_targets(watch, &deadline))
			break;
		session_turn(session, watch->targets.question.fd, deadline);
		/* The answer may speak of things that the ring has yet to tell. */
		if (targets_listen(&watch->targets))
			session_turn(session, -1, 0);
	}
	for_each_target (&watch->targets, target)
		if (!target->over && !look_for(watch, target).started)
			say("job %s had not started on %s, so there were no events", target->text,
			    watch->targets.node);
}

static bool may_be_several_jobs(const struct targets *targets)
{
	const struct target *first = &targets->list[0];

	return targets->count > 1 || first->answer.count > 1 ||
	       (target_may_grow(first) && first->id.array_task == NO_PART);
}

int watch_jobs(const struct live_options *options, const struct job_id *ids, size_t count)
{
	struct watch watch = {.jobs = &watch.session.engine.stream.jobs, .began = now()};
	struct policy *policy = &watch.session.engine.policy;
	int status = session_open(&watch.session, options);
	bool done;

	watch.session.command = &watch;
	policy->choose = choose;
	policy->ending = END_WHEN_SLURM_SAYS;
	policy->asks_together = policy->keeps_ended = true;
	done = !status && targets_open(&watch.targets, ids, count) &&
	       session_attach(&watch.session, HIERARCHY_COUNT, watch.targets.node,
			      may_be_several_jobs(&watch.targets) ? WATCH_OF_JOBS : WATCH_OF_JOB) &&
	       may_all_come(&watch);
	if (done)
		follow(&watch);
	done &= session_close(&watch.session);
	targets_close(&watch.targets);
	return status ? status : done && !watch.missed ? EXIT_SUCCESS : EXIT_FAILURE;
}
