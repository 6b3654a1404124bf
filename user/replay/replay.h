/* SPDX-License-Identifier: GPL-2.0-only */
/* What `report` and `export` share: recordings, merged by time, on their way to the outputs. */
#pragma once

#include "output/outputs.h"
#include "slurm/job_id.h"

struct replay_options {
	struct output_options output;
	char **paths;
	size_t path_count;
	struct job_id *ids;
	size_t id_count;
	const char *directory;
	bool has_directory; /* from --dir */
};

/* Gives the exit status. */
int replay_recordings(const struct replay_options *options);
