/* SPDX-License-Identifier: GPL-2.0-only */
/* `shmwatch jobs --by`: jobs counted by cause, user, program or node. */
#pragma once

#include "output/job_list.h"

struct job_group {
	char *key;
	__u64 jobs;
	__u64 failed;
	__u64 failed_users;
	/* Of the failed ones, in billionths of an hour: the CPUs that they had, and what they used.
	 */
	__u64 cpu_hours;
	__u64 cpu_hours_used;
};

/* Valid until the next call. */
struct columns job_group_columns(enum job_key by, bool is_for_scripts);

/* Gives an array, with the worst first. */
struct job_group *group_jobs(const struct job_row *rows, size_t count, enum job_key by,
			     size_t *group_count);
void job_groups_free(struct job_group *groups, size_t count);
