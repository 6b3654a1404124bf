/* SPDX-License-Identifier: GPL-2.0-only */
/* The file that Slurm opened for a job's script. */
#pragma once

#include "replay/lookup.h"

#include <limits.h>

struct job_output {
	char path[PATH_MAX]; /* empty if it is not known */
	__u64 inode;
	__u32 owner;
};

/* From the recording of the job's batch node. */
void read_job_output(const struct found_file *recording, struct job_output *output);

/*
 * With the caller's own rights. It says why if the path now leads to another file, and adds nothing
 * if the file has the note's first line near its end.
 */
void append_to_output(const struct job_output *output, const char *note);
