// SPDX-License-Identifier: GPL-2.0-only
#include "slurm/command.h"

#include "slurm/site.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Above Slurm's default MessageTimeout of 10 s. */
#define TIMEOUT (15 * SECOND)

/* SQUEUE_USERS and its kin would hide the job, and SLURM_CLUSTERS would find another's. */
static char **environment_without_filters(void)
{
	char **kept = NULL;
	size_t count = 0;

	for (char **variable = environ; variable && *variable; variable++)
		if (!after_prefix(*variable, "SQUEUE_") &&
		    !after_prefix(*variable, "SLURM_CLUSTERS="))
			*APPEND(kept, count) = *variable;
	*APPEND(kept, count) = NULL;
	return kept;
}

static int spawn(pid_t *pid, const char *const arguments[], int output)
{
	char **environment = environment_without_filters();
	posix_spawn_file_actions_t actions;
	int error;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
	error = posix_spawnp(pid, arguments[0], &actions, NULL, (char **)arguments, environment);
	posix_spawn_file_actions_destroy(&actions);
	free(environment);
	return error;
}

void command_start(struct command *command, const char *const arguments[])
{
	int ends[2];
	int error = pipe2(ends, O_CLOEXEC) ? errno : 0;

	*command = (struct command){.name = arguments[0], .fd = -1, .started = now()};
	command->deadline = command->started + TIMEOUT;
	if (!error) {
		error = spawn(&command->pid, arguments, ends[1]);
		close(ends[1]);
		if (!error) {
			command->fd = ends[0];
			return;
		}
		close(ends[0]);
	}
	command->pid = 0;
	if (error == ENOENT)
		text_add_format(&command->output, "%s is not in PATH; " PATH_REMEDY, command->name);
	else
		text_add_format(&command->output, "%s: %s", command->name, strerror(error));
}

static void reap(struct command *command)
{
	int status = -1;

	waitpid(command->pid, &status, 0);
	close(command->fd);
	command->succeeded = status == 0;
	command->pid = 0;
	command->fd = -1;
}

static bool is_readable(int fd, int timeout_ms)
{
	return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ms) > 0;
}

bool command_poll(struct command *command)
{
	while (command->pid && is_readable(command->fd, 0)) {
		char buffer[4096];
		ssize_t length = read(command->fd, buffer, sizeof(buffer));

		if (length > 0)
			text_add_bytes(&command->output, buffer, length);
		else
			reap(command);
	}
	if (command->pid && now() >= command->deadline) {
		kill(command->pid, SIGKILL);
		reap(command);
		command->output.length = 0;
		text_add_format(&command->output, "%s gave no answer in %llu s", command->name,
				(command->deadline - command->started) / SECOND);
	}
	return !command->pid;
}

void command_wait(struct command *command)
{
	while (!command_poll(command))
		is_readable(command->fd, 100);
}

void command_free(struct command *command)
{
	if (command->pid) {
		kill(command->pid, SIGKILL);
		reap(command);
	}
	text_free(&command->output);
}
