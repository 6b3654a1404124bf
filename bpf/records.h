/* SPDX-License-Identifier: GPL-2.0-only */
/* What the BPF programs send to user space. Both sides include this, after their __u64 and kin. */
#pragma once

#define COMM_SIZE 16
#define INTERFACE_SIZE 16
#define CGROUP_TEXT_SIZE 64

/* The most that is kept of a path argument, and again of the directory that it is relative to. */
#define PATH_PART_SIZE 4096
#define PATH_TEXT_SIZE (2 * PATH_PART_SIZE + 256)

enum record_type {
	RECORD_CGROUP_MADE = 1,	 /* record_cgroup: text is its name */
	RECORD_CGROUP_REMOVED,	 /* record_cgroup */
	RECORD_CGROUP_ENTERED,	 /* record_cgroup: text is the title of the daemon that entered */
	RECORD_CGROUP_ABANDONED, /* record_cgroup: its slurmstepd has exited in it */
	RECORD_FORK,		 /* record_fork */
	RECORD_EXEC,		 /* record_path */
	RECORD_EXIT,		 /* record_exit */
	RECORD_OOM_KILL,	 /* record_oom_kill */
	RECORD_SEGMENT,		 /* record_path: precedes every other record of the segment */
	RECORD_RESIZE,		 /* record_segment */
	RECORD_SAMPLE,		 /* record_segment */
	RECORD_FREE,		 /* record_segment */
	RECORD_UNLINK,		 /* record_path */
	RECORD_LINK,		 /* record_path: a segment gains a name */
	RECORD_RENAME,		 /* record_path: a segment changes its name */
	RECORD_MAP,		 /* record_map */
	RECORD_UNMAP,		 /* record_range */
	RECORD_ADVISE,		 /* record_range */
	RECORD_REMAP,		 /* record_remap */
	RECORD_CONNECT_START,	 /* record_connect */
	RECORD_CONNECT_END,	 /* record_connect */
	RECORD_FIRST_OF_USER_SPACE = 128,
};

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

struct record_cgroup {
	struct record_header header;
	__u64 key;
	__u64 parent;
	char text[CGROUP_TEXT_SIZE];
};

struct record_fork {
	struct record_header header; /* the child */
	__u32 forker;		     /* not its parent after CLONE_PARENT */
	__u32 shares_memory;
};

struct record_exit {
	struct record_header header;
	__u64 started;
	__u64 peak_rss;
	__u32 wait_status;
	__u32 padding;
};

enum oom_scope { OOM_NODE, OOM_ANCESTOR, OOM_JOB, OOM_STEP };

struct record_oom_kill {
	struct record_header header; /* the victim */
	__u64 resident;
	__u64 limit;
	__u32 scope;
	__u32 padding;
};

struct segment_state {
	__u64 id; /* 0: no segment */
	__u64 bytes;
	__u64 resident;
	__u32 links;
	__u32 flags;
};

enum segment_flag {
	SEGMENT_CREATED = 1 << 0,  /* by this very call */
	SEGMENT_INTERNAL = 1 << 1, /* on no mounted filesystem: memfd, System V, anonymous */
	SEGMENT_HUGE = 1 << 2,
	SEGMENT_GONE = 1 << 3, /* found dead, so that its size and resident bytes are unknown */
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
};

struct record_path {
	struct record_header header;
	struct segment_state segment;
	__u32 error;
	__u32 flags;
	/* The argument, then the directories from the innermost outwards; each ends in a NUL. */
	char text[PATH_TEXT_SIZE];
};

enum mapping_call {
	CALL_MMAP,
	CALL_SHMAT,
	CALL_MUNMAP,
	CALL_SHMDT,
	CALL_MAP_FIXED,
	CALL_DONTFORK,
	CALL_DOFORK,
};

struct record_map {
	struct record_header header;
	struct segment_state segment;
	__u64 address;
	__u64 length;
	__u32 call;
	__u32 fixed; /* the caller chose the address, and so replaced what was there */
};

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
	__u32 keeps_old;
	__u32 fixed;
};

struct endpoint {
	__u8 address[16]; /* IPv4 as ::ffff:a.b.c.d */
	__u16 port;
	__u16 known;
};

struct record_connect {
	struct record_header header; /* whoever called connect */
	__u64 id;
	__u64 started;
	struct endpoint local;
	struct endpoint remote;
	char interface[INTERFACE_SIZE];
	__u32 error;
	__u32 padding;
};
