// SPDX-License-Identifier: GPL-2.0-only
#include "output/minor.h"

#include "findings/words.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#define LARGEST_PAGE 65536
/* From here on, a shell says that it could not run a program, or that a signal ended one. */
#define FIRST_SHELL_STATUS 126

/* A child has its parent's mappings from its fork to its exec, without having asked for them. */
static bool is_inherited(const struct event *event)
{
	return (event->type == EVENT_MMAP && !strcmp(event->detail, "fork")) ||
	       (event->type == EVENT_MUNMAP && !strcmp(event->detail, "exec"));
}

void follow_command(struct command *command, const struct event *event)
{
	switch (event->type) {
	case EVENT_FORK:
		command->is_forked = true;
		break;
	case EVENT_EXEC:
		command->has_run_program = true;
		command->role = role_after_exec(event);
		break;
	case EVENT_CONNECT_START:
	case EVENT_CONNECT:
	case EVENT_LISTEN:
	case EVENT_SIGNAL:
	case EVENT_OOM_KILL:
		command->has_acted = true;
		break;
	default:
		command->has_acted |= event->segment != UNKNOWN && !is_inherited(event);
	}
}

bool is_short_command(const struct command *command, const struct event *exit)
{
	int status = (int)exit->status;

	return command->is_forked && !command->has_acted && exit->duration < SHORT_LIFE &&
	       (WIFEXITED(status) || WTERMSIG(status) == SIGPIPE);
}

/* A copy of a script has the script's name as its program, and may have its shell's as its command.
 */
static enum role role_at_exit(const struct command *command, const struct event *exit)
{
	if (command->has_run_program)
		return command->role;
	return role_of_found(exit->process.comm) == ROLE_SHELL
		       ? ROLE_SHELL
		       : role_of_found(program_of(&exit->process));
}

bool is_usual_end(const struct command *command, const struct event *exit)
{
	int status = (int)exit->status;

	return !status || WIFSIGNALED(status) ||
	       (role_at_exit(command, exit) >= ROLE_HELPER &&
		WEXITSTATUS(status) < FIRST_SHELL_STATUS);
}

bool is_small_segment(const struct segment_row *segment)
{
	/* A write may have grown it since its size was last seen. */
	return segment->bytes < SMALLEST_PAGE && segment->peak_resident <= LARGEST_PAGE;
}

bool is_usual_error(__u64 error)
{
	return error == ENOENT || error == EEXIST || error == ENOTEMPTY || error == EISDIR ||
	       error == ENOTDIR || error == ECONNREFUSED;
}
