/* SPDX-License-Identifier: GPL-2.0-only */
/* What healthy jobs are full of. The table and the page fold it, unless the report cites it. */
#pragma once

#include "findings/roles.h"

#define SHORT_LIFE SECOND
#define SMALLEST_PAGE 4096

/* What a process's events have shown so far. Start from {0}. */
struct command {
	bool has_run_program;
	enum role role; /* of that program */
	bool is_forked; /* by another process of the job */
	bool has_acted; /* on a segment or a socket; or it was signalled */
};

void follow_command(struct command *command, const struct event *event);
bool is_short_command(const struct command *command, const struct event *exit);
/* Whether scripts end so on purpose. Of any other end, only the report can tell. */
bool is_usual_end(const struct command *command, const struct event *exit);

/* Less than a page, as a semaphore is. */
bool is_small_segment(const struct segment_row *segment);

/* A call that only found out that something is there, or is not. */
bool is_usual_error(__u64 error);
