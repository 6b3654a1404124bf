// SPDX-License-Identifier: GPL-2.0-only
/* Opens that fail under a tmpfs, and calls that find no room or no descriptor for any file. */
#include "jobs.h"
#include "paths.h"
#include "syscalls.h"

/* For each view that user space has been sent, the path_start_bit()s that may lead to a tmpfs. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_MOUNT_VIEWS);
	__type(key, __u64);
	__type(value, __u64);
} mount_views SEC(".maps");

/* devtmpfs has tmpfs's magic. */
static __always_inline bool is_tmpfs(struct super_block *filesystem)
{
	unsigned long magic = BPF_CORE_READ(filesystem, s_magic);
	char type[4] = {};

	if (magic != TMPFS_MAGIC)
		return magic == HUGETLBFS_MAGIC;
	bpf_probe_read_kernel(type, sizeof(type), BPF_CORE_READ(filesystem, s_type, name));
	return !STARTS_WITH(type, "dev");
}

#define MOUNT_OF(pointer, member)                                                                  \
	((struct mount *)((void *)(pointer)-bpf_core_field_offset(struct mount, member)))

/* The mount after this one, parents first; 0 after the last beneath `top`. */
__noinline __u64 next_mount(__u64 address, __u64 top)
{
	struct mount *mount = (void *)address;
	struct list_head *next = BPF_CORE_READ(mount, mnt_mounts.next);

	for (int climbed = 0; climbed < 32 && next; climbed++) {
		if (next != &mount->mnt_mounts)
			return (__u64)MOUNT_OF(next, mnt_child);
		if ((__u64)mount == top)
			break;
		next = BPF_CORE_READ(mount, mnt_child.next);
		mount = BPF_CORE_READ(mount, mnt_parent);
	}
	return 0;
}

__noinline int send_mount(__u64 address, __u64 view, __u64 ordinal)
{
	struct draft *draft = draft_of(DRAFT_SYSCALL);
	struct mount *mount = (void *)address;

	if (!draft)
		return false;
	draft_begin(DRAFT_SYSCALL, 0, false);
	draft->record.view = (struct mount_view){view, ordinal};
	if (is_tmpfs(BPF_CORE_READ(mount, mnt.mnt_sb)))
		draft->record.flags = PATH_OF_TMPFS;
	draft_add_path(DRAFT_SYSCALL, (__u64)&mount->mnt,
		       (__u64)BPF_CORE_READ(mount, mnt.mnt_root));
	return draft_send(DRAFT_SYSCALL, RECORD_MOUNT, ROUTINE, own_membership() & ~WATCHED);
}

/* From here and not from /proc, where a short-lived container is gone before it can be read. */
__noinline int send_view(__u64 view)
{
	struct task_struct *task = current_task();
	__u64 top = (__u64)MOUNT_OF(BPF_CORE_READ(task, fs, root.mnt), mnt);
	__u64 mount = top, any_path = ~0ULL;

	for (__u64 ordinal = 0; ordinal < MAX_MOUNTS && mount; ordinal++) {
		if (!send_mount(mount, view, ordinal))
			return false;
		mount = next_mount(mount, top);
	}
	if (mount)
		count_loss_of(own_membership(), LOSS_MOUNT_TABLE);
	bpf_map_update_elem(&mount_views, &view, &any_path, BPF_NOEXIST);
	return true;
}

static __always_inline bool directory_is_in_tmpfs(int directory_fd)
{
	struct task_struct *task = current_task();
	struct file *directory;

	if (directory_fd == AT_FDCWD)
		return is_tmpfs(BPF_CORE_READ(task, fs, pwd.mnt, mnt_sb));
	directory = file_of_descriptor(directory_fd);
	return is_tmpfs(BPF_CORE_READ(directory, f_inode, i_sb));
}

static __always_inline __u64 own_view(void)
{
	struct task_struct *task = current_task();
	struct mnt_namespace *mounts = BPF_CORE_READ(task, nsproxy, mnt_ns);

	return object_id((__u64)mounts ^ (__u64)BPF_CORE_READ(task, fs, root.dentry) << 16,
			 BPF_CORE_READ(mounts, event));
}

/* Sends the path that the draft has. */
__noinline int send_path_failure(__u32 call, __u64 view, int result, __u32 priority)
{
	struct draft *draft = draft_of(DRAFT_SYSCALL);

	if (!draft)
		return 0;
	draft->record.failure = (struct path_failure){.view = view, .call = call};
	draft->record.error = -result;
	draft->record.open_files = OWN_LIMIT(RLIMIT_NOFILE);
	return draft_send(DRAFT_SYSCALL, RECORD_PATH_FAILED, priority, own_membership());
}

/* Only the path is left, and most failed opens are searches of a path list: sift them cheaply. */
__noinline int after_failure_on_path(__u32 call, int directory_fd, __u64 path, int result)
{
	bool is_shortage = is_out_of_space(result) || result == -EMFILE;
	char start[4] = {};
	__u64 view, *bits;

	if (!(own_membership() & WATCHED) || was_interrupted(result) ||
	    bpf_probe_read_user_str(start, sizeof(start), (void *)path) < 2)
		return 0;
	if (is_shortage ? repeats_failure(call, result)
			: start[0] != '/' && !directory_is_in_tmpfs(directory_fd))
		return 0;
	view = own_view();
	bits = bpf_map_lookup_elem(&mount_views, &view);
	if (bits ? !is_shortage && start[0] == '/' && !(*bits & path_start_bit(start))
		 : !send_view(view))
		return 0;
	draft_begin(DRAFT_SYSCALL, path, true);
	draft_add_directory(DRAFT_SYSCALL, directory_fd);
	return send_path_failure(call, view, result, is_shortage ? IMPORTANT : ROUTINE);
}

__noinline int after_no_space(__u32 call, __u64 file_address, int result)
{
	__u64 view = own_view();

	if (!(own_membership() & WATCHED) || repeats_failure(call, result))
		return 0;
	if (!bpf_map_lookup_elem(&mount_views, &view))
		send_view(view);
	if (file_address)
		draft_begin_with_file(DRAFT_SYSCALL, file_address);
	else
		draft_begin(DRAFT_SYSCALL, 0, false);
	return send_path_failure(call, view, result, IMPORTANT);
}
