// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a process holds now: for joining late, for a resync after a loss, for samples and for `ls`.
 *
 * Reading /proc instead would take locks that a process stuck on a dead filesystem can hold for
 * ever, and its answers would have no place among the events. Here each record takes its place in
 * the ring first and is checked afterwards, so whatever undoes it comes later in the ring.
 */
#include "activity.h"
#include "jobs.h"
#include "mappings.h"
#include "paths.h"
#include "processes.h"
#include "segments.h"
#include "sockets.h"

#define VMAS_AT_ONCE 32
#define DESCRIPTORS_AT_ONCE 256
#define THREADS_TO_TRY 16

__u64 inspection_cursor = 0;

static __always_inline int submit_if(void *record, bool still_true)
{
	if (still_true)
		submit(record);
	else
		bpf_ringbuf_discard(record, 0);
	return still_true;
}

/* The process that our own descriptor of /proc/PID is about. */
static __always_inline struct task_struct *process_of(int proc_fd)
{
	struct file *directory = file_of_descriptor(proc_fd);
	struct proc_inode *inode = (void *)BPF_CORE_READ(directory, f_inode) -
				   bpf_core_field_offset(struct proc_inode, vfs_inode);

	return task_of_pid(BPF_CORE_READ(inode, pid));
}

/* The leader may have exited before the others. 0 if all have, or it is a kernel thread. */
__noinline __u64 thread_with_memory(__u64 address)
{
	struct task_struct *leader = (void *)address;
	struct list_head *head = &BPF_CORE_READ(leader, signal)->thread_head;
	struct list_head *node = BPF_CORE_READ(head, next);

	for (int i = 0; i < THREADS_TO_TRY && node != head; i++) {
		struct task_struct *thread =
			(void *)node - bpf_core_field_offset(struct task_struct, thread_node);

		if (BPF_CORE_READ(thread, mm))
			return (__u64)thread;
		node = BPF_CORE_READ(node, next);
	}
	return 0;
}

__noinline int begin_inspection(__u64 address, __u64 membership, __u32 depth)
{
	struct task_struct *task = (void *)address;
	struct mm_struct *mm = BPF_CORE_READ(task, mm);
	struct record_process *record;

	/* From now on its munmaps are reported, so none can slip in unseen behind the walk. */
	if (depth == INSPECT_SNAPSHOT && !settings.inventory)
		add_sharer(BPF_CORE_READ(task, tgid));
	if (!RESERVE(record, RECORD_PROCESS, IMPORTANT, task, membership))
		return INSPECTION_RING_FULL;
	record->started = BPF_CORE_READ(task, group_leader, start_time);
	record->memory_id = object_id((__u64)mm, 0);
	read_rss(&record->rss, task);
	record->peak_rss = BPF_CORE_READ(mm, hiwater_rss) * settings.page_size;
	record->is_snapshot = depth == INSPECT_SNAPSHOT;
	record->may_share_memory =
		BPF_CORE_READ(mm, mm_users.counter) > BPF_CORE_READ(task, signal, live.counter);
	return submit_if(record, is_running(task)) ? INSPECTION_PHASE_DONE : INSPECTION_LEAVING;
}

/* False if it must be tried again. */
__noinline int report_vma(__u64 task_address, __u64 vma_address, __u64 membership)
{
	struct vm_area_struct *vma = (void *)vma_address;
	struct file *file = BPF_CORE_READ(vma, vm_file);
	__u64 start = BPF_CORE_READ(vma, vm_start), end = BPF_CORE_READ(vma, vm_end);
	__u64 flags = BPF_CORE_READ(vma, vm_flags);
	struct inode *inode = segment_behind(file);
	struct record_map *record;
	__u64 id;

	if (inode && (flags & VM_MAYSHARE || settings.inventory)) {
		id = follow_segment(DRAFT_INSPECTION, (__u64)file, (__u64)inode, membership,
				    SEGMENT_FOUND);
		if (!id && !ring_admits(IMPORTANT))
			return false;
		if (id) {
			if (!RESERVE(record, RECORD_MAP, IMPORTANT, (void *)task_address,
				     membership))
				return false;
			read_segment(&record->segment, inode, id);
			record->address = start;
			record->length = end - start;
			record->offset = BPF_CORE_READ(vma, vm_pgoff) * settings.page_size;
			record->attachment = object_id((__u64)file, 0);
			record->call = CALL_NONE;
			record->dont_fork = (flags & VM_DONTCOPY) != 0;
			if (!submit_if(record, find_vma_of(task_address, start) == vma_address &&
						       BPF_CORE_READ(vma, vm_start) == start &&
						       BPF_CORE_READ(vma, vm_end) == end &&
						       BPF_CORE_READ(vma, vm_file) == file &&
						       is_running((void *)task_address)))
				return false;
		}
	}
	/* A walk that met a change in the tree may have passed one by. */
	if (find_vma_of(task_address, inspection_cursor) != vma_address ||
	    BPF_CORE_READ(vma, vm_end) != end || BPF_CORE_READ(vma, vm_file) != file)
		return false;
	inspection_cursor = end;
	return true;
}

static __always_inline bool has_passed_stack(struct task_struct *task)
{
	return inspection_cursor > BPF_CORE_READ(task, mm, start_stack);
}

static __always_inline int inspect_mappings(__u64 task, __u64 membership)
{
	for (int i = 0; i < VMAS_AT_ONCE; i++) {
		__u64 vma = find_vma_of(task, inspection_cursor);

		if (!vma)
			return has_passed_stack((void *)task) ? INSPECTION_PHASE_DONE
							      : INSPECTION_UNSURE;
		if (!report_vma(task, vma, membership))
			break;
	}
	return INSPECTION_MORE;
}

static __always_inline void report_socket(__u64 task, struct file *file, __u64 membership)
{
	struct sock *sk = tcp_socket_of(file);
	int state = BPF_CORE_READ(sk, __sk_common.skc_state);

	if (state == TCP_LISTEN)
		report_listener((__u64)file, task, membership, CALL_NONE, 0);
	if (state != TCP_SYN_SENT || !list_pending_connect((__u64)sk, task, membership))
		return;
	/* Its outcome may have come before it was listed. */
	state = BPF_CORE_READ(sk, __sk_common.skc_state);
	if (state != TCP_SYN_SENT)
		end_attempt((__u64)sk, state != TCP_CLOSE);
}

__noinline int report_descriptor(__u64 task, __u64 slot, __u64 membership, __u32 depth)
{
	struct file *file = (void *)read_word((void *)slot);
	struct record_segment *record;
	struct inode *inode;
	__u64 id;

	if (!file)
		return 0;
	if (depth == INSPECT_ACTIVITY && !settings.inventory)
		return note_open_file((__u64)file);
	if (depth == INSPECT_SNAPSHOT && !settings.inventory)
		report_socket(task, file, membership);
	inode = segment_behind(file);
	if (!inode)
		return 0;
	id = segment_id(inode);
	/* A file that the job only reads is not its own, unless nothing else keeps it. */
	if (!settings.inventory && !(BPF_CORE_READ(file, f_mode) & FMODE_WRITE) &&
	    BPF_CORE_READ(inode, i_nlink) && !bpf_map_lookup_elem(&segments, &id))
		return 0;
	if (read_word((void *)slot) != (__u64)file ||
	    !follow_segment(DRAFT_INSPECTION, (__u64)file, (__u64)inode, membership,
			    SEGMENT_FOUND) ||
	    !RESERVE(record, RECORD_DESCRIPTOR, IMPORTANT, (void *)task, membership))
		return 0;
	read_segment(&record->segment, inode, id);
	return submit_if(record, read_word((void *)slot) == (__u64)file && is_alive(inode, id));
}

__noinline int inspect_descriptors(__u64 address, __u64 membership, __u32 depth)
{
	struct task_struct *task = (void *)address;
	struct fdtable *table = BPF_CORE_READ(task, files, fdt);
	__u64 slots = (__u64)BPF_CORE_READ(table, fd);
	__u64 count = BPF_CORE_READ(table, max_fds);

	for (int i = 0; i < DESCRIPTORS_AT_ONCE; i++) {
		__u64 fd = *(volatile __u64 *)&inspection_cursor;

		if (fd >= count)
			return INSPECTION_PHASE_DONE;
		if (i % 16 == 0 && !ring_admits(ROUTINE))
			return INSPECTION_RING_FULL;
		report_descriptor(address, slots + fd * sizeof(void *), membership, depth);
		inspection_cursor = fd + 1;
	}
	return INSPECTION_MORE;
}

/* Never attached. Its arguments are a descriptor of /proc/PID, a phase and a depth. */
SEC("raw_tp")
int inspect_process(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *leader = process_of((int)context->args[0]);
	struct draft *draft = draft_of(DRAFT_INSPECTION);
	__u32 phase = context->args[1], depth = context->args[2];
	struct record_bare *record;
	__u64 task, membership;

	if (!draft || !leader ||
	    (BPF_CORE_READ(leader, exit_state) && BPF_CORE_READ(leader, signal, nr_threads) <= 1))
		return INSPECTION_GONE;
	task = thread_with_memory((__u64)leader);
	if (!task || !is_running(leader))
		return INSPECTION_LEAVING;
	membership = membership_of(task) | (settings.inventory ? WATCHED : 0);
	if (!(membership & WATCHED))
		return INSPECTION_GONE;
	if (!ring_admits(ROUTINE))
		return INSPECTION_RING_FULL;
	draft->inspected = task;
	if (phase == PHASE_BEGIN)
		return depth == INSPECT_ACTIVITY ? begin_activity()
						 : begin_inspection(task, membership, depth);
	if (phase == PHASE_MAPPINGS)
		return inspect_mappings(task, membership);
	if (phase == PHASE_DESCRIPTORS)
		return inspect_descriptors(task, membership, depth);
	if (depth == INSPECT_ACTIVITY && !settings.inventory)
		return send_activity(DRAFT_INSPECTION, task, membership) ? INSPECTION_PHASE_DONE
									 : INSPECTION_RING_FULL;
	if (!RESERVE(record, RECORD_PROCESS_DONE, IMPORTANT, (void *)task, membership))
		return INSPECTION_RING_FULL;
	submit(record);
	return INSPECTION_PHASE_DONE;
}

/* Never attached. Its arguments are a descriptor of /proc/PID, a network, and listens << 16 | port.
 */
SEC("raw_tp")
int name_port_holder(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *holder = process_of((int)context->args[0]);
	__u64 membership = membership_of((__u64)holder);
	struct record_port_holder *record;

	if (!holder || !RESERVE(record, RECORD_PORT_HOLDER, IMPORTANT, holder, membership))
		return 0;
	record->network = context->args[1];
	record->port = context->args[2];
	record->listens = context->args[2] >> 16;
	submit(record);
	return 0;
}

/* Never attached. Its argument is a descriptor of /proc/PID. */
SEC("raw_tp")
int inspect_message(struct bpf_raw_tracepoint_args *context)
{
	__u64 process = (__u64)process_of((int)context->args[0]);

	return process && send_message_of(process, membership_of(process));
}
