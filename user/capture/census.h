/* SPDX-License-Identifier: GPL-2.0-only */
/* Takes the inventory: what processes hold, what lies in each tmpfs, and System V memory. */
#pragma once

#include "capture/job_table.h"
#include "inventory/inventory.h"

#include <sys/types.h>

/* False, with a message, on failure. What could not be looked at is said, and is no failure. */
bool take_census(struct inventory *inventory, const struct hierarchies *hierarchies, bool verbose);

/* The parts. Each adds what one process's namespace shows, unless that has been seen already. */

struct seen_set {
	__u64 *values;
	size_t count;
};

/* Whether the value is new. */
bool seen_set_add(struct seen_set *set, __u64 value);

void census_of_files(struct inventory *inventory, const char *proc_directory, __u32 job,
		     struct seen_set *filesystems);
void census_of_sysv(struct inventory *inventory, const char *proc_directory, __u32 namespace);

/* The files of one of the node's own filesystems. */
void census_of_device(struct inventory *inventory, __u32 device);

/* 0 if the process has gone. */
__u64 namespace_of(const char *proc_directory, const char *type);
/* As the kernel writes a device number, which is not as stat does. */
__u32 kernel_device(dev_t device);
