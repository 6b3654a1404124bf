// SPDX-License-Identifier: GPL-2.0-only
/* The part of `shmwatch check` that only looks: at the kernel, the cgroups and Slurm. */
#pragma once

#include "slurm/hierarchies.h"

enum mark { MARK_OK, MARK_NOTE, MARK_FAILED };

/* Prints one line of the result. False if the mark is MARK_FAILED. */
bool tell(enum mark mark, const char *subject, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

void survey_kernel(void);
void survey_cgroups(const struct hierarchies *hierarchies);

/* survey_slurm.c. False if Slurm is there, and keeps its jobs where shmwatch cannot find them. */
bool survey_slurm(const struct hierarchies *hierarchies);
