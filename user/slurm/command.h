/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs one of Slurm's commands beside the event loop, which a slow controller must not hold up. */
#pragma once

#include "base/text.h"

#include <sys/types.h>

struct command {
	const char *name;
	pid_t pid; /* 0 once it has finished */
	int fd;	   /* readable when command_poll() has work; -1 once it has finished */
	__u64 started;
	__u64 deadline; /* the caller may change it */
	bool succeeded;
	struct text output; /* standard output and error, or why it did not run */
};

void command_start(struct command *command, const char *const arguments[]);

/* Whether it has finished, one way or another. Does not block. */
bool command_poll(struct command *command);
void command_wait(struct command *command);

/* Stops it if it still runs. */
void command_free(struct command *command);
