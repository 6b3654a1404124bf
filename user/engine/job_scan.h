/* SPDX-License-Identifier: GPL-2.0-only */
/* Brings the table of jobs up to date with what the cgroup filesystems and /proc show. */
#pragma once

#include "engine/job_table.h"

/* Adds what exists and was not reported. Then drain the ring, and sweep out what has gone. */
void job_table_scan(struct job_table *table, const struct hierarchies *hierarchies);
void job_table_sweep(struct job_table *table);

/* For the jobs that have only a SLUID so far, from their slurmstepds' titles. */
void job_table_learn_ids(struct job_table *table);
