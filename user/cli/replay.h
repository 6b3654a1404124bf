/* SPDX-License-Identifier: GPL-2.0-only */
/* What `report` and `export` share: recordings, merged by time, on their way to the outputs. */
#pragma once

#include "cli/options.h"

struct replay_options {
	struct output_options output;
	char **paths;
	size_t path_count;
	struct job_id *ids;
	size_t id_count;
	const char *directory;
	bool has_directory; /* from --dir */
};

/* Its input is a struct replay_options. It takes the arguments. */
extern const struct argp replay_argp;

/* Gives the exit status, and frees the options. */
int replay(struct replay_options *options);
