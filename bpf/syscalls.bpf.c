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

static __always_inline int after_mmap(const REGISTERS *regs, __u64 address)
{
	__u64 flags = ARGUMENT_4(regs);

	if (flags & MAP_SHARED)
		return after_shared_mmap(address, ARGUMENT_2(regs), flags, (int)ARGUMENT_5(regs));
	return after_range_call(address, ARGUMENT_2(regs), CALL_MAP_FIXED);
}

static __always_inline int after_open_call(int fd, __u64 flags)
{
	return after_open(fd, (flags & __O_TMPFILE) != 0);
}

/* Its flags lie in user memory, first in a struct open_how. */
static __always_inline int after_openat2(int fd, __u64 how)
{
	__u64 flags = 0;

	bpf_probe_read_user(&flags, sizeof(flags), (void *)how);
	return MAY_CREATE(flags) ? after_open_call(fd, flags) : 0;
}

static __always_inline int dispatch(const REGISTERS *regs, long result)
{
	bool ok = result >= 0;
	int fd = (int)result;

	switch (SYSCALL_NUMBER(regs)) {
#ifdef NR_open /* newer architectures have only the *at forms */
	case NR_open:
		return WHEN(ok && MAY_CREATE(ARGUMENT_2(regs)),
			    after_open_call(fd, ARGUMENT_2(regs)));
	case NR_creat:
		return WHEN(ok, after_open(fd, false));
	case NR_unlink:
		return WHEN(true, after_unlink(AT_FDCWD, ARGUMENT_1(regs), result));
	case NR_link:
		return WHEN(ok, after_link(ARGUMENT_1(regs), AT_FDCWD, ARGUMENT_2(regs)));
	case NR_rename:
		return WHEN(ok, after_rename(ARGUMENT_1(regs), AT_FDCWD, ARGUMENT_2(regs)));
#endif
	case NR_openat:
		return WHEN(ok && MAY_CREATE(ARGUMENT_3(regs)),
			    after_open_call(fd, ARGUMENT_3(regs)));
	case NR_openat2:
		return WHEN(ok, after_openat2(fd, ARGUMENT_3(regs)));
	case NR_memfd_create:
		return WHEN(ok, after_open(fd, true));
	case NR_shmget:
		return WHEN(ok, after_shmget(result));
	case NR_ftruncate:
	case NR_fallocate:
		return WHEN(ok, after_resize(ARGUMENT_1(regs)));
	case NR_write:
	case NR_writev:
	case NR_pwrite64:
	case NR_pwritev:
	case NR_pwritev2:
	case NR_sendfile:
		return WHEN(result > 0, after_write(ARGUMENT_1(regs)));
	case NR_splice:
	case NR_copy_file_range:
		return WHEN(result > 0, after_write(ARGUMENT_3(regs)));
	case NR_mmap:
		return WHEN(ok && ARGUMENT_4(regs) & (MAP_SHARED | MAP_FIXED),
			    after_mmap(regs, result));
	case NR_shmat:
		return WHEN(ok, after_shmat(result, ARGUMENT_3(regs)));
	case NR_munmap:
		return WHEN(ok, after_munmap(ARGUMENT_1(regs), ARGUMENT_2(regs)));
	case NR_shmdt:
		return WHEN(ok, after_range_call(ARGUMENT_1(regs), 0, CALL_SHMDT));
	case NR_mremap:
		return WHEN(ok, after_mremap(ARGUMENT_1(regs), ARGUMENT_2(regs), ARGUMENT_3(regs),
					     ARGUMENT_4(regs), result));
	case NR_madvise: {
		int advice = (int)ARGUMENT_3(regs);

		return WHEN(ok && (advice == MADV_DONTFORK || advice == MADV_DOFORK),
			    after_range_call(ARGUMENT_1(regs), ARGUMENT_2(regs),
					     advice == MADV_DOFORK ? CALL_DOFORK : CALL_DONTFORK));
	}
	case NR_unlinkat:
		return WHEN(!(ARGUMENT_3(regs) & AT_REMOVEDIR),
			    after_unlink(ARGUMENT_1(regs), ARGUMENT_2(regs), result));
	case NR_linkat:
		return WHEN(ok, after_link(ARGUMENT_2(regs), ARGUMENT_3(regs), ARGUMENT_4(regs)));
	case NR_renameat:
	case NR_renameat2:
		return WHEN(ok, after_rename(ARGUMENT_2(regs), ARGUMENT_3(regs), ARGUMENT_4(regs)));
	case NR_shmctl:
		return WHEN(ok && (int)ARGUMENT_2(regs) == IPC_RMID,
			    after_ipc_rmid(ARGUMENT_1(regs)));
	case NR_connect:
		return WHEN(!ok, after_connect(ARGUMENT_1(regs), ARGUMENT_2(regs), result));
	default:
		return 0;
	}
}

TRACEPOINT(sys_exit)
{
	dispatch((const REGISTERS *)context[0], (long)context[1]);
	return 0;
}
