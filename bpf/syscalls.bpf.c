// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every system call on the node passes through here, so the number and the registers turn away as
 * many as they can before any memory is read. The arguments are still in place when a call
 * returns, which spares a second hook on its entry.
 */
#include "syscalls.h"

#include "arch.h"

/* 32-bit calls have other numbers, and are not followed. The test costs a read, so it comes last.
 */
#define WHEN(condition, handler) ((condition) && !is_32_bit_call(regs) ? (handler) : 0)

#define MAY_CREATE(flags) ((flags) & (O_CREAT | __O_TMPFILE))
#define OPEN_MATTERS(flags) (!ok || MAY_CREATE(flags) || settings.keeps_jobs_apart)

__u64 registers_offset = 0;

__noinline int learn_registers_offset(__u64 registers)
{
	struct task_struct *task = current_task();

	if (!registers_offset)
		registers_offset = registers - (__u64)BPF_CORE_READ(task, stack);
	return 0;
}

static __always_inline int after_mmap(const REGISTERS *regs, long result)
{
	__u64 length = ARGUMENT_2(regs), flags = ARGUMENT_4(regs);
	int fd = (int)ARGUMENT_5(regs);

	if (result < 0 && flags & MAP_FIXED)
		after_failed_replacement(ARGUMENT_1(regs), length);
	if (!(flags & MAP_SHARED) && result == -ENOMEM)
		return after_failed_private_mmap(length);
	if (!(flags & MAP_SHARED))
		return result < 0 ? 0 : after_range_call(result, length, CALL_MAP_FIXED);
	if (result >= 0)
		return after_shared_mmap(result, length, flags, fd);
	if (flags & MAP_ANONYMOUS)
		return after_failure(OF_ANONYMOUS | (flags & MAP_HUGETLB ? OF_HUGE_PAGES : 0), 0,
				     CALL_MMAP, length, (int)result);
	return after_failure_on_file(fd, CALL_MMAP, length, (int)result);
}

static __always_inline int after_open_call(int result, int directory_fd, __u64 path, __u64 flags)
{
	if (result < 0)
		return after_failure_on_path(CALL_OPEN, directory_fd, path, result);
	if (MAY_CREATE(flags) && after_open(result, (flags & (O_EXCL | __O_TMPFILE)) != 0))
		return 0;
	return settings.keeps_jobs_apart ? after_plain_open(result) : 0;
}

/* They lie in user memory, first in a struct open_how. */
static __always_inline __u64 openat2_flags(__u64 how)
{
	__u64 flags = 0;

	bpf_probe_read_user(&flags, sizeof(flags), (void *)how);
	return flags;
}

static __always_inline int after_resize_call(int result, int fd, enum call call, __u64 bytes)
{
	return result < 0 ? after_failure_on_file(fd, call, bytes, result) : after_resize(fd);
}

static __always_inline int after_write_call(long result, int fd)
{
	return result < 0 ? after_failure_on_file(fd, CALL_WRITE, 0, (int)result) : after_write(fd);
}

static __always_inline int after_stream_write(const REGISTERS *regs, long result, __u64 vectors)
{
	if (result > 0)
		keep_if_message(ARGUMENT_1(regs), ARGUMENT_2(regs), vectors, result);
	return after_write_call(result, ARGUMENT_1(regs));
}

static __always_inline int after_rename_call(int result, int old_directory, __u64 old_path,
					     int new_directory, __u64 new_path, __u32 flags)
{
	if (!(flags & RENAME_EXCHANGE))
		after_removal(RECORD_RENAME, old_directory, old_path, result);
	return result ? 0 : after_rename(old_directory, old_path, new_directory, new_path, flags);
}

static __always_inline int dispatch(const __u64 *context)
{
	const REGISTERS *regs = (const REGISTERS *)context[0];
	long result = (long)context[1];
	bool ok = result >= 0;
	int value = (int)result;

	switch (SYSCALL_NUMBER(regs)) {
#ifdef NR_open /* newer architectures have only the *at forms */
	case NR_open:
		return WHEN(OPEN_MATTERS(ARGUMENT_2(regs)),
			    after_open_call(value, AT_FDCWD, ARGUMENT_1(regs), ARGUMENT_2(regs)));
	case NR_creat:
		return WHEN(true, after_open_call(value, AT_FDCWD, ARGUMENT_1(regs), O_CREAT));
	case NR_unlink:
		return WHEN(true, after_unlink(AT_FDCWD, ARGUMENT_1(regs), value));
	case NR_link:
		return WHEN(ok, after_link(AT_FDCWD, ARGUMENT_1(regs), AT_FDCWD, ARGUMENT_2(regs)));
	case NR_rename:
		return WHEN(true, after_rename_call(value, AT_FDCWD, ARGUMENT_1(regs), AT_FDCWD,
						    ARGUMENT_2(regs), 0));
	case NR_rmdir:
		return WHEN(true, after_removal(RECORD_RMDIR, AT_FDCWD, ARGUMENT_1(regs), value));
	case NR_mkdir:
		return WHEN(is_out_of_space(result),
			    after_failure_on_path(CALL_MKDIR, AT_FDCWD, ARGUMENT_1(regs), value));
	case NR_fork:
	case NR_vfork:
#endif
	case NR_clone:
	case NR_clone3:
		return WHEN(result == -EAGAIN, after_process_limit(CALL_CLONE, value));
	case NR_mkdirat:
		return WHEN(is_out_of_space(result),
			    after_failure_on_path(CALL_MKDIR, ARGUMENT_1(regs), ARGUMENT_2(regs),
						  value));
	/* A network filesystem may find out only here that a write had no room. */
	case NR_fsync:
	case NR_fdatasync:
		return WHEN(is_out_of_space(result),
			    after_no_space(CALL_FSYNC, (__u64)file_of_descriptor(ARGUMENT_1(regs)),
					   value));
	case NR_close:
		return WHEN(is_out_of_space(result), after_no_space(CALL_CLOSE, 0, value));
	case NR_openat:
		return WHEN(OPEN_MATTERS(ARGUMENT_3(regs)),
			    after_open_call(value, ARGUMENT_1(regs), ARGUMENT_2(regs),
					    ARGUMENT_3(regs)));
	case NR_openat2:
		return WHEN(true, after_open_call(value, ARGUMENT_1(regs), ARGUMENT_2(regs),
						  openat2_flags(ARGUMENT_3(regs))));
	case NR_memfd_create:
		return WHEN(true, ok ? after_open(value, true)
				     : after_failure(OF_MEMFD, 0, CALL_MEMFD_CREATE, 0, value));
	case NR_shmget:
		return WHEN(true, ok ? after_shmget(value)
				     : after_failure(OF_SYSV_KEY | (ARGUMENT_3(regs) & SHM_HUGETLB
									    ? OF_HUGE_PAGES
									    : 0),
						     ARGUMENT_1(regs), CALL_SHMGET,
						     ARGUMENT_2(regs), value));
	case NR_ftruncate:
		return WHEN(true, after_resize_call(value, ARGUMENT_1(regs), CALL_FTRUNCATE,
						    ARGUMENT_2(regs)));
	case NR_fallocate:
		return WHEN(true, after_resize_call(value, ARGUMENT_1(regs), CALL_FALLOCATE,
						    ARGUMENT_4(regs)));
	case NR_write:
		return WHEN(result, after_stream_write(regs, result, 0));
	case NR_writev:
		return WHEN(result, after_stream_write(regs, result, ARGUMENT_3(regs)));
	case NR_pwrite64:
	case NR_pwritev:
	case NR_pwritev2:
	case NR_sendfile:
		return WHEN(result, after_write_call(result, ARGUMENT_1(regs)));
	case NR_splice:
	case NR_copy_file_range:
		/* Their callers try them on any file, and fall back to write. */
		return WHEN(result > 0 || is_out_of_space(result),
			    after_write_call(result, ARGUMENT_3(regs)));
	case NR_mmap:
		return WHEN(!ok || ARGUMENT_4(regs) & (MAP_SHARED | MAP_FIXED),
			    after_mmap(regs, result));
	case NR_shmat:
		return WHEN(true,
			    ok ? after_shmat(result, ARGUMENT_3(regs))
			       : after_failure(OF_SYSV_ID, ARGUMENT_1(regs), CALL_SHMAT, 0, value));
	case NR_munmap:
		return WHEN(ok, after_munmap(ARGUMENT_1(regs), ARGUMENT_2(regs)));
	case NR_shmdt:
		return WHEN(ok, after_range_call(ARGUMENT_1(regs), 0, CALL_SHMDT));
	case NR_mremap:
		if (!ok)
			return WHEN(ARGUMENT_4(regs) & MREMAP_FIXED,
				    after_failed_replacement(ARGUMENT_5(regs), ARGUMENT_3(regs)));
		return WHEN(true, after_mremap(ARGUMENT_1(regs), ARGUMENT_2(regs), ARGUMENT_3(regs),
					       ARGUMENT_4(regs), result));
	case NR_madvise: {
		int advice = (int)ARGUMENT_3(regs);

		/* ENOMEM says that the range has holes. The rest of it has taken the advice. */
		return WHEN((ok || result == -ENOMEM) &&
				    (advice == MADV_DONTFORK || advice == MADV_DOFORK),
			    after_range_call(ARGUMENT_1(regs), ARGUMENT_2(regs),
					     advice == MADV_DOFORK ? CALL_DOFORK : CALL_DONTFORK));
	}
	case NR_unlinkat:
		if (ARGUMENT_3(regs) & AT_REMOVEDIR)
			return WHEN(true, after_removal(RECORD_RMDIR, ARGUMENT_1(regs),
							ARGUMENT_2(regs), value));
		return WHEN(true, after_unlink(ARGUMENT_1(regs), ARGUMENT_2(regs), result));
	case NR_linkat:
		return WHEN(ok, after_link(ARGUMENT_1(regs), ARGUMENT_2(regs), ARGUMENT_3(regs),
					   ARGUMENT_4(regs)));
	case NR_renameat:
	case NR_renameat2:
		return WHEN(true, after_rename_call(value, ARGUMENT_1(regs), ARGUMENT_2(regs),
						    ARGUMENT_3(regs), ARGUMENT_4(regs),
						    SYSCALL_NUMBER(regs) == NR_renameat2
							    ? ARGUMENT_5(regs)
							    : 0));
	case NR_shmctl:
		return WHEN(ok && (int)ARGUMENT_2(regs) == IPC_RMID,
			    after_ipc_rmid(ARGUMENT_1(regs)));
	case NR_connect:
		return WHEN(!ok, after_connect(ARGUMENT_1(regs), ARGUMENT_2(regs), result));
	case NR_getsockopt:
		return WHEN(ok && (int)ARGUMENT_2(regs) == SOL_SOCKET &&
				    (int)ARGUMENT_3(regs) == SO_ERROR,
			    after_taking_error(ARGUMENT_1(regs), ARGUMENT_4(regs)));
	case NR_bind:
		return WHEN(!ok, after_failed_bind(ARGUMENT_1(regs), ARGUMENT_2(regs), value));
	case NR_listen:
		return WHEN(true, after_listen(ARGUMENT_1(regs), value));
	case NR_recvmsg:
		return WHEN(ok, after_recvmsg(ARGUMENT_2(regs)));
	case NR_AFTER_SIGRETURN:
		return after_sigreturn();
	case NR_bpf:
		/* shmwatch itself comes here as it attaches, before any job is watched. */
		return learn_registers_offset(untyped_argument(context, 0));
	default:
		return WHEN(result == -EMFILE, after_process_limit(CALL_FOR_DESCRIPTOR, value));
	}
}

TRACEPOINT(sys_exit)
{
	dispatch(context);
	return 0;
}
