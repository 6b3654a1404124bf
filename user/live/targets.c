// SPDX-License-Identifier: GPL-2.0-only
#include "live/targets.h"

void targets_ask(struct targets *targets, struct target *target)
{
	targets->asking = target;
	targets->asking_since = now();
	squeue_start(&targets->question, &target->id);
}

bool targets_listen(struct targets *targets)
{
	struct target *target = targets->asking;

	if (!target || !command_poll(&targets->question))
		return false;
	target->asked = targets->asking_since;
	free(target->failure);
	target->failure =
		squeue_read(&targets->question, &target->id, targets->node_names, &target->answer)
			? NULL
			: escaped(squeue_failure(&targets->question));
	target->answered |= !target->failure;
	command_free(&targets->question);
	targets->asking = NULL;
	return true;
}

bool targets_open(struct targets *targets, const struct job_id *ids, size_t count)
{
	*targets = (struct targets){
		.list = allocate(count * sizeof(*targets->list)),
		.count = count,
		.node_names = slurm_node_names(),
		.question.fd = -1,
	};
	slurm_first_name(targets->node, targets->node_names);
	for (size_t i = 0; i < count; i++) {
		struct target *target = &targets->list[i];
		struct text text = {0};

		target->id = ids[i];
		text_add_job_id(&text, &ids[i]);
		target->text = (char *)text_string(&text);
		targets_ask(targets, target);
		command_wait(&targets->question);
		targets_listen(targets);
		if (!target->answered &&
		    (ids[i].array_task != NO_PART || ids[i].het_offset != NO_PART))
			return complain(
				"only Slurm can tell which job %s is, and it cannot be asked "
				"(%s); fix that, or give the raw job id",
				target->text, target->failure);
	}
	return true;
}

void targets_close(struct targets *targets)
{
	for (size_t i = 0; i < targets->count; i++) {
		squeue_answer_free(&targets->list[i].answer);
		free(targets->list[i].text);
		free(targets->list[i].failure);
	}
	command_free(&targets->question);
	free(targets->list);
	free(targets->node_names);
}

bool target_has_raw_id(const struct target *target, __u32 raw_id)
{
	const struct job_id *id = &target->id;

	return (raw_id == id->number && id->array_task == NO_PART && id->het_offset == NO_PART) ||
	       answer_part(&target->answer, raw_id);
}

bool target_matches(const struct target *target, const struct tracked_job *job)
{
	const struct job_id *id = &target->id;

	/* Slurm forgets a job in time. */
	for (size_t i = 0; i < job->wanted_as_count; i++)
		if (job_id_equal(&job->wanted_as[i], id))
			return true;
	return (!id->number && !strcmp(id->sluid, job->name)) || target_has_raw_id(target, job->id);
}

enum interest targets_choose(const struct targets *targets, struct tracked_job *job)
{
	for_each_target (targets, target)
		if (target_matches(target, job))
			*APPEND(job->wanted_as, job->wanted_as_count) = target->id;
	return job->wanted_as_count ? WANTED : UNWANTED;
}

bool target_may_grow(const struct target *target)
{
	return !target->over && answer_part(&target->answer, 0);
}

void target_explain_absence(const struct target *target, const char *node, const char *if_finished)
{
	const struct job_part *last = NULL;

	for (size_t i = 0; i < target->answer.count; i++) {
		last = &target->answer.parts[i];
		if (last->state == PART_ELSEWHERE) {
			say("job %s runs on %s, not on %s; run shmwatch there", target->text,
			    last->nodes, node);
			return;
		}
	}
	if (last)
		say("job %s has already finished (%s); %s", target->text, last->slurm_state,
		    if_finished);
	else
		say("Slurm does not know job %s, so the id is wrong or the job finished long ago; "
		    "check it with squeue or sacct",
		    target->text);
}
