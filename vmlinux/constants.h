/* SPDX-License-Identifier: GPL-2.0-only */
/* Kernel constants that BTF does not carry. All are the same on x86-64 and arm64. */
#pragma once

enum {
	BPF_MAP_TYPE_HASH = 1,
	BPF_MAP_TYPE_ARRAY = 2,
	BPF_MAP_TYPE_PERCPU_ARRAY = 6,
	BPF_MAP_TYPE_LRU_HASH = 9,
	BPF_MAP_TYPE_RINGBUF = 27,
	BPF_ANY = 0,
	BPF_NOEXIST = 1,
	BPF_F_NO_PREALLOC = 1,
	BPF_RB_AVAIL_DATA = 0,
	BPF_RB_CONS_POS = 2,
	BPF_RB_PROD_POS = 3,
};

#define EINTR 4
#define EAGAIN 11
#define ENOMEM 12
#define EEXIST 17
#define EINVAL 22
#define EMFILE 24
#define EFBIG 27
#define ENOSPC 28
#define EISCONN 106
#define EALREADY 114
#define EINPROGRESS 115
#define EDQUOT 122
#define ECANCELED 125
#define ERESTARTSYS 512

#define AT_FDCWD (-100)
#define AT_REMOVEDIR 0x200
#define AT_EMPTY_PATH 0x1000
#define RENAME_EXCHANGE 2
#define O_CREAT 0100
#define O_EXCL 0200
#define __O_TMPFILE 020000000
#define FMODE_WRITE 0x2
#define FMODE_CREATED 0x100000
#define S_ISVTX 0001000
#define S_IFMT 0170000
#define S_IFSOCK 0140000
#define S_IFREG 0100000
#define S_IFCHR 0020000
#define S_IFIFO 0010000
#define S_IFDIR 0040000
#define S_IFBLK 0060000
#define F_SETLKW 7
#define F_OFD_SETLKW 38
#define POLLIN 0x1
#define SB_KERNMOUNT (1 << 22)
#define TMPFS_MAGIC 0x01021994
#define HUGETLBFS_MAGIC 0x958458f6
#define OVERLAYFS_SUPER_MAGIC 0x794c7630
#define PIPEFS_MAGIC 0x50495045
#define PROC_SUPER_MAGIC 0x9fa0
#define ANON_INODE_FS_MAGIC 0x09041934
#define NAME_MAX 255
#define MAJOR(device) ((device) >> 20)
#define TTY_MAJOR 4
#define TTYAUX_MAJOR 5
#define PTY_SLAVE_MAJOR 136
#define NVIDIA_MAJOR 195
#define DRM_MAJOR 226
#define DEV_NULL (1 << 20 | 3)
#define DEV_ZERO (1 << 20 | 5)

#define MAP_SHARED 0x01
#define MAP_FIXED 0x10
#define MAP_ANONYMOUS 0x20
#define MAP_HUGETLB 0x40000
#define MREMAP_FIXED 2
#define MREMAP_DONTUNMAP 4
#define MADV_DONTFORK 10
#define MADV_DOFORK 11
#define SHM_HUGETLB 04000
#define SHM_REMAP 040000
#define IPC_RMID 0
#define IPC_SHM_IDS 2
#define SHM_DEST 01000
#define VM_WRITE 0x2
#define VM_MAYSHARE 0x80
#define VM_DONTCOPY 0x20000
#define MM_FILEPAGES 0
#define MM_ANONPAGES 1
#define MM_SHMEMPAGES 3

#define RLIMIT_FSIZE 1
#define RLIMIT_STACK 3
#define RLIMIT_NPROC 6
#define RLIMIT_NOFILE 7
#define RLIMIT_AS 9
#define RLIM_INFINITY (~0UL)

#define CLONE_VM 0x100
#define CLONE_VFORK 0x4000
#define CLONE_THREAD 0x10000
#define SIGINT 2
#define SIGQUIT 3
#define SIGILL 4
#define SIGABRT 6
#define SIGBUS 7
#define SIGFPE 8
#define SIGKILL 9
#define SIGSEGV 11
#define SIGTERM 15
#define SIGCONT 18
#define SI_USER 0
#define SI_TKILL (-6)
#define SI_KERNEL 0x80
#define SIGNAL_GROUP_EXIT 0x4
#define P_PID 1
#define TASK_RUNNING 0
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_STOPPED 0x4
#define TASK_TRACED 0x8
#define TASK_FROZEN 0x8000	     /* by cgroup v1, since Linux 6.1 */
#define PF_FROZEN 0x10000	     /* the same before; no user's task has this bit since */
#define JOBCTL_TRAP_FREEZE (1 << 23) /* by cgroup v2 */

#define IFF_UP 1
#define AF_UNIX 1
#define AF_INET 2
#define AF_INET6 10
#define MSG_CTRUNC 8
#define SOCK_STREAM 1
#define SOCK_BINDPORT_LOCK 8
#define SOL_SOCKET 1
#define SO_ERROR 4
#define IPPROTO_TCP 6
#define TCP_ESTABLISHED 1
#define TCP_SYN_SENT 2
#define TCP_SYN_RECV 3
#define TCP_CLOSE 7
#define TCP_LISTEN 10

/* A program's context, which is fixed and so is not relocated. */
struct bpf_raw_tracepoint_args {
	__u64 args[3];
};
