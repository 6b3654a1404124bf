/* SPDX-License-Identifier: GPL-2.0-only */
/* All the shared memory on a node at one moment, as `shmwatch ls` lists it. No I/O. */
#pragma once

#include "base/tables.h"
#include "record/record.h"

struct holder {
	__u32 pid;
	__u32 job; /* or NO_JOB */
	__u32 step;
	char comm[COMM_SIZE + 1];
};

struct item_key {
	__u64 inode;
	__u32 device; /* 0 for System V memory, whose inode is its id */
	__u32 ipc_namespace;
};

struct item {
	struct item_key key;
	const char *kind; /* NULL until it is described */
	char *name;
	bool named;
	bool held_elsewhere; /* by a process that we cannot see */
	bool was_made;	     /* by the job that left it, and not only used */
	__u32 owner;
	__u32 private_to; /* the job that alone sees its filesystem, or NO_JOB */
	__u32 left_by;	  /* the job that the daemon saw make it, or NO_JOB */
	__u64 bytes;
	__u64 resident;
	struct holder *holders;
	size_t holder_count;
	UT_hash_handle hh;
};

struct inventory {
	struct item *items;
	__u64 shmem; /* the kernel's own total, from /proc/meminfo */
};

void inventory_free(struct inventory *inventory);

struct item_key item_key_of(const struct segment_identity *identity);

/* NULL if it is not there. */
struct item *inventory_find(const struct inventory *inventory, struct item_key key);

/* Finds it, or adds it. */
struct item *inventory_item(struct inventory *inventory, struct item_key key);

void inventory_remove(struct inventory *inventory, struct item *item);

/* All of a process's holds must be added before the next process's. */
void item_add_holder(struct item *item, const struct holder *holder);

bool item_is_leftover(const struct item *item);

/* The kernel counts huge pages apart from Shmem. */
bool item_is_huge(const struct item *item);

/* Adds the name with "*" for each part that looks like a number or a random string. */
void text_add_name_pattern(struct text *text, const char *name);
