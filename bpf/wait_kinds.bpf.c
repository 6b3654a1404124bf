// SPDX-License-Identifier: GPL-2.0-only
/* What a blocked thread waits for, by its system call and the file that the call is about. */
#include "activity.h"

enum call_class {
	OTHER_CALL,
	READS_FILE,
	WRITES_FILE,
	USES_FILE, /* in another way */
	USES_PATH,
	POLLS,
};

__noinline int class_of_call(int call)
{
	switch (call) {
	case NR_read:
	case NR_readv:
	case NR_pread64:
	case NR_preadv:
	case NR_preadv2:
	case NR_recvfrom:
	case NR_recvmsg:
	case NR_recvmmsg:
	case NR_accept:
	case NR_accept4:
	case NR_getdents64:
		return READS_FILE;
	case NR_write:
	case NR_writev:
	case NR_pwrite64:
	case NR_pwritev:
	case NR_pwritev2:
	case NR_sendto:
	case NR_sendmsg:
	case NR_sendmmsg:
	case NR_sendfile:
	case NR_connect:
		return WRITES_FILE;
	case NR_fstat:
	case NR_fstatfs:
	case NR_fsync:
	case NR_fdatasync:
	case NR_ftruncate:
	case NR_fallocate:
	case NR_copy_file_range:
	case NR_lseek:
	case NR_ioctl:
	case NR_fcntl:
	case NR_flock:
		return USES_FILE;
#ifdef NR_open
	case NR_stat:
	case NR_lstat:
	case NR_access:
	case NR_readlink:
	case NR_mkdir:
	case NR_rmdir:
	case NR_unlink:
	case NR_rename:
#endif
	case NR_newfstatat:
	case NR_statx:
	case NR_statfs:
	case NR_faccessat:
	case NR_faccessat2:
	case NR_readlinkat:
	case NR_getxattr:
	case NR_lgetxattr:
	case NR_chdir:
	case NR_mkdirat:
	case NR_unlinkat:
	case NR_renameat:
	case NR_renameat2:
	case NR_execve:
		return USES_PATH;
#ifdef NR_open
	case NR_poll:
	case NR_select:
	case NR_epoll_wait:
#endif
	case NR_ppoll:
	case NR_pselect6:
	case NR_epoll_pwait:
	case NR_epoll_pwait2:
		return POLLS;
	default:
		return OTHER_CALL;
	}
}

__noinline __u64 file_of_call(__u64 thread_address)
{
	struct task_struct *thread = (void *)thread_address;
	int call = call_of(thread), class = class_of_call(call);
	bool has_file = class == READS_FILE || class == WRITES_FILE || class == USES_FILE;

	/* The C library's fstat is one of these, with an empty path. */
	has_file |= call == NR_newfstatat && ARGUMENT_OF(thread, 4) & AT_EMPTY_PATH;
	has_file |= call == NR_statx && ARGUMENT_OF(thread, 3) & AT_EMPTY_PATH;
	return has_file ? (__u64)file_of_task(thread, (int)ARGUMENT_OF(thread, 1)) : 0;
}

static __always_inline enum wait_kind wait_kind_on_socket(struct file *file, int writes)
{
	struct sock *sk = sock_of(file);
	int state = BPF_CORE_READ(sk, __sk_common.skc_state);

	if (state == TCP_LISTEN)
		return WAIT_ACCEPT;
	if (state == TCP_SYN_SENT)
		return WAIT_CONNECT;
	return writes ? WAIT_SEND : WAIT_RECEIVE;
}

__noinline int wait_kind_on(__u64 file_address, int writes)
{
	struct file *file = (void *)file_address;
	__u32 major = MAJOR(BPF_CORE_READ(file, f_inode, i_rdev));

	/* An eventfd or a timerfd. Newer kernels call it a regular file. */
	if (BPF_CORE_READ(file, f_inode, i_sb, s_magic) == ANON_INODE_FS_MAGIC)
		return WAIT_EVENTS;
	switch (file_type(file)) {
	case S_IFIFO:
		return writes ? WAIT_PIPE_WRITE : WAIT_PIPE_READ;
	case S_IFSOCK:
		return wait_kind_on_socket(file, writes);
	case S_IFCHR:
		return major == TTY_MAJOR || major == TTYAUX_MAJOR || major == PTY_SLAVE_MAJOR
			       ? WAIT_TERMINAL
			       : WAIT_DEVICE;
	case S_IFBLK:
		return WAIT_DEVICE;
	case S_IFREG:
	case S_IFDIR:
		return WAIT_FILESYSTEM;
	default:
		return WAIT_OTHER;
	}
}

static __always_inline bool waits_for_lock(struct task_struct *thread, int call)
{
	int command = (int)ARGUMENT_OF(thread, 2);

	return call == NR_flock ||
	       (call == NR_fcntl && (command == F_SETLKW || command == F_OFD_SETLKW));
}

/* With no descriptors, select and poll are a sleep. On arm64, pause is such a ppoll. */
static __always_inline enum wait_kind wait_kind_of_poll(struct task_struct *thread, int call)
{
#ifdef NR_open
	if ((call == NR_select && !(int)ARGUMENT_OF(thread, 1)) ||
	    (call == NR_poll && !(int)ARGUMENT_OF(thread, 2)))
		return WAIT_SLEEP;
#endif
	if (call == NR_ppoll && !(int)ARGUMENT_OF(thread, 2))
		return ARGUMENT_OF(thread, 3) ? WAIT_SLEEP : WAIT_SIGNAL;
	return call == NR_pselect6 && !(int)ARGUMENT_OF(thread, 1) ? WAIT_SLEEP : WAIT_EVENTS;
}

__noinline int wait_kind_of_other_call(int call)
{
	switch (call) {
#ifdef NR_open
	case NR_pause:
#endif
	case NR_rt_sigsuspend:
	case NR_rt_sigtimedwait:
		return WAIT_SIGNAL;
#ifdef NR_open
	case NR_vfork:
#endif
	case NR_clone:
	case NR_clone3:
	case NR_wait4:
	case NR_waitid:
		return WAIT_CHILD;
	case NR_futex:
	case NR_futex_waitv:
		return WAIT_FUTEX;
	case NR_semop:
	case NR_semtimedop:
	case NR_msgsnd:
	case NR_msgrcv:
		return WAIT_SEMAPHORE;
	case NR_nanosleep:
	case NR_clock_nanosleep:
		return WAIT_SLEEP;
	case NR_restart_syscall: /* a sleep, a poll or a futex, after a signal */
		return WAIT_EVENTS;
	case NR_close:
	case NR_msync:
		return WAIT_FILESYSTEM;
	default:
		return WAIT_OTHER;
	}
}

static __always_inline enum wait_kind wait_kind_of_walk(struct nameidata *walk)
{
	struct dentry *dentry = READ_OBJECT(walk, path.dentry);
	struct inode *inode = READ_OBJECT(dentry, d_inode);

	return (BPF_CORE_READ(inode, i_mode) & S_IFMT) == S_IFIFO ? WAIT_FIFO_OPEN
								  : WAIT_FILESYSTEM;
}

__noinline int wait_kind_of(__u64 thread_address)
{
	struct task_struct *thread = (void *)thread_address;
	struct nameidata *walk = BPF_CORE_READ(thread, nameidata);
	int call = call_of(thread), class;
	__u32 state = state_of(thread);
	__u64 file;

	if (state & TASK_FROZEN || BPF_CORE_READ(thread, flags) & PF_FROZEN ||
	    BPF_CORE_READ(thread, jobctl) & JOBCTL_TRAP_FREEZE)
		return WAIT_FROZEN;
	if (state & (TASK_STOPPED | TASK_TRACED))
		return WAIT_STOPPED;
	/* It is set for as long as a path is looked up or opened. FUSE waits in state S, not D. */
	if (walk)
		return wait_kind_of_walk(walk);
	if (waits_for_lock(thread, call))
		return WAIT_LOCK;
	class = class_of_call(call);
	if (class == POLLS)
		return wait_kind_of_poll(thread, call);
	if (class == USES_PATH)
		return WAIT_FILESYSTEM;
	if (class == OTHER_CALL)
		return wait_kind_of_other_call(call);
	file = file_of_call(thread_address);
	return wait_kind_on(file, class == WRITES_FILE);
}

__noinline int has_just_polled(__u64 thread_address)
{
	struct task_struct *thread = (void *)thread_address;
	REGISTERS *registers = registers_of(thread);
	int call = call_of(thread), class = class_of_call(call);

	return call == NR_sched_yield || class == POLLS ||
	       (class == READS_FILE && (long)BPF_CORE_READ(registers, CALL_RESULT) == -EAGAIN);
}
