// SPDX-License-Identifier: GPL-2.0-only
/* A segment's beginning, size and end. */
#include "segments.h"

#include "jobs.h"
#include "paths.h"
#include "syscalls.h"

static __always_inline bool announce(struct file *file, struct followed *followed, __u64 id,
				     __u64 membership, bool created)
{
	struct inode *inode = (void *)followed->inode;
	struct dentry *dentry = BPF_CORE_READ(file, f_path.dentry);
	struct draft *draft = draft_of(DRAFT_SYSCALL);
	struct segment_state *state;

	if (!draft)
		return false;
	state = &draft->record.segment;
	draft_begin(DRAFT_SYSCALL, (__u64)BPF_CORE_READ(dentry, d_name.name), false);
	read_segment(state, inode, id);
	if (!(state->flags & SEGMENT_INTERNAL)) {
		if (state->links) {
			followed->name_hash = draft_hash_name(DRAFT_SYSCALL);
			list_name(followed->name_hash, id, (__u64)dentry);
		}
		draft_add_path(DRAFT_SYSCALL, (__u64)BPF_CORE_READ(file, f_path.mnt),
			       (__u64)BPF_CORE_READ(dentry, d_parent));
	} else if (STARTS_WITH(draft->record.text, "SYSV")) {
		/* The inode has no link; its number is the shmid. */
		followed->name_hash = sysv_name_hash(BPF_CORE_READ(inode, i_ino));
		list_name(followed->name_hash, id, 0);
	}
	if (created)
		state->flags |= SEGMENT_CREATED;
	return draft_send(DRAFT_SYSCALL, RECORD_SEGMENT, ROUTINE, membership);
}

__noinline __u64 follow_segment(__u64 file_address, __u64 membership, int created)
{
	struct file *file = (void *)file_address;
	struct inode *inode = BPF_CORE_READ(file, f_inode);
	__u64 id = segment_id(inode);
	struct followed *followed = bpf_map_lookup_elem(&segments, &id);

	if (!followed) {
		struct followed first = {
			.inode = (__u64)inode,
			.links = BPF_CORE_READ(inode, i_nlink),
		};

		table_add(&segments, &id, &first, LOSS_SEGMENT_TABLE);
		followed = bpf_map_lookup_elem(&segments, &id);
		if (!followed)
			return 0;
	} else if (followed->announced && !created) {
		followed->bytes = BPF_CORE_READ(inode, i_size);
		return id;
	}
	followed->bytes = BPF_CORE_READ(inode, i_size);
	if (!announce(file, followed, id, membership, created))
		return 0;
	followed->announced = true;
	return id;
}

/* The membership of the caller, if it is watched and the file is a segment; else 0. */
static __always_inline __u64 watched_user_of(struct file *file)
{
	__u64 membership;

	if (!is_segment(BPF_CORE_READ(file, f_inode)))
		return 0;
	membership = own_membership();
	return membership & WATCHED ? membership : 0;
}

__noinline int after_open(int fd, int always_creates)
{
	struct file *file = file_of_descriptor(fd);
	__u64 membership;

	if (!always_creates && !(BPF_CORE_READ(file, f_mode) & FMODE_CREATED))
		return 0;
	membership = watched_user_of(file);
	if (membership)
		follow_segment((__u64)file, membership, true);
	return 0;
}

/* A new segment is put first in its creator's list. shmget also returns old ones. */
__noinline int after_shmget(int shmid)
{
	struct task_struct *task = current_task();
	struct list_head *first = BPF_CORE_READ(task, sysvshm.shm_clist.next);
	struct shmid_kernel *newest =
		(void *)first - bpf_core_field_offset(struct shmid_kernel, shm_clist);
	__u64 membership;
	struct file *file;
	__u64 id;

	if (first == &task->sysvshm.shm_clist || BPF_CORE_READ(newest, shm_perm.id) != shmid)
		return 0;
	file = BPF_CORE_READ(newest, shm_file);
	membership = watched_user_of(file);
	id = segment_id(BPF_CORE_READ(file, f_inode));
	if (membership && !bpf_map_lookup_elem(&segments, &id))
		follow_segment((__u64)file, membership, true);
	return 0;
}

__noinline int after_resize(int fd)
{
	struct file *file = file_of_descriptor(fd);
	__u64 membership = watched_user_of(file);
	struct record_segment *record;
	__u64 id;

	if (!membership)
		return 0;
	id = follow_segment((__u64)file, membership, false);
	if (!id || !RESERVE(record, RECORD_RESIZE, ROUTINE, current_task(), membership))
		return 0;
	read_segment(&record->segment, BPF_CORE_READ(file, f_inode), id);
	submit(record);
	return 0;
}

/* A write is no event, but it makes the file the job's, and may change its size. */
__noinline int after_write(int fd)
{
	struct file *file = file_of_descriptor(fd);
	__u64 membership = watched_user_of(file);

	if (membership)
		follow_segment((__u64)file, membership, false);
	return 0;
}

/* Runs in whichever task dropped the last reference, inside the job or not. */
__noinline int after_page_of_dying_segment(__u64 address)
{
	struct inode *inode = (void *)address;
	__u64 id = segment_id(inode);
	struct followed *followed = bpf_map_lookup_elem(&segments, &id);
	struct record_segment *record;
	__u64 membership;

	if (!followed)
		return 0;
	membership = own_membership();
	/* The first page has not been subtracted yet, so this is all that was resident. */
	if (RESERVE(record, RECORD_FREE, IMPORTANT, current_task(), membership)) {
		read_segment(&record->segment, inode, id);
		record->segment.bytes = followed->bytes;
		submit(record);
	}
	/* An unlink in progress will look for the name. An unmount, which leaves links, will not.
	 */
	if (BPF_CORE_READ(inode, i_nlink))
		unlist_name(followed->name_hash, id);
	bpf_map_delete_elem(&segments, &id);
	return 0;
}

/* Every page that leaves the page cache comes here. A folio has its mapping where a page does. */
TRACEPOINT(mm_filemap_delete_from_page_cache)
{
	struct inode *inode = ((struct page *)context[0])->mapping->host;
	unsigned long magic;
	struct page *page;

	if (inode->i_count.counter)
		return 0;
	magic = inode->i_sb->s_magic;
	if (magic != TMPFS_MAGIC && magic != HUGETLBFS_MAGIC)
		return 0;
	page = (void *)untyped_argument(context, 0);
	after_page_of_dying_segment((__u64)BPF_CORE_READ(page, mapping, host));
	return 0;
}

__noinline int bury_if_dead(__u64 id, int by_caller)
{
	struct followed *followed = bpf_map_lookup_elem(&segments, &id);
	__u64 membership = by_caller ? own_membership() : 0;
	struct record_segment *record;

	if (followed) {
		struct inode *inode = (void *)followed->inode;

		/* With pages left, the hook above is about to tell, and knows more. */
		if (is_alive(inode, id) ||
		    (segment_id(inode) == id && BPF_CORE_READ(inode, i_data.nrpages)))
			return false;
	}
	if (!RESERVE(record, RECORD_FREE, IMPORTANT, current_task(), membership))
		return true;
	if (!by_caller)
		record->header.pid = 0;
	record->segment.id = id;
	record->segment.flags = SEGMENT_GONE;
	submit(record);
	bpf_map_delete_elem(&segments, &id);
	return true;
}

/*
 * Never attached: shmwatch runs it to ask about one segment. No tracepoint marks the end of a
 * segment that has no page, nor its growth by page faults.
 */
SEC("raw_tp")
int inspect_segment(struct bpf_raw_tracepoint_args *context)
{
	__u64 id = context->args[0];
	struct followed *followed = bpf_map_lookup_elem(&segments, &id);
	struct record_segment *record;
	struct inode *inode;

	/* The answer can be asked for again, so a full ring is no loss. */
	if (!ring_admits(ROUTINE) || bury_if_dead(id, false) || !followed)
		return 0;
	inode = (void *)followed->inode;
	if (!RESERVE(record, RECORD_SAMPLE, IMPORTANT, current_task(), 0))
		return 0;
	read_segment(&record->segment, inode, id);
	if (is_alive(inode, id))
		submit(record);
	else
		bpf_ringbuf_discard(record, 0);
	return 0;
}
