/* SPDX-License-Identifier: GPL-2.0-only */
/* What part a program plays in a job, by its name. One that is not known is the job's own work. */
#pragma once

#include "timeline/rows.h"

enum role {
	ROLE_PROGRAM,
	ROLE_TOOL,     /* works on data or source: sort, awk, a compiler */
	ROLE_HELPER,   /* scripts use it to look and to tidy up, and go on when it fails */
	ROLE_LAUNCHER, /* starts other programs, and passes their failure on */
	ROLE_SHELL,
};

enum role role_of(const char *program);

/* A script that is not known by its name is a shell's, if a shell runs it. */
enum role role_after_exec(const struct event *exec);

/* For a process whose exec was not seen, so that a batch script's #! line is not known. */
enum role role_of_found(const char *program);

/* A helper that only looks on or waits, and so is never the job's progress. */
bool is_monitor(const char *program);

/* It waits for a person, as a notebook does. */
bool is_server(const char *program);

/* A process keeps an interpreter's name only if its code was given inline. */
bool is_interpreter(const char *program);
