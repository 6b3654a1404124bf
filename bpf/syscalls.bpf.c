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
		return after_failed_open(directory_fd, path, result);
	return MAY_CREATE(flags) ? after_open(result, (flags & __O_TMPFILE) != 0) : 0;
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

static __always_inline int dispatch(const REGISTERS *regs, long result)
{
	bool ok = result >= 0;
	int value = (int)result;

	switch (SYSCALL_NUMBER(regs)) {
#ifdef NR_open /* newer architectures have only the *at forms */
	case NR_open:
		return WHEN(!ok || MAY_CREATE(ARGUMENT_2(regs)),
			    after_open_call(value, AT_FDCWD, ARGUMENT_1(regs), ARGUMENT_2(regs)));
	case NR_creat:
		return WHEN(true, after_open_call(value, AT_FDCWD, ARGUMENT_1(regs), O_CREAT));
	case NR_unlink:
		return WHEN(true, after_unlink(AT_FDCWD, ARGUMENT_1(regs), value));
	case NR_link:
		return WHEN(ok, after_link(AT_FDCWD, ARGUMENT_1(regs), AT_FDCWD, ARGUMENT_2(regs)));
	case NR_rename:
		return WHEN(ok, after_rename(AT_FDCWD, ARGUMENT_1(regs), AT_FDCWD, ARGUMENT_2(regs),
					     0));
#endif
	case NR_openat:
		return WHEN(!ok || MAY_CREATE(ARGUMENT_3(regs)),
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
	case NR_writev:
	case NR_pwrite64:
	case NR_pwritev:
	case NR_pwritev2:
	case NR_sendfile:
		return WHEN(result, after_write_call(result, ARGUMENT_1(regs)));
	case NR_splice:
	case NR_copy_file_range:
		/* Their callers try them on any file, and fall back to write. */
		return WHEN(result > 0 || result == -ENOSPC,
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
		return WHEN(!(ARGUMENT_3(regs) & AT_REMOVEDIR),
			    after_unlink(ARGUMENT_1(regs), ARGUMENT_2(regs), result));
	case NR_linkat:
		return WHEN(ok, after_link(ARGUMENT_1(regs), ARGUMENT_2(regs), ARGUMENT_3(regs),
					   ARGUMENT_4(regs)));
	case NR_renameat:
	case NR_renameat2:
		return WHEN(ok, after_rename(ARGUMENT_1(regs), ARGUMENT_2(regs), ARGUMENT_3(regs),
					     ARGUMENT_4(regs),
					     SYSCALL_NUMBER(regs) == NR_renameat2 ? ARGUMENT_5(regs)
										  : 0));
	case NR_shmctl:
		return WHEN(ok && (int)ARGUMENT_2(regs) == IPC_RMID,
			    after_ipc_rmid(ARGUMENT_1(regs)));
	case NR_connect:
		return WHEN(!ok, after_connect(ARGUMENT_1(regs), ARGUMENT_2(regs), result));
	case NR_bind:
		return WHEN(!ok, after_failed_bind(ARGUMENT_1(regs), ARGUMENT_2(regs), value));
	case NR_listen:
		return WHEN(true, after_listen(ARGUMENT_1(regs), value));
	default:
		return 0;
	}
}

TRACEPOINT(sys_exit)
{
	dispatch((const REGISTERS *)context[0], (long)context[1]);
	return 0;
}
