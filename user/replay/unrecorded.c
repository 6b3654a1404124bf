// SPDX-License-Identifier: GPL-2.0-only
#include "replay/unrecorded.h"

#include "base/files.h"
#include "findings/words.h"
#include "slurm/squeue.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* A report is of use without Slurm's answer. */
#define SHORT_WAIT (2 * SECOND)

/* srun takes a program's bare name from PATH, as the user's shell did. */
static char *own_command(void)
{
	char *path = strchr(program_invocation_name, '/') ? realpath("/proc/self/exe", NULL) : NULL;

	if (path && is_safe_to_paste(path))
		return path;
	free(path);
	return duplicate("shmwatch");
}

static void explain_running(const char *id, const struct job_part *part)
{
	char *nodes = escaped(part->nodes), *command = own_command();

	if (getuid() && getuid() != part->owner)
		say("job %s is still running on %s, and only its owner and root may read about it",
		    id, nodes);
	else if (getenv("SLURMD_NODENAME") && part->state == PART_HERE)
		say("job %s is still running here, but no shmwatch daemon has recorded it; ask the "
		    "administrators whether one runs on %s",
		    id, nodes);
	else
		say("job %s is still running on %s, and its recording is published only when it "
		    "ends. "
		    "To see what it is doing now%s, run:\n"
		    "  srun --jobid=%u --overlap --nodes=1 --ntasks=1 %s report -j %s",
		    id, nodes, part->node_count > 1 ? " on one node (--nodelist chooses it)" : "",
		    part->raw_id, command, id);
	free(nodes);
	free(command);
}

static bool explain_part(const struct job_part *part)
{
	struct text id = {0};
	bool is_ending = !strcmp(part->slurm_state, "COMPLETING");

	text_add_job_id(&id, &part->id);
	if (part->state == PART_PENDING)
		say("job %s has not started yet, so there is nothing to report; squeue says why",
		    text_string(&id));
	else if (is_ending)
		say("job %s is just ending; try again in a moment", text_string(&id));
	else if (part->state != PART_FINISHED)
		explain_running(text_string(&id), part);
	text_free(&id);
	return is_ending || part->state != PART_FINISHED;
}

/* A wait of 0 is the usual one. */
static void ask_slurm(const struct job_id *id, __u64 wait, struct squeue_answer *answer)
{
	const char *node = slurm_given_node();
	struct command command;

	/* An Epilog runs on every node of every job, and must leave the controller alone. */
	if (getenv("SLURM_SCRIPT_CONTEXT"))
		return;
	squeue_start(&command, id);
	if (wait)
		command.deadline = command.started + wait;
	command_wait(&command);
	squeue_read(&command, id, node ? node : "", answer);
	command_free(&command);
}

bool explain_unfinished(const struct job_id *id)
{
	const struct job_part *part = NULL;
	struct squeue_answer answer = {0};
	bool explained;

	ask_slurm(id, 0, &answer);
	/* Of an array, one that runs. */
	for (size_t i = 0; i < answer.count; i++)
		if (!part || part->state == PART_PENDING || part->state == PART_FINISHED)
			part = &answer.parts[i];
	explained = part && explain_part(part);
	squeue_answer_free(&answer);
	return explained;
}

static bool is_found(const struct found *found, __u32 raw_id)
{
	for (size_t i = 0; i < found->count; i++)
		if (found->files[i].name.raw_id == raw_id)
			return true;
	return false;
}

void mention_unrecorded_tasks(const struct found *found, const struct job_range *range)
{
	const struct job_id array = job_id_of(range->id.number, NULL);
	struct squeue_answer answer = {0};
	bool any = false;

	if (found->count && found->files[0].name.id.array_task != NO_PART &&
	    found->files[0].name.id.number == array.number &&
	    (range->id.array_task == NO_PART || range->id.array_task < range->last_task))
		ask_slurm(&array, SHORT_WAIT, &answer);
	for (const struct job_part *part = answer.parts; part && part < answer.parts + answer.count;
	     part++)
		any |= !part_is_final(part) && job_range_has(range, part->raw_id, &part->id) &&
		       !is_found(found, part->raw_id);
	if (any)
		say("some tasks of array %u have not ended yet, and are left out; squeue -j %u "
		    "lists "
		    "them",
		    array.number, array.number);
	squeue_answer_free(&answer);
}
