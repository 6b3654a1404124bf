/* SPDX-License-Identifier: GPL-2.0-only */
/* What another process is doing. Its own memory cannot be read from here, only the kernel's. */
#pragma once

#include "arch.h"
#include "paths.h"

/* A record_activity being built, and the walk of threads that fills it in. */
struct activity {
	struct record_activity record;
	__u64 next_thread; /* its node in the list; 0 at the end */
	__u64 waiting_thread;
	__u64 running_thread;
	__u64 last_arrival; /* of any thread on a CPU, by the scheduler's clock */
	__u32 wait_rank;
};

DEFINE_PER_CPU(activities, struct activity, 2);

/* The owner is DRAFT_INSPECTION or DRAFT_STOP. */
static __always_inline struct activity *activity_of(__u32 owner)
{
	__u32 index = owner == DRAFT_STOP;

	return bpf_map_lookup_elem(&activities, &index);
}

static __always_inline struct wait *wait_of(__u32 owner)
{
	struct activity *activity = activity_of(owner);

	return activity ? &activity->record.wait : NULL;
}

/* Ends that a process has waited for. Only of those is it worth telling who has them. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_AWAITED);
	__type(key, __u64);
	__type(value, __u8);
} awaited SEC(".maps");

/* A pipe is known by its inode, a Unix socket by its sock, and a lock by the file that took it. */
static __always_inline __u64 end_id(const void *object, __u64 life)
{
	return object_id((__u64)object, life) & ~BOTH_ENDS;
}

static __always_inline __u64 pipe_id(struct inode *inode)
{
	return end_id(inode, BPF_CORE_READ(inode, i_ino));
}

static __always_inline struct sock *sock_of(struct file *file)
{
	struct socket *socket = BPF_CORE_READ(file, private_data);

	return BPF_CORE_READ(socket, sk);
}

static __always_inline bool is_gpu(struct file *file)
{
	__u32 major = MAJOR(BPF_CORE_READ(file, f_inode, i_rdev));

	return file_type(file) == S_IFCHR && (major == NVIDIA_MAJOR || major == DRM_MAJOR);
}

/* -1 if it entered the kernel by an interrupt or a fault, or runs a 32-bit program. */
static __always_inline int call_of(struct task_struct *thread)
{
	REGISTERS *registers = registers_of(thread);

	if (BPF_CORE_READ(thread, mm, task_size) <= 1ULL << 32)
		return -1;
	return (int)BPF_CORE_READ(registers, CALL_NUMBER);
}

/*
 * A word from another thread's stack may be anything. Following it could read a device's registers,
 * or make an older kernel warn of a non-canonical address. Kernel objects lie in the direct map of
 * RAM, as every task does, and nothing else is mapped this near to that.
 */
#define DIRECT_MAP_REACH (8ULL << 40)

static __always_inline bool is_in_ram(const void *address)
{
	return (__u64)address - (bpf_get_current_task() - DIRECT_MAP_REACH) < 2 * DIRECT_MAP_REACH;
}

/* A pointer field, or NULL if what is there cannot point to a kernel object. */
#define READ_OBJECT(from, field)                                                                   \
	({                                                                                         \
		void *object = (void *)BPF_CORE_READ(from, field);                                 \
		is_in_ram(object) ? object : NULL;                                                 \
	})

#define ARGUMENT_OF(thread, n) read_word(&ARGUMENT_##n(registers_of(thread)))

/* activity.bpf.c. An inspection begins, gives each of the process's open files, and then sends. */
int begin_activity(void);
int note_open_file(__u64 file_address);
int send_activity(__u32 owner, __u64 task_address, __u64 membership);
/* Of a process and its descendants, at once. */
int send_activity_of_tree(__u64 task_address);

/* wait_kinds.bpf.c. Gives an enum wait_kind, from a blocked thread's state and registers alone. */
int wait_kind_of(__u64 thread_address);
/* The same, for a thread that waits until it can read or write this file. */
int wait_kind_on(__u64 file_address, int writes);
/* The open file that its call is about, or 0. */
__u64 file_of_call(__u64 thread_address);
/* Whether a running thread's last call was one that a polling loop makes. */
int has_just_polled(__u64 thread_address);

/* waits.bpf.c. Fills in the rest of a wait whose kind is set. */
int describe_wait(__u32 owner, __u64 thread_address);
/* Notes the end that it needs another process to use, so that inspections tell who has it. */
int await_end(__u32 owner, __u64 id, __u64 ends);

/* kernel_stack.bpf.c. These give an address, or 0. */
__u64 find_polled_entry(__u64 thread_address); /* the most telling struct poll_table_entry */
__u64 find_remote_path(__u64 thread_address);  /* a struct path on a filesystem with no disk */

/* locks.bpf.c. Fills in the holder of the lock that the thread waits for. */
int describe_lock(__u32 owner, __u64 thread_address, __u64 file_address);
