// SPDX-License-Identifier: GPL-2.0-only
#include "epilog/admin_comment.h"

#include "base/files.h"
#include "findings/words.h"
#include "slurm/command.h"

#include <stdlib.h>

#define MARK "shmwatch:"
#define POLL_INTERVAL (200 * MILLISECOND)
/* sacctmgr can only replace the whole comment, and may lower its capitals and change its quotes. */
#define KEPT_AS_THEY_ARE "abcdefghijklmnopqrstuvwxyz0123456789 _-+=.,:;/@"

/* Gives NULL, or what went wrong. Free the command either way. */
static const char *run(struct command *command, const char *const arguments[], __u64 deadline)
{
	char *output;

	command_start(command, arguments);
	command->deadline = max_u64(deadline, command->started);
	command_wait(command);
	output = (char *)text_string(&command->output);
	if (command->succeeded)
		return NULL;
	output += strspn(output, " \n");
	return name_word(*output ? strsep(&output, "\n") : phrase("%s failed", arguments[0]));
}

/*
 * The controller sends the job's end a moment later, with any comment of its own, which would
 * replace ours. Sets the comment, to be freed, once that has come.
 */
static const char *read_comment(const char *id, __u64 deadline, char **comment)
{
	const char *const arguments[] = {"sacct",
					 "--noheader",
					 "--parsable2",
					 "--allocations",
					 "--format=State,AdminComment",
					 "--jobs",
					 id,
					 NULL};
	const struct timespec pause = timespec_of(POLL_INTERVAL);

	while (now() + POLL_INTERVAL < deadline) {
		struct command command;
		const char *problem = run(&command, arguments, deadline);
		char *rest = command.output.bytes;
		const char *state = strsep(&rest, "|");

		if (!problem && rest && *rest && !has_word("PENDING RUNNING SUSPENDED", state, " "))
			*comment = formatted("%.*s", (int)strlen(rest) - 1, rest);
		command_free(&command);
		if (problem || *comment)
			return problem;
		nanosleep(&pause, NULL);
	}
	return "accounting did not have the job's end in time";
}

static const char *write_comment(const char *id, const char *old, const char *code, __u64 deadline)
{
	char *job = formatted("jobid=%s", id);
	char *comment = formatted("AdminComment=%s%s" MARK "%s", old, *old ? " " : "", code);
	struct command command;
	const char *problem = run(&command,
				  (const char *[]){"sacctmgr", "--immediate", "modify", "job",
						   "where", job, "set", comment, NULL},
				  deadline);

	command_free(&command);
	free(comment);
	free(job);
	return problem;
}

const char *add_admin_comment(const struct job_id *id, const char *code, __u64 deadline)
{
	/* The raw id of an array's last task would stand for all its tasks. */
	char *job = duplicate(id_word(id)), *old = NULL;
	const char *problem = read_comment(job, deadline, &old);

	if (old && old[strspn(old, KEPT_AS_THEY_ARE)])
		problem = "it has another program's text, which an addition could spoil";
	else if (old && !strstr(old, MARK))
		problem = write_comment(job, old, code, deadline);
	free(old);
	free(job);
	return problem;
}
