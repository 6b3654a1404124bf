/* SPDX-License-Identifier: GPL-2.0-only */
/* What the BPF programs send to user space. Both sides include this, after their __u64 and kin. */
#pragma once

#define COMM_SIZE 16
#define INTERFACE_SIZE 16
#define HOST_NAME_SIZE 64
#define CGROUP_TEXT_SIZE 64
#define SCRIPT_NAME_SIZE 128
#define SHORT_PATH_SIZE 512
#define BUILD_ID_SIZE 20
#define FILE_NAME_SIZE 64
#define NOTICE_SIZE 256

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
	RECORD_PATH_FAILED,      /* record_path */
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

	RECORD_PROGRAM,          /* record_program: precedes the exec that it is about */
	RECORD_MESSAGE,          /* record_message: precedes the exit, or is asked for */
	RECORD_CRASH,            /* record_crash: precedes the exit */
	RECORD_RENAME,           /* record_path: the old name */
	RECORD_RMDIR,            /* record_path */
	RECORD_ACTIVITY,         /* record_activity */
	RECORD_NOTICE,           /* record_notice: goes no further than user/capture/ */
	RECORD_JOB_OUTPUT,       /* record_path: with the file's inode and owner */
	RECORD_OPEN,             /* record_open: goes no further than user/daemon/ */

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
	__u32 sibling_is_unreaped; /* so the forker has not yet seen how that one ended */
	__u32 padding;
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

/* Whether slurmstepd or `shmwatch run` started the process. Older recordings do not say. */
enum parentage { PARENTAGE_UNKNOWN, PARENTAGE_TASK, PARENTAGE_OTHER };

struct record_exit {
	struct record_header header;
	__u64 started;
	__u64 peak_rss;
	/* Of the job's memory cgroup, which may be gone before the next sample. 0 without one. */
	__u64 job_watermark;
	__u64 job_usage; /* without this process's own */
	__u64 job_limit;
	__u64 job_swap; /* the most that it has had there */
	__u32 wait_status;
	__u32 peak_threads; /* 0 if it had few */
	__u64 cpu;	    /* ns, without its children's */
	__u32 parentage;
	__u32 padding;
};

struct record_program {
	struct record_header header;
	__u32 rank;		       /* plus one; 0 if it has none */
	__u16 rank_is_slurms;	       /* which a batch script has too */
	__u16 is_shell_script;	       /* by its #! line */
	char script[SCRIPT_NAME_SIZE]; /* the end of what an interpreter was told to run */
};

/* What a process wrote to the open file that is its standard error. */
enum tail {
	TAIL_ERRORS,   /* through any descriptor but 1 */
	TAIL_OUTPUT,   /* through 1, whose buffer is flushed last and would push the error out */
	TAIL_HEADINGS, /* the errors again without indented lines, to outlast a long stack trace */
	TAIL_COUNT,
};

#define SHORT_TAIL_SIZE 512
#define LONG_TAIL_SIZE 2048
#define TAIL_SIZE(tail) ((tail) == TAIL_ERRORS ? LONG_TAIL_SIZE : SHORT_TAIL_SIZE)
#define TAIL_START(tail) ((tail) == TAIL_ERRORS ? 0 : LONG_TAIL_SIZE + ((tail)-1) * SHORT_TAIL_SIZE)

struct record_message {
	struct record_header header;
	__u64 totals[TAIL_COUNT]; /* bytes ever; byte N lies at N % TAIL_SIZE in its tail */
	__u64 errors_time;	  /* of the last write */
	__u64 output_time;
	__u64 is_discarded; /* the file is /dev/null */
	char text[TAIL_START(TAIL_COUNT)];
};

/* The kernel fills in all three as a record_path has them. user/capture/ makes `text` a string. */
struct short_path {
	__u32 size;
	__u32 flags;
	char text[SHORT_PATH_SIZE];
};

/* An instruction in a file. Its path is empty if it lies in none, as code made at run time does. */
struct code_location {
	__u64 offset;
	__u64 inode;
	__u64 file_size;
	__u8 build_id[BUILD_ID_SIZE];
	__u32 build_id_size; /* 0 if the file has none, or its first page was not mapped */
	struct short_path path;
};

enum crash_frame {
	FRAME_FAULT,
	FRAME_CALLER, /* for a fault in a library: the nearest return address in the main program */
	FRAME_COUNT,
};

enum crash_flag {
	CRASH_RAISED = 1 << 0, /* the process sent the signal to itself, as abort() does */
	CRASH_STACK_OVERFLOW = 1 << 1,
	CRASH_IN_MAIN_THREAD = 1 << 2,
	CRASH_AT_TRAP = 1 << 3, /* an instruction that is meant to be illegal */
	CRASH_PAST_FILE_END = 1 << 4,
};

struct crash {
	__u64 time;
	__u64 address;
	__u64 stack_limit;
	__u64 mapped_size;
	__u32 number;
	__u32 code; /* si_code */
	__u32 flags;
	__u32 gid;
	struct code_location frames[FRAME_COUNT];
	struct short_path mapped; /* the file in which a SIGBUS struck */
};

/* The last fatal signal that the process caused itself, and that no handler returned from. */
struct record_crash {
	struct record_header header;
	struct crash crash;
};

enum oom_scope { OOM_NODE, OOM_ANCESTOR, OOM_JOB, OOM_STEP };

struct record_oom_kill {
	struct record_header header; /* the victim */
	struct rss rss;
	__u64 limit;
	__u64 swap; /* of the cgroup that has that limit */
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

struct record_open {
	struct record_header header;
	__u64 id; /* the segment's */
	struct segment_identity identity;
};

/* The mounts that a process sees, as they stand between two changes. */
struct mount_view {
	__u64 id;
	__u64 ordinal; /* of a RECORD_MOUNT: 0, 1... parents first */
};

struct path_failure {
	__u64 view;
	__u32 call;	    /* 0 stands for CALL_OPEN, as in format 1 */
	__u32 mount_length; /* of the path's start that is its mount point; user space sets it */
};

struct record_path {
	struct record_header header;
	struct segment_state segment;
	union {
		struct segment_identity identity; /* RECORD_SEGMENT, RECORD_JOB_OUTPUT */
		struct mount_view view;		  /* RECORD_MOUNT */
		struct path_failure failure;	  /* RECORD_PATH_FAILED */
	};
	union {
		__u64 name_id;	  /* which of the segment's names; a rename keeps it */
		__u64 open_files; /* RECORD_PATH_FAILED: the most that the process may have */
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
	CALL_OPEN,
	CALL_MKDIR,
	CALL_FSYNC,
	CALL_CLOSE,
	CALL_CLONE,
	CALL_RECVMSG,
	CALL_FOR_DESCRIPTOR, /* any other that makes one, such as socket, pipe or dup */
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

enum failure_subject { OF_SEGMENT, OF_ANONYMOUS, OF_MEMFD, OF_SYSV_KEY, OF_SYSV_ID, OF_PROCESS };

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
	RESOURCE_USER_TASKS,
	RESOURCE_CGROUP_TASKS,
	RESOURCE_NODE_TASKS,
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
	__u32 sender_uid; /* plus one; 0 if it is not known */
	__u32 sender_is_of_job;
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

/* What a job's slurmstepd wrote to the job's standard error. */
struct record_notice {
	struct record_header header;
	char text[NOTICE_SIZE];
};

enum wait_kind {
	WAIT_NONE, /* no thread is blocked */
	WAIT_OTHER,
	WAIT_CHILD,
	WAIT_PIPE_READ,
	WAIT_PIPE_WRITE,
	WAIT_FIFO_OPEN,
	WAIT_RECEIVE,
	WAIT_SEND,
	WAIT_CONNECT,
	WAIT_ACCEPT,
	WAIT_LOCK,
	WAIT_FILESYSTEM,
	WAIT_DEVICE,
	WAIT_TERMINAL,
	WAIT_FUTEX,
	WAIT_SEMAPHORE, /* or a message queue, of System V's */
	WAIT_SLEEP,
	WAIT_SIGNAL,
	WAIT_EVENTS, /* in poll, select or epoll, on descriptors that are not known */
	WAIT_STOPPED,
	WAIT_FROZEN,
	WAIT_KIND_COUNT,
};

enum wait_flag {
	WAIT_IN_POLL = 1 << 0,	     /* so it may wake at a timeout, and may wait for more */
	WAIT_PATH_IS_GUESS = 1 << 1, /* it was found by searching the thread's kernel stack */
	WAIT_UNINTERRUPTIBLE = 1 << 2,
	WAIT_ON_GPU = 1 << 3,
};

/* The low bits of the id of a pipe, a socket or a lock. */
#define END_READS 1ULL
#define END_WRITES 2ULL
#define BOTH_ENDS (END_READS | END_WRITES)

/* What a process's most telling thread waits for. What does not apply is 0 or empty. */
struct wait {
	__u64 end;     /* of the pipe, Unix socket or lock, that another process must have */
	__u64 wakeups; /* of that thread, ever */
	__u32 kind;
	__u32 flags;
	__u32 pid; /* the child, or the lock's holder */
	__u32 padding;
	char comm[COMM_SIZE]; /* the holder's, unless it is another user's */
	struct endpoint local;
	struct endpoint remote;
	char filesystem[COMM_SIZE];
	char source[FILE_NAME_SIZE];
	struct short_path path;
	struct short_path mount;
};

/* Since the process started, of all its threads. Times are ns. */
struct counters {
	__u64 cpu;
	__u64 children_cpu; /* of those that it has reaped, whose I/O is in these too */
	__u64 ticked_cpu;   /* as charged at the kernel's entries and timer ticks */
	__u64 system_cpu;   /* of that */
	__u64 read;
	__u64 written;
	__u64 writes;
	__u64 tcp_bytes; /* on the sockets that it has now */
};

#define MAX_ENDS 64

/* What a walk of a process's descriptors finds. */
struct open_files {
	__u64 segments;	      /* a hash of their ids */
	__u64 ends[MAX_ENDS]; /* that some process has waited for */
	__u32 end_count;      /* may be more than fit */
	__u16 has_gpu;
	__u16 has_eventfd;
};

enum activity_flag {
	ACTIVITY_AT_STOP = 1 << 0, /* as Slurm stops the job; descriptors were not walked */
	ACTIVITY_PARTIAL = 1 << 1, /* it has more threads than were looked at */
	ACTIVITY_POLLS = 1 << 2,   /* the running thread's last call was one that polls */
	ACTIVITY_BLOCKED = 1 << 3, /* a thread is in uninterruptible sleep, and not for a child */
};

/* How far a process gets. Each says more than the one before. */
enum pace { PACE_IDLE, PACE_SPINS, PACE_TRANSFERS, PACE_COMPUTES };

struct record_activity {
	struct record_header header;
	__u64 started;
	struct counters counters;
	struct rss rss;
	__u64 asleep_for;   /* no thread has run for this long; 0 if that is not known */
	__u64 message_time; /* of its last write to standard error */
	__u32 running;	    /* threads */
	__u32 flags;
	char library[FILE_NAME_SIZE]; /* the file in which one of those runs */
	struct wait wait;
	struct open_files files;

	/* user/activity/ fills these in. They hold until the process's next such record. */
	__u64 progress_time; /* when it last computed or transferred */
	__u64 write_time;    /* when it last wrote; both are 0 if it never has */
	__u32 pace;
	__u32 padding;
};
