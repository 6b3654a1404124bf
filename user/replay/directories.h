/* SPDX-License-Identifier: GPL-2.0-only */
/* A directory that is given in place of recordings. */
#pragma once

#include "slurm/job_range.h"

/* Adds the paths of the recordings that lie in it directly, by name. Gives whether it has any. */
bool list_recordings(const char *directory, char ***paths, size_t *count);

/* Adds the ids of the jobs in a directory that the daemon has laid out. False if it has more. */
bool list_recorded_jobs(const char *directory, struct job_ranges *ids, size_t most);
