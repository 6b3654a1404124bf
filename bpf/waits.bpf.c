// SPDX-License-Identifier: GPL-2.0-only
/* The child, pipe, socket or file that a blocked thread waits for. */
#include "activity.h"
#include "sockets.h"

__noinline int await_end(__u32 owner, __u64 id, __u64 ends)
{
	struct wait *wait = wait_of(owner);
	__u8 present = 1;

	if (!wait)
		return 0;
	wait->end = id | ends;
	return bpf_map_update_elem(&awaited, &id, &present, BPF_ANY) == 0;
}

__noinline int describe_mount(__u32 owner, __u64 vfsmount_address)
{
	struct vfsmount *vfsmount = (void *)vfsmount_address;
	struct mount *mount = (void *)vfsmount - bpf_core_field_offset(struct mount, mnt);
	struct wait *wait = wait_of(owner);

	if (!wait || !vfsmount)
		return 0;
	bpf_probe_read_kernel_str(wait->filesystem, sizeof(wait->filesystem),
				  BPF_CORE_READ(vfsmount, mnt_sb, s_type, name));
	bpf_probe_read_kernel_str(wait->source, sizeof(wait->source),
				  BPF_CORE_READ(mount, mnt_devname));
	draft_begin(owner, 0, false);
	draft_add_path(owner, vfsmount_address, (__u64)BPF_CORE_READ(vfsmount, mnt_root));
	draft_copy_path(owner, &wait->mount);
	return 0;
}

/* From the entry itself, and not from its parent, since it may be a mount's root. */
static __always_inline void describe_path(__u32 owner, struct wait *wait, struct path *path)
{
	__u64 vfsmount = (__u64)READ_OBJECT(path, mnt);

	draft_begin(owner, 0, false);
	draft_add_path(owner, vfsmount, (__u64)READ_OBJECT(path, dentry));
	draft_copy_path(owner, &wait->path);
	if (wait->kind == WAIT_FILESYSTEM || wait->kind == WAIT_LOCK)
		describe_mount(owner, vfsmount);
}

static __always_inline void describe_socket(__u32 owner, struct wait *wait, struct file *file)
{
	struct sock *sk = sock_of(file);
	__u16 family = BPF_CORE_READ(sk, __sk_common.skc_family);
	struct unix_sock *peer = (void *)sk;
	struct unix_address *address;

	if (family == AF_INET || family == AF_INET6) {
		read_own_address(&wait->local, sk);
		if (BPF_CORE_READ(sk, __sk_common.skc_dport))
			read_remote(&wait->remote, sk);
	}
	if (family != AF_UNIX || !bpf_core_field_exists(peer->peer))
		return;
	peer = (void *)BPF_CORE_READ(peer, peer);
	if (!peer)
		return;
	await_end(owner, end_id(peer, 0), BOTH_ENDS);
	address = BPF_CORE_READ(peer, addr);
	draft_begin(owner, address ? (__u64)address->name[0].sun_path : 0, false);
	draft_copy_path(owner, &wait->path);
}

static __always_inline void describe_file(__u32 owner, struct wait *wait, struct file *file)
{
	struct inode *inode = BPF_CORE_READ(file, f_inode);

	if (file_type(file) == S_IFSOCK) {
		describe_socket(owner, wait, file);
		return;
	}
	if (file_type(file) == S_IFIFO)
		await_end(owner, pipe_id(inode),
			  wait->kind == WAIT_PIPE_WRITE ? END_READS : END_WRITES);
	if (is_gpu(file))
		wait->flags |= WAIT_ON_GPU;
	if (wait->kind != WAIT_EVENTS && BPF_CORE_READ(inode, i_sb, s_magic) != PIPEFS_MAGIC)
		describe_path(owner, wait, &file->f_path);
}

/* The path as the program gave it, and the mount that the look-up has come to. */
static __always_inline void describe_walk(__u32 owner, struct wait *wait, struct nameidata *walk)
{
	struct filename *name = READ_OBJECT(walk, name);

	draft_begin(owner, (__u64)BPF_CORE_READ(name, name), false);
	draft_add_directory(owner, BPF_CORE_READ(walk, dfd));
	draft_copy_path(owner, &wait->path);
	if (wait->kind == WAIT_FILESYSTEM)
		describe_mount(owner, (__u64)READ_OBJECT(walk, path.mnt));
}

/* As the thread's own PID namespace numbers it; 0 for any child. */
__noinline int awaited_child(__u64 thread_address)
{
	struct task_struct *thread = (void *)thread_address;
	int call = call_of(thread), first = (int)ARGUMENT_OF(thread, 1);

	if (call == NR_waitid && first == P_PID)
		return (int)ARGUMENT_OF(thread, 2);
	return call == NR_wait4 && first > 0 ? first : 0;
}

/* Gives the file, and sets the kind by it. Inlined, since calls may nest only 8 deep. */
static __always_inline __u64 polled_file(struct wait *wait, __u64 thread)
{
	struct poll_table_entry *entry = (void *)find_polled_entry(thread);
	__u64 file;

	if (!entry)
		return 0;
	file = (__u64)READ_OBJECT(entry, filp);
	wait->kind = wait_kind_on(file, !(BPF_CORE_READ(entry, key) & POLLIN));
	wait->flags |= WAIT_IN_POLL;
	return file;
}

__noinline int describe_wait(__u32 owner, __u64 thread_address)
{
	struct task_struct *thread = (void *)thread_address;
	struct nameidata *walk = BPF_CORE_READ(thread, nameidata);
	struct wait *wait = wait_of(owner);
	struct path *path;
	__u64 file;

	if (!wait || wait->kind == WAIT_STOPPED || wait->kind == WAIT_FROZEN)
		return 0;
	wait->wakeups = BPF_CORE_READ(thread, nvcsw);
	wait->flags = state_of(thread) & TASK_UNINTERRUPTIBLE ? WAIT_UNINTERRUPTIBLE : 0;
	wait->pid = awaited_child(thread_address);
	if (walk) {
		describe_walk(owner, wait, walk);
		return 0;
	}
	file = wait->kind == WAIT_EVENTS ? polled_file(wait, thread_address)
					 : file_of_call(thread_address);
	if (file) {
		describe_file(owner, wait, (void *)file);
		return wait->kind == WAIT_LOCK && describe_lock(owner, thread_address, file);
	}
	path = wait->kind == WAIT_FILESYSTEM ? (void *)find_remote_path(thread_address) : NULL;
	if (path) {
		wait->flags |= WAIT_PATH_IS_GUESS;
		describe_path(owner, wait, path);
	}
	return 0;
}
