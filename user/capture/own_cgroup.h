/* SPDX-License-Identifier: GPL-2.0-only */
/* The cgroup that `shmwatch run` makes for its command. */
#pragma once

#include "slurm/hierarchies.h"

#include <sys/types.h>

struct own_cgroup {
	char *path; /* NULL until it is made */
	enum hierarchy hierarchy;
	__u64 key;
	pid_t janitor; /* removes it if shmwatch is killed */
};

/* A limit of 0 is none. False, with a message, on failure. Either way, remove it. */
bool own_cgroup_make(struct own_cgroup *cgroup, const struct hierarchies *hierarchies, __u64 limit);

/* Moves the calling process in. On failure errno says why. */
bool own_cgroup_enter(const struct own_cgroup *cgroup);

/* Sends SIGKILL to all in it and beneath it, and gives how many they were. */
size_t own_cgroup_kill(const struct own_cgroup *cgroup);

void own_cgroup_remove(struct own_cgroup *cgroup);
