/* SPDX-License-Identifier: GPL-2.0-only */
/* Builds records that carry a path. They are too big for the stack, and vary in size. */
#pragma once

#include "common.h"

/* One for each program, since one program may interrupt another on its CPU, but not itself. */
enum draft_owner {
	DRAFT_SYSCALL,
	DRAFT_EXEC,
	DRAFT_INSPECTION,
	DRAFT_OF_NAMES,
	DRAFT_SIGNAL,
	DRAFT_STOP,
	DRAFT_COUNT,
};

struct draft {
	struct record_path record;
	__u64 inspected; /* the task that DRAFT_INSPECTION or DRAFT_STOP is about */
	__u32 used;	 /* bytes of record.text */
};

DEFINE_PER_CPU(drafts, struct draft, DRAFT_COUNT);

static __always_inline struct draft *draft_of(__u32 owner)
{
	return bpf_map_lookup_elem(&drafts, &owner);
}

static __always_inline struct task_struct *draft_task(const struct draft *draft)
{
	return draft->inspected ? (void *)draft->inspected : current_task();
}

/* Sends a draft whose header has been filled in. */
static __always_inline bool draft_submit(struct draft *draft, enum priority priority)
{
	__u64 size = __builtin_offsetof(struct record_path, text) + (__u64)draft->used;

	barrier_var(size);
	return size <= sizeof(draft->record) && send_copy(&draft->record.header, size, priority);
}

/* Starts a draft afresh with a string as its argument; 0 gives an empty one. */
int draft_begin(__u32 owner, __u64 string, int in_user_memory);

/* Starts it afresh with the path of an open file. */
int draft_begin_with_file(__u32 owner, __u64 file_address);

/* Appends the way from this directory entry up to the root of the draft's task. */
int draft_add_path(__u32 owner, __u64 vfsmount, __u64 dentry_address);

/* Appends the directory that the argument is relative to, if it is relative. */
int draft_add_directory(__u32 owner, int directory_fd);

/* A hash of the last component of the argument. */
__u64 draft_hash_name(__u32 owner);

int draft_send(__u32 owner, __u32 type, __u32 priority, __u64 membership);

static __always_inline void draft_copy_path(__u32 owner, struct short_path *path)
{
	struct draft *draft = draft_of(owner);

	if (!draft)
		return;
	path->size = draft->used;
	path->flags = draft->record.flags;
	bpf_probe_read_kernel(path->text, sizeof(path->text), draft->record.text);
}
