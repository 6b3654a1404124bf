/* SPDX-License-Identifier: GPL-2.0-only */
/* The job filter. */
#pragma once

#include "common.h"

/* Every job's cgroups, watched or not, so that an outsider's job can be named too. */
DEFINE_TABLE(cgroups, __u64, struct job_cgroup, MAX_CGROUPS);

/* The key of the task's job cgroup, with WATCHED if its doings count; 0 outside any job. */
__u64 membership_of(__u64 task_address);

/* Call as a process exits in a job's cgroup without being watched. */
int after_unwatched_exit(__u64 key);

static __always_inline __u64 own_membership(void)
{
	return membership_of(bpf_get_current_task());
}
