/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the jobs' cgroups that exist now. */
#pragma once

#include "slurm/hierarchies.h"

struct found_cgroup {
	__u64 key;
	__u64 parent;
	const char *name;
	const char *path;
};

/*
 * Visits each job's directory and all beneath it. A directory is visited before it is read, so a
 * visitor that admits it to the kernel's filter misses no child made meanwhile.
 */
void scan_job_cgroups(const struct hierarchies *hierarchies,
		      void (*visit)(const struct found_cgroup *, void *), void *context);
