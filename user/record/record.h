/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Records: all that the timeline ever learns, from the kernel or from anywhere else. The same
 * records always give the same output.
 */
#pragma once

#include "base/text.h"

#include "bpf/control.h"
#include "bpf/records.h"

/* In a header. */
#define NO_JOB 0xffffffffU

/* A step is its number, plus its heterogeneous component (if any) + 1 in the top byte. */
#define NO_STEP 0xffffffffU
#define STEP_EXTERN 0xfffffffcU
#define STEP_BATCH 0xfffffffbU
#define STEP_INTERACTIVE 0xfffffffaU
#define STEP_COMPONENT_SHIFT 24
#define STEP_NUMBER_MASK ((1U << STEP_COMPONENT_SHIFT) - 1)

/* In a user's recording, in place of a name that another user gave to a segment. */
#define WITHHELD_NAME "(another user's name)"

#define NODE_NAME_SIZE 72

#define BOOT_ID_SIZE 40
#define NODE_LIST_SIZE 4096
#define JOB_NAME_LENGTH 64
#define USER_NAME_SIZE 64
#define SYMBOL_SIZE 160
#define SLURM_STATE_SIZE 24

/* Recordings hold these numbers too. */
/* clang-format off */
enum user_record_type {
	RECORD_WATCH_START = RECORD_FIRST_OF_USER_SPACE, /* record_watch_start: always the first */
	RECORD_WATCH_END,        /* record_watch_end: always the last */
	RECORD_JOB_START,        /* record_job_start */
	RECORD_JOB_END,          /* record_bare */
	RECORD_MEMORY,           /* record_memory */
	RECORD_PROCESS_GONE,     /* record_bare: it has left the job, or exited unseen */
	RECORD_LIST_HOLDERS,     /* record_bare */
	RECORD_LOST,             /* record_lost */
	RECORD_ALLOCATION,       /* record_allocation */
	RECORD_FILESYSTEM,       /* record_filesystem: those with one time are all there are */
	RECORD_OCCUPANT,         /* record_occupant: those with one time belong together */
	RECORD_CHECKPOINT_BEGIN, /* record_checkpoint: all that exists is stated again, up to... */
	RECORD_CHECKPOINT_END,   /* record_bare */
	RECORD_TOTALS,           /* record_totals */
	RECORD_SYMBOL,           /* record_symbol */
	RECORD_SLURM_STATE,      /* record_slurm_state */
	RECORD_MEMORY_KILL,      /* record_memory_kill */
	RECORD_SUMMARY,          /* record_summary: just before the last, in the daemon's recordings */
};
/* clang-format on */

enum watch_subject { WATCH_OF_COMMAND, WATCH_OF_JOB, WATCH_OF_JOBS };

struct record_watch_start {
	struct record_header header;
	__u64 clock_offset; /* added to a record's time, gives ns since 1970 */
	__u32 subject;
	char node[NODE_NAME_SIZE];
	char boot_id[BOOT_ID_SIZE];
	__u32 missing_hooks;
	__u16 has_cpu_and_crashes; /* format 1 has neither */
	__u16 has_messages;
	__s32 utc_offset;   /* of the node's time zone, in seconds */
	__u32 has_activity; /* and with it Slurm's state, and Ctrl-C as a signal */
};

struct record_watch_end {
	struct record_header header;
	__u32 cut_short; /* a recording's reader made it up, for want of the real one */
};

struct record_job_start {
	struct record_header header;
	__u32 run;
	__u32 joined_late;
	__u32 only_some_steps;
};

/* MEMORY_PER_EITHER: with one CPU on each node, squeue shows --mem and --mem-per-cpu alike. */
enum memory_unit { MEMORY_UNKNOWN, MEMORY_PER_NODE, MEMORY_PER_CPU, MEMORY_PER_EITHER };

/* What the job is called, and what it asked for. What is not known is 0 or empty. */
struct job_request {
	char name[JOB_NAME_LENGTH + 1];
	char user[USER_NAME_SIZE];
	__u32 array_job;
	__u32 array_task;
	__u32 memory_unit;
	__u64 memory;
	__u64 time_limit; /* ns */
	__u32 het_job;
	__u32 het_offset;
};

/* What Slurm gave the job. */
struct record_allocation {
	struct record_header header; /* with the job's owner */
	__u32 cpus;		     /* on all its nodes; 0 if it is not known */
	__u32 node_count;
	char nodes[NODE_LIST_SIZE]; /* a host list; empty if it is too long, or not known */
	struct job_request request;
};

/* The memory that it asked for on one node; UNKNOWN if that cannot be told, or it is NULL. */
__u64 request_on_node(const struct record_allocation *allocation);

/* A later one is trusted over an earlier one. */
enum state_source {
	STATE_UNKNOWN,
	STATE_OF_STEP,	 /* slurmstepd's notice that it stops a step */
	STATE_OF_SCRIPT, /* what Slurm makes of the script's exit status; never in a record */
	STATE_OF_JOB,	 /* slurmstepd's notice about the job */
	STATE_OF_CONTROLLER,
};

/* How Slurm says that the job ends. */
struct record_slurm_state {
	struct record_header header;
	__u32 source;
	__u32 wait_status; /* plus one; 0 if it is not known */
	char state[SLURM_STATE_SIZE];
};

/* Slurm has measured the job's memory itself, and kills it. Figures that it does not give are 0. */
struct record_memory_kill {
	struct record_header header;
	__u64 used;
	__u64 limit;
	__u32 is_virtual; /* the figures are of address space */
};

/* The function and the line of a crash's code_location. What the file does not have is empty. */
struct record_symbol {
	struct record_header header; /* with the job and its user */
	__u64 inode;
	__u64 offset;
	__u32 line;
	char function[SYMBOL_SIZE];
	char file[SYMBOL_SIZE];
};

/* A tmpfs that the node itself has mounted, and so one that outlasts jobs. */
struct record_filesystem {
	struct record_header header;
	__u32 device;
	char point[SHORT_PATH_SIZE];
};

/* One user's files in a tmpfs that a job found full, the job's own left out. */
struct record_occupant {
	struct record_header header; /* with that user, and the job that found it full */
	__u64 files;
	__u64 bytes;
	__u32 device;
	char largest[SHORT_PATH_SIZE];
	__u32 job; /* that has made or left them; 0 if that is not known */
};

struct record_checkpoint {
	struct record_header header;
	__u32 lacks_segments; /* the recording had no room for them, nor for their mappings */
};

#define EVENT_TYPE_ROOM 24

/* A job's counts so far, for a recording that has not kept all the events behind them. */
struct record_totals {
	struct record_header header;
	__u64 events[EVENT_TYPE_ROOM]; /* by event_type */
	__u64 failures[EVENT_TYPE_ROOM];
	__u64 processes;
	__u64 segments;
	__u64 connects;
	__u64 freed;
	__u64 peak;
	__u64 cpu; /* of the processes that have ended */
};

#define PROGRAM_SIZE 64
#define CODE_SIZE 24

/* What a report says of one run of a job. Times are in ns since 1970. A figure may be UNKNOWN. */
struct record_summary {
	struct record_header header;
	__u64 started;
	__u64 ended; /* or was last seen */
	__u64 cpu;
	__u64 program_cpu; /* by which `program` was chosen */
	__u64 peak;	   /* these two are of the node that used most */
	__u64 limit;
	__u64 input_bytes; /* of the recordings behind it, if it has a file of its own */
	__u32 cpus;	   /* these two are 0 if they are not known */
	__u32 node_count;
	__u8 has_batch_step;
	__u8 is_unfinished;
	__u8 is_plain;	    /* nothing failed in it, not even harmlessly */
	__u8 seeks_deleter; /* so another job's recording may change the cause */
	char outcome[CODE_SIZE];
	char state[SLURM_STATE_SIZE];
	char cause[CODE_SIZE];
	char cause_node[NODE_NAME_SIZE];
	char program[PROGRAM_SIZE];
	char name[JOB_NAME_LENGTH + 1];
	char nodes[256]; /* a host list; empty if it is too long, or not known */
};

struct record_lost {
	struct record_header header;
	__u64 counts[LOSS_COUNT]; /* since the last such record */
};

/* The kernel has no word for "no limit", only a number near 2^63. */
#define UNLIMITED (1ULL << 62)

/* What the job's cgroup is charged for. Any figure may be UNKNOWN. */
struct memory_use {
	__u64 anon;
	__u64 shmem;
	__u64 cache;
	__u64 kernel;
	__u64 limit;
};

/* What shows that a job needs more than it asked for. What is not known is 0. */
struct memory_pressure {
	__u64 request; /* Slurm makes it the soft limit, or memory.high */
	__u64 swap;
	__u64 throttles; /* these two count from the cgroup's start */
	__u64 major_faults;
	__u64 step_request; /* of a step that is over its own, while the job is not */
};

/* Page cache and much of the kernel's memory are given back on demand, so they are no need. */
static inline __u64 memory_need(const struct memory_use *use,
				const struct memory_pressure *pressure)
{
	return use->anon == UNKNOWN || use->shmem == UNKNOWN
		       ? 0
		       : use->anon + use->shmem + pressure->swap;
}

/* Of the job's living processes, as last sampled. */
struct cpu_use {
	__u64 time;
	__u64 running; /* threads that compute or spin, whether or not each has a CPU */
	__u64 blocked; /* processes with a thread that the kernel holds up, as for a disk */
};

struct record_memory {
	struct record_header header;
	struct memory_use use;
	struct cpu_use cpu;
	struct memory_pressure pressure;
};

/* Room for any record. */
union record {
	struct record_header header;
	struct record_cgroup cgroup;
	struct record_fork fork;
	struct record_program program;
	struct record_message message;
	struct record_crash crash;
	struct record_symbol symbol;
	struct record_activity activity;
	struct record_notice notice;
	struct record_slurm_state slurm_state;
	struct record_memory_kill memory_kill;
	struct record_exit exit;
	struct record_oom_kill oom_kill;
	struct record_segment segment;
	struct record_path path;
	struct record_map map;
	struct record_range range;
	struct record_remap remap;
	struct record_connect connect;
	struct record_listen listen;
	struct record_failure failure;
	struct record_signal signal;
	struct record_process process;
	struct record_watch_start watch_start;
	struct record_watch_end watch_end;
	struct record_job_start job_start;
	struct record_allocation allocation;
	struct record_filesystem filesystem;
	struct record_occupant occupant;
	struct record_checkpoint checkpoint;
	struct record_totals totals;
	struct record_interface interface;
	struct record_port_holder port_holder;
	struct record_open open;
	struct record_summary summary;
	struct record_lost lost;
	struct record_memory memory;
};

/* The record is valid only during the call. */
typedef void record_consumer(void *context, const union record *record);

/* Records that wait in a text. They come back no larger than their own size. */
record_consumer keep_record;
void for_each_kept_record(const struct text *kept, record_consumer *consume, void *context);

/* The header of a record that user space makes, about no process. */
struct record_header make_header(int type, size_t size, __u64 time, __u32 job);

/* Replaces the text with the path whose parts are laid out as in a record_path. */
const char *join_path(struct text *path, const char *text, size_t size, __u32 flags);

/* Makes a string of a path as the kernel sent it. */
void join_short_path(struct short_path *path);

/* Replaces the text with the record's whole path. "..." stands where a part is missing. */
const char *record_full_path(const struct record_path *record, struct text *path);

/* For a RECORD_SEGMENT: replaces the text with the segment's name, and gives its kind. */
const char *record_segment_name(const struct record_path *record, struct text *name);
void text_add_sysv_name(struct text *text, __u32 key);

/* As Slurm writes it: batch, 0, 0+1. Nothing for NO_STEP. */
void text_add_step(struct text *text, __u32 step);

/* Reads a step in any letter case, and gives the rest of the text; NULL if there is none. */
const char *scan_step(const char *text, __u32 *step);
