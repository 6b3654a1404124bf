/* SPDX-License-Identifier: GPL-2.0-only */
/* The timeline's state, shared by the files of this folder and by nothing else. */
#pragma once

#include "base/tables.h"
#include "timeline/timeline.h"

#define RECENT_EXITS 1024
#define RECENT_LISTENERS 4096

#define RECENT_QUESTIONS 16
#define RECENT_DEVICES 256
/* Each is an eighth above the last, which takes them past 16 million segments. */
#define PILE_RECORDS 140

/* The time from the start of one living object to that of the next. See peaks.c. */
struct span {
	__u64 rise;
	struct span *prev, *next;
};

struct overlap {
	struct span *spans;
	__u64 before_first;
	__u64 in_last;
};

/* The job's segments that have no name, in the order that they lost it. */
struct piled {
	struct use *uses;
	__u64 count;
	__u64 ever;
	struct {
		__u64 ever;
		__u64 count;
	} records[PILE_RECORDS];
	size_t record_count;
	__u64 count_at_exit;
	__u64 measured; /* when, for a shortage */
};

/* The evidence for a job_end. Times are 0 until the thing has happened. */
struct ending {
	struct record_slurm_state said[STATE_OF_CONTROLLER + 1]; /* by its source */
	__u64 continued;					 /* Slurm's last SIGCONT */
	bool notice_follows_sigcont;
	__u64 srun_refused;	   /* because the job is ending */
	bool script_was_signalled; /* by Slurm, to stop */
	__u64 script_ended;
	bool is_out_of_memory;
};

struct job {
	__u32 id;
	__u64 started;
	bool unconfirmed; /* by the checkpoint in progress, as in the objects below */
	struct record_allocation *allocation;
	struct piled piled;
	struct overlap overlap;
	__u64 watermark;	  /* the cgroup's, which includes page cache */
	__u64 peak_kernel_memory; /* in the samples */
	__u64 waiting_listed;
	struct record_oom_kill last_oom_kill;
	struct job_summary summary;
	struct ending ending;
	__u64 ended_cpu;	   /* of the processes that are gone */
	__u64 rate_time, rate_cpu; /* the sample from which the next rate is taken */
	struct memory_row memory;  /* the last sample */
	UT_hash_handle hh;
};

/* One job's dealings with a segment. */
struct use {
	struct job *job; /* NULL once its row is written; only stale mappings then keep it */
	struct segment *segment;
	struct segment_row row;
	__u64 *mappers; /* the serials of processes, ascending */
	bool holder_listed;
	struct span span;

	/* As its `create` event had them. */
	struct row_process creator;
	char creator_comm[COMM_SIZE + 1];
	__u64 bytes_at_creation;
	__u64 resident_at_creation;

	struct use *pile_prev, *pile_next;
	__u64 counted_for; /* these two serve measure_pile() */
	bool creator_holds;

	struct use *next;
};

struct other_name {
	__u64 id;
	char *path;
};

struct segment {
	__u64 id;     /* the kernel's */
	__u64 number; /* ours; 0 until a job uses it */
	const char *kind;
	char *name;
	__u64 name_id;
	struct other_name *other_names; /* if it has several links */
	size_t other_name_count;
	struct segment_identity identity;
	bool is_huge;
	bool is_internal;
	bool renamed;
	bool is_unfollowed; /* since the daemon was restarted */
	bool unconfirmed;
	bool found_nameless; /* by the last sample, although we saw no unlink */
	bool is_sysv;
	bool named;
	__u64 bytes;
	__u64 resident;
	struct use *uses;
	/* The pages go before the call that released them returns; the `free` waits for it. */
	struct record_segment *early_free;
	/* The unlink that found it gone. Our own question may report the end before it does. */
	struct record_header fatal_unlink;
	bool in_doubt;
	bool newly_in_doubt;
	struct segment *prev, *next; /* among those in doubt, the newest last */
	UT_hash_handle hh;
	UT_hash_handle by_name;
};

/* Shared by processes after vfork or CLONE_VM. */
struct address_space {
	void *mappings; /* a tsearch tree */
	size_t users;
	__u32 owner; /* the pid that the others borrow it from */
	__u64 memory_id;

	/* A fork copies the mappings some time before it is reported. Other threads go on
	 * meanwhile. */
	__u64 changed;
	__u64 forked;
	__u32 last_child;
};

struct process {
	__u32 pid;
	__u64 serial;
	struct job *job;
	struct process_row row;
	char comm[COMM_SIZE + 1];
	char program[PROGRAM_SIZE]; /* empty if its exec was not seen */
	bool is_named_for_exec;	    /* a RECORD_PROGRAM has come for the next */
	bool is_shell_script;
	struct record_message *message; /* these two wait for its exit */
	struct crash *crash;
	__u64 kernel_memory;
	struct address_space *space; /* NULL until it is needed */
	bool oom_killed;
	bool forked; /* by a process of the job */
	bool unconfirmed;
	struct span span;
	struct question if_it_fails;
	__u64 started; /* by the kernel's clock, if known */

	/* From the last sample. */
	bool sampled;
	struct rss rss;
	struct text activity; /* its record, encoded, as that takes a tenth of the room */
	__u64 *descriptors;   /* the ids of segments */
	size_t descriptor_count;

	bool needs_snapshot;
	bool in_snapshot;
	__u64 snapshot_time;
	UT_hash_handle hh;
};

struct connection {
	__u64 id;
	struct job *job;
	struct connection_row row;
	char comm[COMM_SIZE + 1];
	char interface[INTERFACE_SIZE + 1];
	__u32 network;
	__u64 noticed;
	bool unconfirmed;
	UT_hash_handle hh;
};

struct timeline {
	row_consumer *consume;
	void *context;
	struct node_facts node;
	bool in_checkpoint;
	__u64 clock_offset;
	__u64 instance;

	/* The record being handled. */
	const struct record_header *header;
	char comm[COMM_SIZE + 1];
	__u64 time; /* ns since 1970; never goes back */
	struct text path;
	struct text errors, output;

	struct job *jobs;
	struct process *processes;
	struct connection *connections;
	struct segment *segments;
	struct segment *segments_by_name;
	struct segment *in_doubt;
	bool snapshots_needed;
	bool has_lost;
	bool has_unfollowed;
	__u64 recent_listeners[RECENT_LISTENERS];
	__u64 *last_segment_number;
	__u64 own_last_segment_number;
	__u64 last_count; /* of one process's holds */
	struct {
		struct question question;
		__u64 time;
		bool taken;
	} questions[RECENT_QUESTIONS];
	size_t open_questions;
	__u32 devices[RECENT_DEVICES]; /* the most recent first */
	size_t device_count;
	__u64 last_process_serial;
	struct {
		__u32 pid;
		__u64 started;
		bool oom_killed;
	} recent_exits[RECENT_EXITS];
};

/* The detail of a munmap that was not seen, but must have happened. */
#define HOW_UNSEEN "unseen"

/* timeline.c */

/* The job of the current record's process, if that process is watched. */
struct job *watched_job(struct timeline *timeline);

/* An event in the job's timeline, at the current record's time and about its process. */
struct event begin_event(struct timeline *timeline, struct job *job, enum event_type type);
/* One that was given earlier, made anew. */
struct event begin_past_event(struct timeline *timeline, struct job *job, enum event_type type,
			      __u64 time, const struct row_process *process);
void set_actor(struct event *event, const struct record_header *header, const char *comm);
struct row_process row_process_of(const struct record_header *header, const char *comm);
void emit(struct timeline *timeline, struct job *job, const struct event *event);

struct job *find_job(struct timeline *timeline, __u32 id);
void close_job(struct timeline *timeline, struct job *job, bool ended);

/* questions.c */
void note_device(struct timeline *timeline, __u32 device);
void ask(struct timeline *timeline, struct question question);

/* checkpoints.c */
void on_totals(struct timeline *timeline, const struct record_totals *record);
void on_checkpoint_begin(struct timeline *timeline);
void on_checkpoint_end(struct timeline *timeline);

/* peaks.c */
void begin_span(struct job *job, struct span *span);
void end_span(struct job *job, struct span *span, __u64 peak);
void raise_peak(__u64 *peak, __u64 bytes);
void note_exit_memory(struct process *process, const struct record_exit *record);
void finish_peaks(struct job *job);

/* pile.c */
void add_to_pile(struct timeline *timeline, struct use *use);
void remove_from_pile(struct use *use);
/* These fill in `pile` and give it; or NULL if it is too small, or has been told just before. */
const struct pile *measure_pile(struct timeline *timeline, struct job *job, struct pile *pile);
const struct pile *pile_at_exit(struct timeline *timeline, struct process *process,
				struct pile *pile);
const struct pile *pile_at_shortage(struct timeline *timeline, struct job *job, struct pile *pile);

/* processes.c */
bool is_top(struct timeline *timeline, const struct process *process);
void close_unseen(struct timeline *timeline, struct process *process);

/* The current record's process, added if it is new; NULL if it is not watched. */
struct process *current_process(struct timeline *timeline);
struct process *find_process(struct timeline *timeline, __u32 pid);

/* The same, but never added: what is found by looking may arrive after the process's exit. */
struct process *known_process(struct timeline *timeline);
struct process *oom_victim(struct timeline *timeline, struct process *stand_in);
void request_snapshot(struct timeline *timeline, struct process *process);
void on_adopt(struct timeline *timeline);
void on_process_gone(struct timeline *timeline);
void on_fork(struct timeline *timeline, const struct record_fork *record);
void on_program(struct timeline *timeline, const struct record_program *record);
void on_exec(struct timeline *timeline, const struct record_path *record);
void on_exit_record(struct timeline *timeline, const struct record_exit *record);
void close_processes(struct timeline *timeline, struct job *job);

/* messages.c */

void on_message(struct timeline *timeline, const struct record_message *record);
void on_crash(struct timeline *timeline, const struct record_crash *record);
/* Its texts are valid until the next call. */
struct message read_message(struct timeline *timeline, const struct record_message *record);

/* activity.c */

void on_activity(struct timeline *timeline, const struct record_activity *record);
/* Call when a living process's message has come. */
void tell_message(struct timeline *timeline, const struct process *process);
/* False if it has none. */
bool read_activity(const struct process *process, union record *record);
/* Gives the job's CPU time so far. */
__u64 note_cpu_use(struct timeline *timeline, struct job *job, struct cpu_use use);

/* endings.c */

void on_slurm_state(struct timeline *timeline, const struct record_slurm_state *record);
/* Takes every exit, and the execs and signals of the processes that Slurm started. */
void follow_script(struct job *job, const struct event *event);
void finish_ending(struct timeline *timeline, struct job *job);

/* inspections.c */

void on_process(struct timeline *timeline, const struct record_process *record);
void on_descriptor(struct timeline *timeline, const struct record_segment *record);
void on_process_done(struct timeline *timeline);
void list_holders(struct timeline *timeline, struct job *job);

/* memory.c */

void on_memory(struct timeline *timeline, struct job *job, const struct record_memory *record);
/* For a job that ended before its first sample. */
void add_only_memory_row(struct timeline *timeline, struct job *job);
void on_oom_kill(struct timeline *timeline, const struct record_oom_kill *record);

/* failures.c */

void on_call_failed(struct timeline *timeline, const struct record_failure *record);
void on_path_failed(struct timeline *timeline, const struct record_path *record);
void on_signal(struct timeline *timeline, const struct record_signal *record);

/* segments.c */

struct segment *find_segment(struct timeline *timeline, __u64 id);
struct use *find_use(const struct segment *segment, const struct job *job);
struct use *use_segment(struct timeline *timeline, struct segment *segment, struct job *job);
struct event begin_segment_event(struct timeline *timeline, struct use *use, enum event_type type);
void update_segment(struct segment *segment, const struct segment_state *state);

/* Call when a segment loses a name or a mapping. It may free the segment. */
void review_segment(struct timeline *timeline, struct segment *segment);
void release_use(struct timeline *timeline, struct use *use);

void on_segment(struct timeline *timeline, const struct record_path *record);
void on_resize(struct timeline *timeline, const struct record_segment *record);
bool sample_is_news(struct timeline *timeline, const struct record_segment *record);
void on_sample(struct timeline *timeline, const struct record_segment *record);
void on_free(struct timeline *timeline, const struct record_segment *record);
void free_unseen(struct timeline *timeline, struct segment *segment);
void close_segments(struct timeline *timeline, struct job *job);
void forget_segments(struct timeline *timeline);

/* names.c */

void set_name(struct timeline *timeline, struct segment *segment, const char *name, bool named);
void drop_name(struct timeline *timeline, struct segment *segment);
void on_unlink(struct timeline *timeline, const struct record_path *record);
void on_removal(struct timeline *timeline, const struct record_path *record, enum event_type type);
void on_name(struct timeline *timeline, const struct record_path *record);

/* address_space.c */

#define EVERYWHERE 0, ~0ULL

struct mapping {
	__u64 start;
	__u64 end;
	__u64 origin;	  /* where the call put it, which is how shmdt names it after any split */
	__u64 attachment; /* the kernel's file for it; shmat makes one for each call */
	struct use *use;
	bool dont_fork;
	bool found;	  /* by a snapshot, perhaps ahead of the call that made it */
	bool unconfirmed; /* by the snapshot in progress */
};

struct address_space *space_of(struct process *process);

/* The lowest mapping that overlaps the range; and the same, split from any part of it outside. */
struct mapping *first_in(const struct process *process, __u64 start, __u64 end);
struct mapping *isolate_first(struct process *process, __u64 start, __u64 end);

/* Adds a hold on its segment. */
void insert_mapping(struct process *process, struct mapping mapping);

/* Leaves its hold on the segment to the caller. */
void remove_mapping(struct process *process, struct mapping *mapping);

/* Takes in the pieces after it, up to `end`, that madvise has split from it. */
void rejoin(struct process *process, struct mapping *mapping, __u64 end, bool for_fork);

/* mappings.c */

/* Until a snapshot or a call confirms them; those that none does are then taken to have gone. */
void doubt_mappings(struct process *process);
void drop_unconfirmed_mappings(struct timeline *timeline, struct process *process);

void inherit_mappings(struct timeline *timeline, struct process *child, struct process *parent,
		      const struct record_fork *record);

/* `how` is NULL when the end was not seen, and then there are no events. */
void leave_address_space(struct timeline *timeline, struct process *process, const char *how);
void on_map(struct timeline *timeline, const struct record_map *record);
void on_unmap(struct timeline *timeline, const struct record_range *record);
void on_advise(struct timeline *timeline, const struct record_range *record);
void on_remap(struct timeline *timeline, const struct record_remap *record);

/* connections.c */

void on_connect_start(struct timeline *timeline, const struct record_connect *record);
void on_connect_end(struct timeline *timeline, const struct record_connect *record);
void on_listen(struct timeline *timeline, const struct record_listen *record);
/* Of one process, or of all if `pid` is UNKNOWN. */
void list_waiting(struct timeline *timeline, struct job *job, __u64 pid);
void close_connection(struct timeline *timeline, struct connection *connection);
void close_connections(struct timeline *timeline, struct job *job);
