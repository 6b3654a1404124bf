/* SPDX-License-Identifier: GPL-2.0-only */
/* The cgroup hierarchies that are mounted here, v1 and v2. */
#pragma once

#include "record/record.h"

struct mounted_hierarchy {
	char *mount; /* NULL if it is not mounted */
	char *own;   /* this process's cgroup; NULL if that lies outside the mount */
	__u32 id;
	__u64 root_key;
};

/* Controllers that share a hierarchy appear once, under the first of them. */
struct hierarchies {
	struct mounted_hierarchy of[HIERARCHY_COUNT];
};

/* False, with a message, if there is none. */
bool hierarchies_find(struct hierarchies *hierarchies);
void hierarchies_free(struct hierarchies *hierarchies);

/* Appends the processes of one cgroup to an array. */
void cgroup_list_processes(const char *directory, __u32 **pids, size_t *count);
