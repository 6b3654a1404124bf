/* SPDX-License-Identifier: GPL-2.0-only */
/* System call numbers and registers. */
#pragma once

#include "common.h"

/* sigreturn erases its number as it restores the registers. */
#define NR_AFTER_SIGRETURN (-1)

#if defined(__TARGET_ARCH_x86)

#define NR_write 1
#define NR_open 2
#define NR_close 3
#define NR_mmap 9
#define NR_munmap 11
#define NR_pwrite64 18
#define NR_writev 20
#define NR_mremap 25
#define NR_madvise 28
#define NR_shmget 29
#define NR_shmat 30
#define NR_shmctl 31
#define NR_sendfile 40
#define NR_connect 42
#define NR_recvmsg 47
#define NR_bind 49
#define NR_listen 50
#define NR_clone 56
#define NR_fork 57
#define NR_vfork 58
#define NR_shmdt 67
#define NR_fsync 74
#define NR_fdatasync 75
#define NR_ftruncate 77
#define NR_rename 82
#define NR_mkdir 83
#define NR_rmdir 84
#define NR_creat 85
#define NR_link 86
#define NR_unlink 87
#define NR_openat 257
#define NR_mkdirat 258
#define NR_unlinkat 263
#define NR_renameat 264
#define NR_linkat 265
#define NR_splice 275
#define NR_fallocate 285
#define NR_pwritev 296
#define NR_renameat2 316
#define NR_memfd_create 319
#define NR_bpf 321
#define NR_copy_file_range 326
#define NR_pwritev2 328
#define NR_clone3 435
#define NR_openat2 437

#define TS_COMPAT 0x2

#define REGISTERS struct pt_regs___x86

#define SYSCALL_NUMBER(regs) ((int)(regs)->orig_ax)
#define ARGUMENT_1(regs) ((regs)->di)
#define ARGUMENT_2(regs) ((regs)->si)
#define ARGUMENT_3(regs) ((regs)->dx)
#define ARGUMENT_4(regs) ((regs)->r10)
#define ARGUMENT_5(regs) ((regs)->r8)
#define INSTRUCTION_POINTER ip
#define STACK_POINTER sp
#define DECODES_CALLS true

/*
 * Where the call or jump that ends at `end` leads; 0 if `code`, its last six bytes, is neither.
 * It is direct, or goes through the global offset table.
 */
static __always_inline __u64 branch_target(const __u8 code[6], __u64 end, __u8 direct,
					   __u8 indirect)
{
	__s32 distance;
	__u64 target = 0;

	__builtin_memcpy(&distance, code + 2, sizeof(distance));
	if (code[1] == direct)
		return end + distance;
	if (code[0] == 0xff && code[1] == indirect)
		bpf_probe_read_user(&target, sizeof(target), (void *)(end + distance));
	return target;
}

/* What the call before a return address called; 0 if there is no such call. */
static __always_inline __u64 call_target(__u64 return_address)
{
	__u8 code[6] = {};

	bpf_probe_read_user(code, sizeof(code), (void *)(return_address - sizeof(code)));
	return branch_target(code, return_address, 0xe8, 0x15);
}

/* Where a function that only jumps leads, as an entry of the linkage table does; else 0. */
static __always_inline __u64 jump_target(__u64 function)
{
	__u8 code[6] = {};
	__u32 first = 0;

	bpf_probe_read_user(&first, sizeof(first), (void *)function);
	if (first == 0xfa1e0ff3) /* endbr64 */
		function += sizeof(first);
	bpf_probe_read_user(&first, sizeof(first), (void *)function);
	if ((__u8)first == 0xf2) /* bnd */
		function++, first >>= 8;
	/* A direct jump is a byte shorter. */
	if ((__u8)first == 0xe9)
		function--;
	else if ((__u8)first != 0xff)
		return 0;
	bpf_probe_read_user(code, sizeof(code), (void *)function);
	return branch_target(code, function + sizeof(code), 0xe9, 0x25);
}

static __always_inline bool is_trap(__u32 instruction)
{
	return (instruction & 0xffff) == 0x0b0f; /* ud2 */
}

/* The registers cannot tell, since a 64-bit program may use int 0x80. */
static __always_inline bool is_32_bit_call(const REGISTERS *regs __attribute__((unused)))
{
	struct task_struct *task = current_task();

	return BPF_CORE_READ(task, thread_info.status) & TS_COMPAT;
}

#elif defined(__TARGET_ARCH_arm64)

#define NR_mkdirat 34
#define NR_unlinkat 35
#define NR_linkat 37
#define NR_renameat 38
#define NR_ftruncate 46
#define NR_fallocate 47
#define NR_openat 56
#define NR_close 57
#define NR_write 64
#define NR_writev 66
#define NR_pwrite64 68
#define NR_pwritev 70
#define NR_sendfile 71
#define NR_splice 76
#define NR_fsync 82
#define NR_fdatasync 83
#define NR_shmget 194
#define NR_shmctl 195
#define NR_shmat 196
#define NR_shmdt 197
#define NR_bind 200
#define NR_listen 201
#define NR_connect 203
#define NR_recvmsg 212
#define NR_munmap 215
#define NR_mremap 216
#define NR_clone 220
#define NR_mmap 222
#define NR_madvise 233
#define NR_renameat2 276
#define NR_memfd_create 279
#define NR_bpf 280
#define NR_copy_file_range 285
#define NR_pwritev2 287
#define NR_clone3 435
#define NR_openat2 437

#define PSR_MODE32_BIT 0x10

#define REGISTERS struct pt_regs___arm64

#define SYSCALL_NUMBER(saved) ((saved)->syscallno)
#define ARGUMENT_1(saved) ((saved)->orig_x0) /* x0 holds the result by now */
#define ARGUMENT_2(saved) ((saved)->regs[1])
#define ARGUMENT_3(saved) ((saved)->regs[2])
#define ARGUMENT_4(saved) ((saved)->regs[3])
#define ARGUMENT_5(saved) ((saved)->regs[4])
#define INSTRUCTION_POINTER pc
#define STACK_POINTER sp

/* Calls are not decoded here, so a crash in a library names no caller. */
#define DECODES_CALLS false
#define call_target(return_address) 0
#define jump_target(function) 0

static __always_inline bool is_trap(__u32 instruction)
{
	return !(instruction >> 16); /* udf */
}

static __always_inline bool is_32_bit_call(const REGISTERS *saved)
{
	return saved->pstate & PSR_MODE32_BIT;
}

#else
#error "shmwatch knows the system calls of x86-64 and arm64 only"
#endif
