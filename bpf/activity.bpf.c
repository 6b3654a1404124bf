// SPDX-License-Identifier: GPL-2.0-only
/* A process's counters, the thread whose wait tells the most, and where a running thread is. */
#include "activity.h"
#include "jobs.h"
#include "mappings.h"
#include "processes.h"
#include "segments.h"

/* The square of this is the most threads that are looked at. Nested loops are verified sooner. */
#define THREADS_AT_ONCE 64
/* At a stop the walk runs with interrupts off, so a task and its descendants share these. */
#define MAX_TREE_PROCESSES 256
#define MAX_TREE_THREADS 4096

/* An inspection takes several runs, perhaps on several CPUs, so these are not in the activity. */
static struct open_files open_files;
static __u64 tcp_bytes;

static const struct activity no_activity;

struct tree {
	__u64 processes[MAX_TREE_PROCESSES];
	__u64 count;
	__u64 threads;
};

DEFINE_PER_CPU(trees, struct tree, 1);

static __always_inline struct tree *own_tree(void)
{
	__u32 only = 0;

	return bpf_map_lookup_elem(&trees, &only);
}

__noinline int begin_activity(void)
{
	bpf_probe_read_kernel(&open_files, sizeof(open_files), &no_activity.record.files);
	tcp_bytes = 0;
	return INSPECTION_PHASE_DONE;
}

static __always_inline int note_end(__u64 id, __u64 ends)
{
	__u64 count;

	if (!bpf_map_lookup_elem(&awaited, &id))
		return 0;
	count = open_files.end_count++;
	barrier_var(count);
	if (count < MAX_ENDS)
		open_files.ends[count] = id | ends;
	return 0;
}

static __always_inline bool is_eventfd(struct file *file)
{
	char name[sizeof("[eventfd]")] = {};

	if (BPF_CORE_READ(file, f_inode, i_sb, s_magic) != ANON_INODE_FS_MAGIC)
		return false;
	bpf_probe_read_kernel_str(name, sizeof(name),
				  BPF_CORE_READ(file, f_path.dentry, d_name.name));
	return EQUALS(name, "[eventfd]");
}

__noinline int note_open_file(__u64 file_address)
{
	struct file *file = (void *)file_address;
	struct inode *inode = BPF_CORE_READ(file, f_inode);
	__u32 type = file_type(file);
	struct tcp_sock *tcp;
	__u64 id;

	/* The bits of f_mode for reading and writing are those of an end. */
	if (type == S_IFIFO)
		return note_end(pipe_id(inode), BPF_CORE_READ(file, f_mode) & BOTH_ENDS);
	if (type == S_IFSOCK) {
		tcp = (void *)tcp_socket_of(file);
		if (!tcp)
			return note_end(end_id(sock_of(file), 0), BOTH_ENDS);
		/* The kernel's I/O counters leave out send and recv. */
		tcp_bytes += BPF_CORE_READ(tcp, bytes_received) + BPF_CORE_READ(tcp, bytes_acked);
		return 0;
	}
	if (is_gpu(file))
		open_files.has_gpu = true;
	if (is_eventfd(file))
		open_files.has_eventfd = true;
	if (BPF_CORE_READ(inode, i_flctx))
		note_end(end_id(file, 0), BOTH_ENDS);
	inode = segment_behind(file);
	if (!inode)
		return 0;
	id = segment_id(inode);
	/* With all that decides whether a sample reports it. */
	open_files.segments += object_id(id, BPF_CORE_READ(inode, i_nlink) << 1 |
						     (bpf_map_lookup_elem(&segments, &id) != NULL));
	return 0;
}

/* A kernel may be built without these counters. */
static __always_inline void add_io(struct counters *sum, struct task_io_accounting *io)
{
	if (bpf_core_field_exists(io->rchar)) {
		sum->read += BPF_CORE_READ(io, rchar);
		sum->written += BPF_CORE_READ(io, wchar);
		sum->writes += BPF_CORE_READ(io, syscw);
	}
	if (bpf_core_field_exists(io->read_bytes))
		sum->read += BPF_CORE_READ(io, read_bytes);
}

static __always_inline __u64 last_arrival_of(struct task_struct *thread)
{
	return bpf_core_field_exists(thread->sched_info.last_arrival)
		       ? BPF_CORE_READ(thread, sched_info.last_arrival)
		       : 0;
}

/*
 * A helper thread mostly sleeps, listens or waits for work, and that says nothing. But if it cannot
 * write or get a lock, the main thread is probably waiting for it.
 */
__noinline int rank_of_wait(__u32 kind, int is_main)
{
	switch (kind) {
	case WAIT_STOPPED:
	case WAIT_FROZEN:
		return 9;
	case WAIT_FILESYSTEM:
		return 8;
	case WAIT_LOCK:
	case WAIT_PIPE_WRITE:
	case WAIT_SEND:
	case WAIT_FIFO_OPEN:
	case WAIT_CONNECT:
		return 7;
	case WAIT_CHILD:
	case WAIT_RECEIVE:
		return is_main ? 6 : 5;
	case WAIT_PIPE_READ:
		return is_main ? 6 : 4;
	case WAIT_FUTEX:
		return is_main ? 3 : 1;
	default:
		return is_main ? 6 : 2;
	}
}

__noinline int add_to_tree(__u64 task)
{
	struct tree *tree = own_tree();
	__u64 count = tree ? tree->count : MAX_TREE_PROCESSES;

	if (count >= MAX_TREE_PROCESSES)
		return false;
	tree->processes[count] = task;
	tree->count = count + 1;
	return true;
}

/* False when the walk has had its share of threads. */
__noinline int add_children_to_tree(__u64 thread_address)
{
	struct task_struct *thread = (void *)thread_address;
	struct list_head *node = BPF_CORE_READ(thread, children.next);
	struct tree *tree = own_tree();

	for (int i = 0; i < MAX_TREE_PROCESSES && node != &thread->children; i++) {
		if (!add_to_tree((__u64)node - bpf_core_field_offset(struct task_struct, sibling)))
			break;
		node = BPF_CORE_READ(node, next);
	}
	return tree && ++tree->threads < MAX_TREE_THREADS;
}

static __always_inline void consider_thread(struct activity *activity, struct task_struct *thread)
{
	int is_main = BPF_CORE_READ(thread, group_leader) == thread;
	__u32 kind, rank;

	if (state_of(thread) == TASK_RUNNING) {
		/* Any may be the one that works while the others spin, so it is drawn by lot. */
		if (bpf_get_prandom_u32() % ++activity->record.running == 0)
			activity->running_thread = (__u64)thread;
		return;
	}
	kind = wait_kind_of((__u64)thread);
	if (state_of(thread) & TASK_UNINTERRUPTIBLE && kind != WAIT_CHILD && kind != WAIT_FROZEN)
		activity->record.flags |= ACTIVITY_BLOCKED;
	rank = rank_of_wait(kind, is_main);
	if (rank <= activity->wait_rank)
		return;
	activity->wait_rank = rank;
	activity->waiting_thread = (__u64)thread;
	activity->record.wait.kind = kind;
}

/* False after the last. */
__noinline int add_next_thread(__u32 owner, __u64 list_head)
{
	struct activity *activity = activity_of(owner);
	struct task_struct *thread;
	struct counters *sum;
	__u64 arrival;

	if (!activity || !activity->next_thread || activity->next_thread == list_head)
		return false;
	thread = (void *)activity->next_thread -
		 bpf_core_field_offset(struct task_struct, thread_node);
	activity->next_thread = (__u64)BPF_CORE_READ(thread, thread_node.next);
	sum = &activity->record.counters;
	sum->cpu += BPF_CORE_READ(thread, se.sum_exec_runtime);
	sum->system_cpu += BPF_CORE_READ(thread, stime);
	sum->ticked_cpu += BPF_CORE_READ(thread, utime) + BPF_CORE_READ(thread, stime);
	add_io(sum, &thread->ioac);
	arrival = last_arrival_of(thread);
	if (arrival > activity->last_arrival)
		activity->last_arrival = arrival;
	if (BPF_CORE_READ(thread, mm))
		consider_thread(activity, thread);
	return owner != DRAFT_STOP || add_children_to_tree((__u64)thread);
}

__noinline int add_threads(__u32 owner, __u64 list_head)
{
	for (int i = 0; i < THREADS_AT_ONCE; i++)
		if (!add_next_thread(owner, list_head))
			return false;
	return true;
}

__noinline int describe_running_thread(__u32 owner, __u64 thread_address)
{
	REGISTERS *registers = registers_of((void *)thread_address);
	__u64 instruction = BPF_CORE_READ(registers, INSTRUCTION_POINTER);
	struct vm_area_struct *vma = (void *)find_vma_of(thread_address, instruction);
	struct activity *activity = activity_of(owner);
	struct file *file = BPF_CORE_READ(vma, vm_file);
	char *library;

	if (!activity || !vma || BPF_CORE_READ(vma, vm_start) > instruction)
		return 0;
	library = activity->record.library;
	if (file)
		bpf_probe_read_kernel_str(library, FILE_NAME_SIZE,
					  BPF_CORE_READ(file, f_path.dentry, d_name.name));
	/* Code that is made at run time has no operations. */
	else if (BPF_CORE_READ(vma, vm_ops))
		__builtin_memcpy(library, "[vdso]", sizeof("[vdso]"));
	if (has_just_polled(thread_address))
		activity->record.flags |= ACTIVITY_POLLS;
	return 0;
}

/* All that needs no walk of the threads. */
__noinline int describe_process(__u32 owner, __u64 task_address, __u64 membership)
{
	struct task_struct *task = (void *)task_address;
	struct signal_struct *group = BPF_CORE_READ(task, signal);
	struct activity *activity = activity_of(owner);
	struct record_activity *record;

	if (!activity)
		return 0;
	bpf_probe_read_kernel(activity, sizeof(*activity), &no_activity);
	activity->next_thread = (__u64)BPF_CORE_READ(group, thread_head.next);
	record = &activity->record;
	fill_header(&record->header, RECORD_ACTIVITY, task, membership);
	record->started = BPF_CORE_READ(task, group_leader, start_time);
	record->message_time = last_message_time(BPF_CORE_READ(task, tgid));
	record->counters.cpu = BPF_CORE_READ(group, sum_sched_runtime);
	record->counters.children_cpu = BPF_CORE_READ(group, cutime) + BPF_CORE_READ(group, cstime);
	add_io(&record->counters, &group->ioac);
	if (owner == DRAFT_STOP) {
		record->flags = ACTIVITY_AT_STOP;
		return 0;
	}
	read_rss(&record->rss, task);
	record->counters.tcp_bytes = tcp_bytes;
	bpf_probe_read_kernel(&record->files, sizeof(record->files), &open_files);
	return 0;
}

__noinline int send_activity(__u32 owner, __u64 task_address, __u64 membership)
{
	struct task_struct *task = (void *)task_address;
	__u64 list_head = (__u64)&BPF_CORE_READ(task, signal)->thread_head;
	struct activity *activity = activity_of(owner);
	struct draft *draft = draft_of(owner);

	if (!activity || !draft)
		return false;
	describe_process(owner, task_address, membership);
	for (int i = 0; i < THREADS_AT_ONCE && add_threads(owner, list_head); i++)
		;
	if (activity->next_thread != list_head)
		activity->record.flags |= ACTIVITY_PARTIAL;
	/* The main thread is the likeliest, and gets half the looks. */
	if (state_of(task) == TASK_RUNNING && bpf_get_prandom_u32() & 1)
		activity->running_thread = task_address;
	if (activity->running_thread)
		describe_running_thread(owner, activity->running_thread);
	else /* Our own arrival on this CPU is the latest time that is at hand on that clock. */
		activity->record.asleep_for = at_least_zero(
			(__s64)(last_arrival_of(current_task()) - activity->last_arrival));
	draft->inspected = activity->waiting_thread;
	if (activity->waiting_thread)
		describe_wait(owner, activity->waiting_thread);
	return send_copy(&activity->record.header, sizeof(activity->record), ROUTINE);
}

/* False after the last. */
static __always_inline bool send_member_of_tree(struct tree *tree, __u64 index)
{
	__u64 task, membership;

	if (index >= tree->count || tree->threads >= MAX_TREE_THREADS)
		return false;
	task = tree->processes[index];
	membership = membership_of(task);
	if (membership & WATCHED && is_running((void *)task))
		send_activity(DRAFT_STOP, task, membership);
	return true;
}

/* By the time that user space could ask, the first process has died and woken the others. */
__noinline int send_activity_of_tree(__u64 task_address)
{
	struct tree *tree = own_tree();

	if (!tree)
		return 0;
	tree->count = tree->threads = 0;
	add_to_tree(task_address);
	for (__u64 i = 0; i < MAX_TREE_PROCESSES && send_member_of_tree(tree, i); i++)
		;
	return 0;
}
