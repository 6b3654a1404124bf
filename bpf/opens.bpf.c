// SPDX-License-Identifier: GPL-2.0-only
/*
 * For the daemon: which segments a job opens without making, writing or mapping them. They are not
 * followed, but `shmwatch clean` must spare them while the job runs.
 */
#include "jobs.h"
#include "segments.h"
#include "syscalls.h"

#define RECENT_OPENS 16384

/* Every rank may open the same thousands of files. A lost entry only repeats a record. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, RECENT_OPENS);
	__type(key, __u32);
	__type(value, __u64);
} recent_opens SEC(".maps");

/* A node without a disk has its programs and libraries in a tmpfs. */
static __always_inline bool is_system_file(struct inode *inode, struct task_struct *task)
{
	return !BPF_CORE_READ(inode, i_uid.val) &&
	       BPF_CORE_READ(inode, i_sb) == BPF_CORE_READ(task, fs, root.dentry, d_sb);
}

__noinline int after_plain_open(int fd)
{
	struct inode *inode = segment_behind(file_of_descriptor(fd));
	__u64 membership = inode ? own_membership() : 0, id, pair, *recent;
	struct task_struct *task = current_task();
	struct record_open *record;
	__u32 slot;

	if (!(membership & WATCHED) || is_system_file(inode, task))
		return 0;
	id = segment_id(inode);
	pair = object_id(id, job_of(membership));
	slot = (pair >> 32) & (RECENT_OPENS - 1);
	recent = bpf_map_lookup_elem(&recent_opens, &slot);
	if (!recent || *recent == pair || !RESERVE(record, RECORD_OPEN, ROUTINE, task, membership))
		return 0;
	*recent = pair;
	record->id = id;
	record->identity.inode = BPF_CORE_READ(inode, i_ino);
	record->identity.device = BPF_CORE_READ(inode, i_sb, s_dev);
	submit(record);
	return 0;
}
