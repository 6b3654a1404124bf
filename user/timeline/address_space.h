/* SPDX-License-Identifier: GPL-2.0-only */
/* The tree of a process's mappings. */
#pragma once

#include "timeline/processes.h"

#define EVERYWHERE 0, ~0ULL

/* Shared by processes after vfork or CLONE_VM. */
struct address_space {
	void *mappings; /* a tsearch tree */
	size_t users;
	__u32 owner; /* the pid that the others borrow it from */
	__u64 memory_id;

	/* A fork copies the mappings some time before it is reported. Other threads go on
	 * meanwhile. */
	__u64 changed;
	__u64 forked;
	__u32 last_child;
};

struct mapping {
	__u64 start;
	__u64 end;
	__u64 origin;	  /* where the call put it, which is how shmdt names it after any split */
	__u64 attachment; /* the kernel's file for it; shmat makes one for each call */
	struct use *use;
	bool dont_fork;
	bool found;	  /* by a snapshot, perhaps ahead of the call that made it */
	bool unconfirmed; /* by the snapshot in progress */
};

struct address_space *space_of(struct process *process);

/* The lowest mapping that overlaps the range; and the same, split from any part of it outside. */
struct mapping *first_in(const struct process *process, __u64 start, __u64 end);
struct mapping *isolate_first(struct process *process, __u64 start, __u64 end);

/* Adds a hold on its segment. */
void insert_mapping(struct process *process, struct mapping mapping);

/* Leaves its hold on the segment to the caller. */
void remove_mapping(struct process *process, struct mapping *mapping);

/* Takes in the pieces after it, up to `end`, that madvise has split from it. */
void rejoin(struct process *process, struct mapping *mapping, __u64 end, bool for_fork);
