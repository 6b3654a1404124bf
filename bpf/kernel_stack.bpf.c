// SPDX-License-Identifier: GPL-2.0-only
/*
 * The arguments of poll and stat lie in the waiting thread's memory, which cannot be read from
 * another process. But the kernel keeps what it made of them on that thread's kernel stack.
 */
#include "activity.h"

/* Below the saved registers. The first frame lies at a random distance of up to 1 KiB. */
#define WORDS_IN_A_GROUP 16
#define GROUPS_TO_POLL 32
#define GROUPS_TO_PATH 16
#define INLINE_POLL_ENTRIES 9

enum sought { POLL_QUEUES, REMOTE_PATH };

/* An earlier poll may have left its table too, but its entries are on no wait queue any more. */
static __always_inline __u64 poll_queues_at(struct task_struct *thread, __u64 place)
{
	struct poll_wqueues *queues =
		(void *)place - bpf_core_field_offset(struct poll_wqueues, polling_task);
	struct wait_queue_entry *first = &queues->inline_entries[0].wait;
	struct list_head *next;

	if (read_word((void *)place) != (__u64)thread || BPF_CORE_READ(queues, inline_index) <= 0 ||
	    BPF_CORE_READ(first, private) != queues)
		return 0;
	/* It may be in a driver's data or on another stack, and those lie above RAM. */
	next = BPF_CORE_READ(first, entry.next);
	if ((__u64)next < (__u64)thread - DIRECT_MAP_REACH)
		return 0;
	return BPF_CORE_READ(next, prev) == &first->entry ? (__u64)queues : 0;
}

/* An earlier call may have left a path too. Only a server can fail to answer for long. */
static __always_inline __u64 remote_path_at(struct task_struct *thread, __u64 place)
{
	struct path *path = (void *)place;
	struct dentry *dentry = READ_OBJECT(path, dentry), *root;
	struct vfsmount *vfsmount = READ_OBJECT(path, mnt);
	struct super_block *filesystem;
	struct inode *inode;
	__u64 magic;

	if (!dentry || !vfsmount)
		return 0;
	filesystem = READ_OBJECT(vfsmount, mnt_sb);
	if (!filesystem || BPF_CORE_READ(dentry, d_sb) != filesystem)
		return 0;
	root = READ_OBJECT(filesystem, s_root);
	inode = READ_OBJECT(dentry, d_inode);
	if (BPF_CORE_READ(root, d_sb) != filesystem || BPF_CORE_READ(inode, i_sb) != filesystem)
		return 0;
	magic = BPF_CORE_READ(filesystem, s_magic);
	return BPF_CORE_READ(filesystem, s_bdev) || magic == TMPFS_MAGIC ||
			       magic == PROC_SUPER_MAGIC || magic == OVERLAYFS_SUPER_MAGIC ||
			       dentry == BPF_CORE_READ(thread, fs, root.dentry)
		       ? 0
		       : place;
}

__noinline __u64 look_at_word(__u64 thread, __u64 place, __u32 sought)
{
	return sought == POLL_QUEUES ? poll_queues_at((void *)thread, place)
				     : remote_path_at((void *)thread, place);
}

__noinline __u64 look_at_group(__u64 thread, __u64 top, __u32 sought)
{
	for (__u64 i = 1; i <= WORDS_IN_A_GROUP; i++) {
		__u64 found = look_at_word(thread, top - i * sizeof(__u64), sought);

		if (found)
			return found;
	}
	return 0;
}

static __always_inline __u64 search_kernel_stack(__u64 thread, enum sought sought, __u64 groups)
{
	__u64 top = (__u64)registers_of((void *)thread);

	for (__u64 i = 0; i < groups; i++) {
		__u64 found =
			look_at_group(thread, top - i * WORDS_IN_A_GROUP * sizeof(__u64), sought);

		if (found)
			return found;
	}
	return 0;
}

__noinline __u64 find_remote_path(__u64 thread_address)
{
	return search_kernel_stack(thread_address, REMOTE_PATH, GROUPS_TO_PATH);
}

/* Beside what it really waits for, a program polls pipes and sockets that only wake it up. */
__noinline int rank_of_polled(__u64 entry_address)
{
	struct poll_table_entry *entry = (void *)entry_address;
	struct file *file = READ_OBJECT(entry, filp);

	switch (wait_kind_on((__u64)file, !(BPF_CORE_READ(entry, key) & POLLIN))) {
	case WAIT_CONNECT:
	case WAIT_SEND:
	case WAIT_PIPE_WRITE:
		return 6;
	case WAIT_RECEIVE:
		return tcp_socket_of(file) ? 5 : 2;
	case WAIT_TERMINAL:
	case WAIT_DEVICE:
	case WAIT_ACCEPT:
		return 4;
	case WAIT_PIPE_READ:
		return 3;
	default:
		return 0;
	}
}

__noinline __u64 more_telling_entry(__u64 best, __u64 other)
{
	return rank_of_polled(other) > rank_of_polled(best) ? other : best;
}

__noinline __u64 find_polled_entry(__u64 thread_address)
{
	struct poll_wqueues *queues =
		(void *)search_kernel_stack(thread_address, POLL_QUEUES, GROUPS_TO_POLL);
	__u64 count = BPF_CORE_READ(queues, inline_index), best = 0;

	for (__u64 i = 0; i < INLINE_POLL_ENTRIES && i < count; i++)
		best = more_telling_entry(best,
					  (__u64)&queues->inline_entries[0] +
						  i * bpf_core_type_size(struct poll_table_entry));
	return best;
}
