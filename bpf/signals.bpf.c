// SPDX-License-Identifier: GPL-2.0-only
/* SIGBUS, SIGTERM and SIGKILL as they are sent, so whether or not a handler catches them. */
#include "jobs.h"
#include "mappings.h"
#include "oom.h"
#include "segments.h"

/* In place of a siginfo: none; SEND_SIG_PRIV; and SEND_SIG_FORCED before 4.20. */
#define NO_INFO 0
#define LAST_SPECIAL_INFO 2

#define TRACE_SIGNAL_DELIVERED 0

static __always_inline void add_fault(struct record_signal *record, struct kernel_siginfo *info)
{
	__u64 address = (__u64)BPF_CORE_READ(info, _sifields._sigfault._addr);
	struct vm_area_struct *vma = (void *)find_vma(address);
	struct inode *inode = segment_behind(BPF_CORE_READ(vma, vm_file));
	struct shortage room = {};

	record->address = address;
	if (!inode || BPF_CORE_READ(vma, vm_start) > address)
		return;
	read_segment(&record->segment, inode, segment_id(inode));
	record->offset = address - BPF_CORE_READ(vma, vm_start) +
			 BPF_CORE_READ(vma, vm_pgoff) * settings.page_size;
	read_room(&room, inode);
	record->tmpfs_size = room.limit;
	record->tmpfs_free = at_least_zero((__s64)(room.limit - room.used));
}

__noinline int report_signal(int number, __u64 info_address, __u64 target_address, int result)
{
	struct kernel_siginfo *info = (void *)info_address;
	struct task_struct *target = (void *)target_address;
	struct task_struct *sender = current_task();
	__u64 membership = membership_of(target_address);
	int code = info_address == NO_INFO ? 0 : SI_KERNEL;
	struct record_signal *record;

	if (!(membership & WATCHED) ||
	    (result != TRACE_SIGNAL_DELIVERED &&
	     BPF_CORE_READ(target, signal, flags) & SIGNAL_GROUP_EXIT) ||
	    !RESERVE(record, RECORD_SIGNAL, IMPORTANT, target, membership))
		return 0;
	/* Asked with our place in the ring taken, so that this never follows the process's exit. */
	if (!BPF_CORE_READ(target, signal, live.counter)) {
		bpf_ringbuf_discard(record, 0);
		return 0;
	}
	if (info_address > LAST_SPECIAL_INFO)
		code = BPF_CORE_READ(info, si_code);
	record->number = number;
	record->sender = SENT_BY_KERNEL;
	if (code <= 0) {
		sender = BPF_CORE_READ(sender, group_leader);
		record->sender = visible_pid(sender);
		BPF_CORE_READ_INTO(&record->sender_comm, sender, comm);
	} else if (number == SIGBUS && code != SI_KERNEL && target == sender) {
		add_fault(record, info);
	}
	submit(record);
	return 0;
}

TRACEPOINT(signal_generate)
{
	int number = (int)context[0];
	__u64 info, target;

	if (number != SIGBUS && number != SIGKILL && number != SIGTERM)
		return 0;
	info = untyped_argument(context, 1);
	target = untyped_argument(context, 2);
	if (number == SIGKILL && info != NO_INFO && info <= LAST_SPECIAL_INFO)
		note_kill_by_kernel(target);
	report_signal(number, info, target, (int)context[4]);
	return 0;
}
