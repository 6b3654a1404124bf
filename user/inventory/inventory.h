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

#define NO_OWNER 0xffffffffU

/* More of the job that left a segment. */
struct origin_job {
	bool was_made;	 /* by it, and not only used */
	__u32 array_job; /* 0 unless it is a task */
	__u32 array_task;
	__u64 left_at; /* when the last job that used it ended, in seconds since 1970 */
};

struct item {
	struct item_key key;
	const char *kind; /* NULL until it is described */
	char *name;
	bool named;
	bool held_elsewhere;	/* by a process that we cannot see */
	bool is_open_to_others; /* than its owner, by its mode */
	bool is_visited;	/* for whoever goes through them */
	__u32 owner;
	__u32 private_to; /* the job that alone sees its filesystem, or NO_JOB */
	__u32 left_by;	  /* the job that the daemon saw make it, or NO_JOB */
	__u32 used_by;	  /* a running job that has made or used it, or NO_JOB */
	struct origin_job origin;
	__u64 touched; /* when it was last changed or read, in seconds since 1970 */
	__u64 bytes;
	__u64 resident;
	struct holder *holders;
	size_t holder_count;
	UT_hash_handle hh;
};

struct running_job {
	__u32 id;
	__u32 owner;
	bool is_seen_whole;		/* so the daemon knows every segment that it has used */
	struct seen_set memory_cgroups; /* their inode numbers */
};

struct inventory {
	struct item *items;
	struct running_job *jobs;
	size_t job_count;
	bool knows_jobs; /* a daemon, or its ledger, has told who left what */
	__u64 shmem;	 /* the kernel's own total, from /proc/meminfo */
};

void inventory_free(struct inventory *inventory);

struct item_key item_key_of(const struct segment_identity *identity);

/* NULL if it is not there. */
struct item *inventory_find(const struct inventory *inventory, struct item_key key);

/* Finds it, or adds it. */
struct item *inventory_item(struct inventory *inventory, struct item_key key);

void inventory_remove(struct inventory *inventory, struct item *item);

/* NULL if it is not there. */
struct running_job *inventory_find_job(const struct inventory *inventory, __u32 id);

/* Finds it, or adds it. Valid until the next is added. */
struct running_job *inventory_job(struct inventory *inventory, __u32 id);

/* Takes what another entry for the same segment knows of its jobs. */
void item_take_jobs(struct item *item, const struct item *other);

/* All of a process's holds must be added before the next process's. */
void item_add_holder(struct item *item, const struct holder *holder);

/* No process holds it, and it is no running job's. */
bool item_is_leftover(const struct item *item);

/* The kernel counts huge pages apart from Shmem. */
bool item_is_huge(const struct item *item);

/* Adds the name with "*" for each part that looks like a number or a random string. */
void text_add_name_pattern(struct text *text, const char *name);
