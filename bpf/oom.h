/* SPDX-License-Identifier: GPL-2.0-only */
#pragma once

#include "common.h"

/* Call when the kernel itself sends SIGKILL, as the OOM killer does. */
int note_kill_by_kernel(__u64 victim_address);

/* The struct mem_cgroup of the task's whole job, or 0. */
__u64 memcg_of_job(__u64 task_address);

/* What a memory cgroup has in swap; or, with `at_peak`, the most that it has had. */
__u64 swap_of(__u64 memcg_address, int at_peak);
