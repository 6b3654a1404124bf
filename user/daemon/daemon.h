/* SPDX-License-Identifier: GPL-2.0-only */
/* The daemon's parts. Each job has a recorder of its own, which the router feeds from one stream.
 */
#pragma once

#include "cli/upkeep.h"
#include "daemon/publisher.h"
#include "daemon/thinner.h"
#include "findings/report.h"
#include "slurm/squeue.h"
#include "store/ledger.h"

#define NO_OWNER 0xffffffffU
#define RECENT_RUNS 4096

struct daemon_options {
	const char *directory;
	const char *publish;
	const char *textfile;
	struct capture_options capture;
	struct disk_limits limits;
	__u64 job_limit;
	bool job_labels;
	bool no_squeue;
};

/* What is counted for a job, and summed for the node. */
struct counts {
	__u64 failed_connects;
	__u64 oom_kills;
	__u64 losses[LOSS_COUNT];
};

struct recorder {
	__u32 job;
	struct daemon *daemon;
	struct recording_name name;

	/* Until the owner and the run are known, records wait here. */
	struct text held;
	__u64 began;
	bool has_answer; /* from Slurm, or none will come */

	struct timeline *timeline; /* NULL while they wait */
	struct analysis *analysis;
	struct upkeep upkeep;
	struct thinner thinner;
	struct writer writer;
	struct text blocks;
	struct disk_file *file;
	__u64 flushed;
	bool is_replaying; /* its own recording, after a restart */
	bool has_ended;
	__u64 last_time; /* of its records, on the monotonic clock */

	struct stake *stakes;
	struct memory_row memory;
	struct counts counts;
	UT_hash_handle hh;
};

struct daemon {
	const struct daemon_options *options;
	struct hierarchies hierarchies;
	struct stream stream;
	struct inspector inspector;
	char *node_names;
	char node[NODE_NAME_SIZE];
	struct node_facts facts;
	__u32 network;

	struct recorder *recorders;
	struct followed *followed; /* the segments, with who is interested in each */
	struct disk disk;
	struct publisher publisher;

	/* The roster. */
	struct command question;
	char asking_of[CGROUP_TEXT_SIZE]; /* a job's name; empty if no question is open */
	__u64 asking_since;
	__u64 slurm_failed; /* when last it did; 0 if it has answered since */
	__u64 scanned;
	struct {
		__u32 job;
		__u32 run;
	} recent_runs[RECENT_RUNS];

	struct inventory ledger;
	bool ledger_changed;
	__u64 next_ledger_check;

	struct counts counts; /* of the jobs that have ended */
	__u64 jobs_recorded;
	__u64 findings[FINDING_CODE_COUNT][NOTE + 1];
	struct worker textfile_worker;
	__u64 next_metrics;
};

/* recorder.c */
struct recorder *find_recorder(const struct daemon *daemon, __u32 job);
struct recorder *recorder_new(struct daemon *daemon, __u32 job);
/* Its context is the recorder. The record is the job's own, or about a segment that it knows. */
record_consumer recorder_put;
/* Opens the recording if it has waited long enough, or `must`; and writes what is due. */
void recorder_flush(struct recorder *recorder, bool must);
/* NULL unless its job may still be running. */
struct recorder *recorder_resume(struct daemon *daemon, const struct recording_name *name);
void recorder_close(struct recorder *recorder, bool is_finished);

/* router.c */
/* Its context is the daemon. */
record_consumer route_record;
void note_stake(struct recorder *recorder, __u64 id);
void drop_stake(struct recorder *recorder, __u64 id, bool still_exists);
void drop_all_stakes(struct recorder *recorder);

/* roster.c */
void roster_begin(struct daemon *daemon);
/* Starts and ends jobs. Gives when to call again, at the latest. */
__u64 roster_step(struct daemon *daemon);

/* leftovers.c */
void note_leftover(struct daemon *daemon, const struct segment_row *row);
/* Its context is the daemon. */
void name_owning_jobs(void *context, struct inventory *inventory, __u32 device);
void keep_ledger(struct daemon *daemon);

/* metrics.c */
void count_event(struct counts *counts, const struct event *event);
void count_findings(struct daemon *daemon, const struct report *report);
void add_counts(struct counts *sum, const struct counts *more);
void text_add_metrics(struct text *text, const struct daemon *daemon);
