/* SPDX-License-Identifier: GPL-2.0-only */
/* What the BPF programs send to user space. Both sides include this, after their __u64 and kin. */
#pragma once

#define COMM_SIZE 16
#define INTERFACE_SIZE 16
#define HOST_NAME_SIZE 64
#define CGROUP_TEXT_SIZE 64

/* The most that is kept of a path argument, and again of the directory that it is relative to. */
#define PATH_PART_SIZE 4096
#define PATH_TEXT_SIZE (2 * PATH_PART_SIZE + 256)

/* Recordings hold the numbers of this file's enums and flags: add to them, and never renumber. */

/* clang-format off */
enum record_type {
	/* These go no further than user/capture/. */
	RECORD_CGROUP_MADE = 1,  /* record_cgroup: text is its name */
	RECORD_CGROUP_REMOVED,   /* record_cgroup */
	RECORD_CGROUP_ENTERED,   /* record_cgroup: text is the title of the daemon that entered */
	RECORD_CGROUP_ABANDONED, /* record_cgroup: its slurmstepd has exited in it */
	RECORD_MOUNT,            /* record_path */

	RECORD_FORK,             /* record_fork */
	RECORD_ADOPT,            /* record_bare: the process was moved into the job */
	RECORD_EXEC,             /* record_path */
	RECORD_EXIT,             /* record_exit */
	RECORD_SIGNAL,           /* record_signal */
	RECORD_OOM_KILL,         /* record_oom_kill */
	RECORD_SEGMENT,          /* record_path: precedes every other record of the segment */
	RECORD_RESIZE,           /* record_segment */
	RECORD_FREE,             /* record_segment */
	RECORD_UNLINK,           /* record_path */
	RECORD_NAME,             /* record_path: a new name, or a new path for one that it has */
	RECORD_MAP,              /* record_map */
	RECORD_UNMAP,            /* record_range */
	RECORD_ADVISE,           /* record_range */
	RECORD_REMAP,            /* record_remap */
	RECORD_CALL_FAILED,      /* record_failure */
	RECORD_OPEN_FAILED,      /* record_path */
	RECORD_CONNECT_START,    /* record_connect */
	RECORD_CONNECT_END,      /* record_connect */
	RECORD_LISTEN,           /* record_listen */

	/* Answers to shmwatch's questions. */
	RECORD_SAMPLE,           /* record_segment */
	RECORD_PROCESS,          /* record_process: what it holds follows */
	RECORD_DESCRIPTOR,       /* record_segment */
	RECORD_PROCESS_DONE,     /* record_bare */

	RECORD_INTERFACE,        /* record_interface */
	RECORD_PORT_HOLDER,      /* record_port_holder */

	RECORD_FIRST_OF_USER_SPACE = 128,
};
/* clang-format on */

/* When, and which process. */
struct record_header {
	__u64 time; /* CLOCK_MONOTONIC, ns */
	union {
		__u64 cgroup; /* from the kernel: the process's CGROUP_KEY, or 0 outside any job */
		struct {      /* what user space puts in its place */
			__u32 job;
			__u32 step;
		};
	};
	__u8 type;
	__u8 watched; /* the process is one that we watch, not an outsider */
	__u16 size;
	__u32 pid; /* 0: no process, or one outside our PID namespace */
	__u32 ppid;
	__u32 uid;
	char comm[COMM_SIZE];
};

struct record_bare {
	struct record_header header;
};

struct record_cgroup {
	struct record_header header;
	__u64 key;
	__u64 parent;
	char text[CGROUP_TEXT_SIZE];
	char above[2][CGROUP_TEXT_SIZE]; /* RECORD_CGROUP_MADE: the names of the next two up */
};

struct record_fork {
	struct record_header header; /* the child */
	__u64 started;
	__u32 forker; /* not its parent after CLONE_PARENT */
	__u16 shares_memory;
	__u16 forker_has_threads;
};

/* A process's resident bytes. */
struct rss {
	__u64 anon;
	__u64 shmem;
	__u64 file;
};

struct record_process {
	struct record_header header;
	__u64 started;
	__u64 memory_id; /* the same for processes that share an address space */
	struct rss rss;
	__u64 peak_rss;
	__u32 is_snapshot; /* its mappings and sockets follow, and not only its descriptors */
	__u32 may_share_memory;
};

struct record_exit {
	struct record_header header;
	__u64 started;
	__u64 peak_rss;
	/* Of the job's memory cgroup, which may be gone before the next sample. 0 without one. */
	__u64 job_watermark;
	__u64 job_usage; /* without this process's own */
	__u64 job_limit;
	__u32 wait_status;
	__u32 padding;
};

enum oom_scope { OOM_NODE, OOM_ANCESTOR, OOM_JOB, OOM_STEP };

struct record_oom_kill {
	struct record_header header; /* the victim */
	struct rss rss;
	__u64 limit;
	__u32 scope;
	__u32 padding;
};

struct segment_state {
	__u64 id; /* 0: no segment */
	__u64 bytes;
	__u64 resident;
	__u32 links; /* for System V memory, 1 until IPC_RMID */
	__u32 flags;
};

enum segment_flag {
	SEGMENT_CREATED = 1 << 0,  /* by this very call */
	SEGMENT_INTERNAL = 1 << 1, /* on no mounted filesystem: memfd, System V, anonymous */
	SEGMENT_HUGE = 1 << 2,
	SEGMENT_GONE = 1 << 3,	/* found dead, so that its size and resident bytes are unknown */
	SEGMENT_FOUND = 1 << 4, /* by looking at the process, and not by a call of its own */
	SEGMENT_NAMES_FOLLOW = 1 << 5, /* all of them, in place of those that are known */
};

struct record_segment {
	struct record_header header;
	struct segment_state segment;
};

enum path_flag {
	PATH_IN_DIRECTORY = 1 << 0,    /* directory names follow the argument; none means "/" */
	PATH_CUT = 1 << 1,	       /* the outermost directories are missing */
	PATH_ARGUMENT_CUT = 1 << 2,    /* too long, or unreadable */
	PATH_AMBIGUOUS = 1 << 3,       /* several segments have this last component */
	PATH_ONLY_IF_SEGMENT = 1 << 4, /* not to be shown unless it names a segment */
	PATH_OF_32_BIT_PROGRAM = 1 << 5,
	PATH_OF_TMPFS = 1 << 6, /* or of hugetlbfs */
};

/* How /proc and stat name a segment. System V inode numbers are ids, and repeat. */
struct segment_identity {
	__u64 inode;
	__u32 device;	     /* major << 20 | minor */
	__u32 ipc_namespace; /* 0 unless it is System V memory */
	__u32 owner;
	__u32 padding;
};

/* The mounts that a process sees, as they stand between two changes. */
struct mount_view {
	__u64 id;
	__u64 ordinal; /* of a RECORD_MOUNT: 0, 1... parents first */
};

struct record_path {
	struct record_header header;
	struct segment_state segment;
	union {
		struct segment_identity identity; /* RECORD_SEGMENT */
		struct mount_view view;		  /* RECORD_MOUNT and RECORD_OPEN_FAILED */
	};
	union {
		__u64 name_id;	  /* which of the segment's names; a rename keeps it */
		__u64 open_files; /* RECORD_OPEN_FAILED: the most that the process may have */
	};
	__u32 error;
	__u32 flags;
	/* The argument, then the directories from the innermost outwards; each ends in a NUL. */
	char text[PATH_TEXT_SIZE];
};

enum call {
	CALL_MMAP,
	CALL_SHMAT,
	CALL_MUNMAP,
	CALL_SHMDT,
	CALL_MAP_FIXED,
	CALL_DONTFORK,
	CALL_DOFORK,
	CALL_FTRUNCATE,
	CALL_FALLOCATE,
	CALL_WRITE,
	CALL_SHMGET,
	CALL_MEMFD_CREATE,
	CALL_BIND,
	CALL_LISTEN,
	CALL_NONE, /* it was found to exist */
};

struct record_map {
	struct record_header header;
	struct segment_state segment;
	__u64 address;
	__u64 length;
	__u64 offset;	  /* in the segment; given only with CALL_NONE */
	__u64 attachment; /* the same for all that one shmat mapped */
	__u32 call;
	__u16 fixed; /* the caller chose the address, and so replaced what was there */
	__u16 dont_fork;
};

enum failure_subject { OF_SEGMENT, OF_ANONYMOUS, OF_MEMFD, OF_SYSV_KEY, OF_SYSV_ID };

enum resource {
	RESOURCE_NONE,
	RESOURCE_TMPFS,
	RESOURCE_MAP_COUNT,
	RESOURCE_ADDRESS_SPACE,
	RESOURCE_SHMMNI,
	RESOURCE_SHMALL,
	RESOURCE_SHMMAX,
	RESOURCE_OPEN_FILES,
	RESOURCE_FILE_SIZE,
	RESOURCE_HUGE_PAGES,
	RESOURCE_COUNT,
};

/* What had run out when a call failed, since one errno stands for many things. */
struct shortage {
	__u64 limit; /* 0 if it is not known */
	__u64 used;
	__u64 resource;
};

struct record_failure {
	struct record_header header;
	struct segment_state segment;
	__u64 bytes; /* that the call asked for */
	__u32 call;
	__u32 error;
	__u32 subject;
	__u32 sysv; /* the key or the id */
	struct shortage shortage;
};

struct record_signal {
	struct record_header header;  /* who gets it */
	struct segment_state segment; /* where a SIGBUS struck */
	__u64 address;
	__u64 offset;	  /* of that address in the segment */
	__u64 tmpfs_size; /* 0 if it has no limit */
	__u64 tmpfs_free;
	__u32 number;
	__u32 sender; /* a pid, or SENT_BY_KERNEL */
	char sender_comm[COMM_SIZE];
};

#define SENT_BY_KERNEL 0xffffffffU

struct record_range {
	struct record_header header;
	__u64 address;
	__u64 length;
	__u32 call;
	__u32 padding;
};

struct record_remap {
	struct record_header header;
	__u64 old_address;
	__u64 old_length;
	__u64 new_address;
	__u64 new_length;
	__u16 keeps_old;
	__u16 fixed;
	/* Since 6.17. What lay opposite the gaps between them is still there. */
	__u16 moved_several;
	__u16 source_reused; /* another thread has mapped something at the old address */
	__u64 segment_id;    /* of what is shared at the new address, or 0 */
};

struct endpoint {
	__u8 address[16]; /* IPv4 as ::ffff:a.b.c.d */
	__u16 port;
	__u16 known;
};

struct record_connect {
	struct record_header header; /* whoever called connect */
	__u64 id;
	__u64 started; /* 0 if that was before the watch */
	struct endpoint local;
	struct endpoint remote;
	char interface[INTERFACE_SIZE];
	__u32 error;
	__u32 network; /* its namespace */
};

struct record_listen {
	struct record_header header;
	__u64 id;
	struct endpoint local;
	__u32 call;
	__u32 error;
	__u32 network;
};

/* One address of one interface. */
struct record_interface {
	struct record_header header;
	struct endpoint address; /* with the length of its prefix for a port */
	__u32 network;
	char name[INTERFACE_SIZE];
	char host[HOST_NAME_SIZE]; /* user space fills it in */
};

struct record_port_holder {
	struct record_header header; /* the holder; no process, for a closed connection's remains */
	__u32 network;
	__u16 port;
	__u16 listens;
};
