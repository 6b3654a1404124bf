/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the timeline gives to the outputs. Every number is a __u64 that may be UNKNOWN, and every
 * string is raw and may be NULL. Times are ns since 1970. A row is valid only during its call.
 */
#pragma once

#include "timeline/node.h"

/* Recordings hold these numbers, in a record_totals. */
enum event_type {
	EVENT_JOB_START,
	EVENT_JOB_END,
	EVENT_FORK,
	EVENT_EXEC,
	EVENT_EXIT,
	EVENT_CREATE,
	EVENT_RESIZE,
	EVENT_FREE,
	EVENT_MMAP,
	EVENT_MUNMAP,
	EVENT_UNLINK,
	EVENT_CONNECT_START,
	EVENT_CONNECT,
	EVENT_LISTEN,
	EVENT_OOM_KILL,
	EVENT_ERROR,
	EVENT_SIGNAL,
	EVENT_LOST,
	EVENT_RENAME,
	EVENT_RMDIR,
	EVENT_TYPE_COUNT,
};

extern const char *const event_names[EVENT_TYPE_COUNT];

/* The start of every row. */
struct row_job {
	const char *node;
	__u64 job;
	__u64 run;
	const struct node_facts
		*facts; /* these, and the node's name, last as long as the timeline */
	__u64 instance; /* tells apart the jobs of a replay that have one id */
};

struct row_process {
	__u64 step;
	__u64 pid;
	__u64 ppid;
	__u64 uid;
	const char *comm;
	const char *program; /* its script, or else its file, without the directory */
	__u64 rank;
};

#define LARGEST_HOLDERS 4

/* Segments that have no name left, and are alive. */
struct pile {
	__u64 count;
	__u64 resident; /* as last seen */
	__u64 deleted_ever;
	bool grew; /* with the deletions, rather than turning over */
	__u64 most_by_one_creator;
	__u64 let_go; /* their creators no longer map them */
	struct {
		__u64 segment;
		__u64 since;
	} oldest, newest;
	bool is_untimed; /* some were found without a name, and lost it before their `since` */
	char name[SHORT_PATH_SIZE]; /* the newest's */
	struct pile_holder {
		__u32 pid;
		char comm[COMM_SIZE + 1];
		__u64 count;
	} holders[LARGEST_HOLDERS]; /* of the most first */
	size_t holder_count;	    /* of all */
};

enum sender {
	SENDER_NONE,
	SENDER_KERNEL,
	SENDER_JOB,
	SENDER_MANAGER, /* slurmstepd, `shmwatch run`, or the terminal */
	SENDER_OUTSIDER,
};

/* What a process last wrote to standard error. A stream that it did not use is "", at time 0. */
struct message {
	const char *errors;
	const char *output; /* through descriptor 1, if that was the same open file */
	__u64 errors_time;
	__u64 output_time;
	bool is_discarded;
};

/* Both streams, the one written last at the end. To be freed. */
char *whole_message(const struct message *message);

struct event {
	struct row_job of;
	enum event_type type;
	const char *event; /* the type's name */
	__u64 time;
	__u64 elapsed;
	struct row_process process;
	__u64 segment;
	const char *name;
	__u64 address;
	__u64 bytes;
	__u64 resident;
	struct endpoint local;
	struct endpoint remote;
	__u64 error;  /* 0 on success */
	__u64 status; /* as from wait(); for a signal, as if it had killed */
	__u64 duration;
	__u64 actor_job; /* NO_JOB: outside every job */
	const char *detail;

	/* No column shows these. */
	const struct segment_row *life; /* of the segment, so far */
	const struct pile *pile;	/* when room runs out, and at an exit if it has grown */
	bool is_top;   /* at an exec, signal or exit: Slurm or `run` started this process */
	bool is_found; /* a mapping or a listener that was there already */
	union {
		bool sibling_is_unreaped; /* of a fork */
		bool is_shell_script;	  /* of an exec: by its #! line */
		__u32 network;		  /* of a connect or a listen: its namespace */
		struct {
			struct shortage shortage;
			enum call call;
			enum failure_subject subject;
			__u32 sysv;	    /* the key or the id */
			__u32 mount_length; /* of `name`, with a slash; 0 if it is not known */
		} failed;		    /* EVENT_ERROR */
		struct {
			enum sender sender;
			__u32 sender_pid;
			__u64 sender_uid;
			char sender_comm[COMM_SIZE];
			__u64 offset;	  /* of a SIGBUS in its segment */
			__u64 tmpfs_size; /* at a SIGBUS; else 0 */
			__u64 tmpfs_free;
		} signal;
		struct {
			struct rss rss;
			__u64 swap;
			enum oom_scope scope;
		} oom;
		struct {
			__u64 peak_rss;
			__u64 cpu;
			const struct message *message; /* these two may be NULL */
			const struct crash *crash;
		} exit;
		struct {
			const __u64 *counts; /* by enum loss */
			bool are_its_own;    /* and not perhaps any job's */
		} lost;
	};
};

bool event_is_failure(const struct event *event);
/* An unlink, a rename or an rmdir. */
bool event_is_removal(const struct event *event);

struct segment_row {
	struct row_job of;
	__u64 segment;
	const char *kind;
	const char *name;
	__u64 creator_pid;
	__u64 created;
	__u64 first_mapped;
	__u64 unlinked;
	__u64 last_unmapped;
	__u64 freed;
	__u64 bytes;
	__u64 peak_resident;
	__u64 mappers;
	const char *state;

	/* No column shows these. */
	__u64 id; /* the kernel's */
	struct segment_identity identity;
	bool is_huge;
	bool is_named; /* still, as the row is given */
	__u64 resident;
	__u64 piled_since; /* when it lost its last name; 0 if it has one, or never had */
	__u64 map_calls;
	__u64 mappings;
	const struct event *creation; /* if it is left with the name that it was made with */
};

struct connection_row {
	struct row_job of;
	struct row_process process;
	__u64 started;
	__u64 duration;
	struct endpoint local;
	struct endpoint remote;
	const char *interface;
	__u64 error;
};

/* A connect that has long had no answer, when its process fails or its job is stopped. */
struct waiting_row {
	struct event start;
	__u64 time;
};

struct allocation_row {
	struct row_job of;
	const struct record_allocation *allocation;
};

struct process_row {
	struct row_job of;
	struct row_process process;
	__u64 started;
	__u64 ended;
	__u64 status;
	__u64 peak_rss;
	__u64 cpu;
	bool outlasts_watch; /* no column shows it */
};

struct memory_row {
	struct row_job of;
	__u64 time;
	struct memory_use use;
	__u64 shmem_deleted;
	__u64 cpu; /* of the job on this node, so far */

	/* No column shows these. */
	__u64 deleted; /* shmem_deleted without anonymous memory, which never had a name */
	struct memory_pressure pressure;
	bool is_blocked; /* the kernel holds up some thread of it */
};

/* A change in what a process does; or what it has written, when it is stuck or ends badly. */
struct activity_row {
	struct row_job of;
	struct row_process process;
	__u64 time;
	__u64 started;
	__u64 progress_time; /* these two are 0 if it never has */
	__u64 write_time;
	const struct record_activity *activity; /* one of these two is NULL */
	const struct message *message;
};

/* A process's memory, when it has changed. */
struct rss_row {
	struct row_job of;
	__u32 pid;
	__u64 time;
	struct rss rss;
};

/* One hold of one process on a segment; or a segment that none of the job's processes holds. */
struct holder_row {
	struct row_job of;
	__u64 time;
	__u64 segment;
	const char *kind;
	const char *name;
	const char *state;
	__u64 device;
	__u64 inode;
	__u64 bytes;
	__u64 resident;
	struct row_process process;
	const char *how;
	__u64 address;
	__u64 length;
};

struct share {
	__u32 pid;
	char program[PROGRAM_SIZE];
	struct rss rss;
	__u64 held; /* what of that cannot be reclaimed */
};

#define LARGEST_OTHERS 2

/* Who held the memory at a job's first OOM kill. All but the victim's is from the last sample. */
struct oom_account {
	struct share victim;
	struct share others[LARGEST_OTHERS]; /* the largest first */
	size_t other_count;		     /* of all that were sampled */
	struct memory_row memory;	     /* its time is 0 if there was no sample */
	__u64 time;
};

/* The first by Slurm itself. Figures that it did not give are 0. */
struct memory_kill {
	__u64 time; /* 0 if there was none */
	__u64 used;
	__u64 limit;
	bool is_virtual;
};

struct tally {
	__u64 count;
	__u64 bytes;
};

/* Memory that cannot be reclaimed. Any figure may be UNKNOWN. */
struct peaks {
	__u64 limit;
	__u64 at_least;
	__u64 at_most;
	__u64 anon;
	__u64 shmem;
	__u64 swap;    /* the bounds above include it */
	__u64 request; /* on this node; a site may set the limit above it, or set none */
};

#define CURVE_POINTS 64

/* The most memory in each of equal spans of time, from the job's start; 0 where none was seen. */
struct memory_curve {
	__u64 span;
	__u64 bytes[CURVE_POINTS];
};

/* How Slurm ended the job, as far as this node knows. */
struct job_end {
	enum state_source source;
	char state[SLURM_STATE_SIZE]; /* empty if it is not known */
	__u64 status;		      /* the script's, as from wait() */
	__u64 stop_time;	      /* when Slurm said that it stops the job; 0 if it did not */
	__u64 step_stop_time;	      /* the same for its last step */
	bool step_timed_out;
	bool is_out_of_memory; /* slurmstepd said so */
	bool is_batch;	       /* else the status is that of srun's or salloc's command */
};

struct job_summary {
	struct row_job of;
	bool ended;
	bool joined_late;
	bool only_some_steps;
	bool is_unseen;	     /* nothing of it has been recorded since the daemon was down */
	bool lacks_segments; /* its recording had no room to follow them all */
	bool cut_short;	     /* its recording is */
	const struct record_allocation *allocation; /* may be NULL */
	const struct pile *pile;
	struct job_end end;
	__u64 cpu;
	double peak_cpus; /* the most that it used, or had threads ready for, between two samples */
	struct peaks peaks;
	struct memory_curve curve;
	__u64 time;
	__u64 elapsed;
	__u64 events[EVENT_TYPE_COUNT];
	__u64 failures[EVENT_TYPE_COUNT];
	__u64 losses[LOSS_COUNT];
	__u64 processes;
	__u64 programs_of_32_bits;
	__u64 segments;
	__u64 connects;
	__u64 freed;
	struct oom_account oom;
	struct memory_kill memory_kill;
	struct tally named;   /* left when the job or the watch ended */
	struct tally deleted; /* the same, without a name */
};

enum row_kind {
	ROW_EVENT,
	ROW_SEGMENT,
	ROW_CONNECTION,
	ROW_PROCESS,
	ROW_MEMORY,
	ROW_HOLDER,
	ROW_WAITING,
	ROW_ACTIVITY,
	ROW_RSS,
	ROW_ALLOCATION,
	ROW_SUMMARY,
};

/* An object's row comes when its life ends, or else with the end of its job or of the watch. */
typedef void row_consumer(void *context, enum row_kind kind, const void *row);

/* A copy of an event that outlasts its call, but for what it points to other than strings.
 * Start from {0}; it may be filled again and again. */
struct kept_event {
	struct event event; /* its `event` is NULL while it is empty */
	struct text strings;
};

void keep_event(struct kept_event *kept, const struct event *event);
void kept_event_free(struct kept_event *kept);
