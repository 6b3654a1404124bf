/* SPDX-License-Identifier: GPL-2.0-only */
/* What `report` and `export` share: recordings, merged by time, on their way to the outputs. */
#pragma once

#include "output/outputs.h"
#include "replay/lookup.h"

struct replay_options {
	struct output_options output;
	char **paths;
	size_t path_count;
	struct job_ranges ids;
	const char *directory;
	bool has_directory; /* from --dir */
};

/* Gives the exit status. */
int replay_recordings(const struct replay_options *options);

/*
 * Hands on the reports of recordings that have been found already. Who deleted a file is sought in
 * the directory.
 */
void replay_found(struct found *found, const char *directory, report_consumer *consume,
		  void *context);
