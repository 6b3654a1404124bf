/* SPDX-License-Identifier: GPL-2.0-only */
/* A job's timeline and recording. */
#pragma once

#include "daemon/counts.h"
#include "daemon/leftovers.h"
#include "daemon/segment_users.h"
#include "daemon/thinner.h"
#include "engine/engine.h"

/* All of them, and what they share. */
struct recorders {
	struct engine *engine;
	struct disk *disk;
	struct leftovers *leftovers;
	__u64 job_limit;
	struct node_name *node;
	struct node_facts facts;
	__u32 network;
	struct segment_users users;

	struct recording_name *left_open; /* by earlier daemons, of any node */
	size_t left_open_count;
	struct recorder *live;
	struct recorder *ended; /* yet to be closed, as the engine may be at work on them */
	struct counts counts;	/* of the closed ones */
	__u64 jobs_recorded;
	__u64 findings[FINDING_CODE_COUNT][NOTE + 1];
};

/* A file of a tmpfs that the job has only opened. */
struct opened {
	struct item_key key;
	UT_hash_handle hh;
};

struct recorder {
	__u32 job;
	struct recorders *all;
	struct recording_name name;

	/* Until the owner and the run are known, records wait here. */
	struct text held;
	__u64 began;
	bool has_answer; /* from Slurm, or none will come */

	struct timeline *timeline; /* NULL while they wait */
	struct analysis *analysis;
	struct reconciler reconciler;
	struct thinner thinner;
	struct writer writer;
	struct text blocks;
	struct disk_file *file; /* NULL for a job that is not to be recorded */
	__u64 flushed;
	bool is_repeat; /* an earlier daemon has counted and logged these events */
	bool has_ended;

	struct segment_user *uses;
	struct opened *opened;
	bool has_missed_uses;
	struct memory_row memory;
	struct record_summary summary; /* once it has ended */
	struct counts counts;
	struct recorder *next_ended;
	UT_hash_handle hh;
};

/* Among the live ones. */
struct recorder *find_recorder(const struct recorders *all, __u32 job);
struct recorder *recorder_new(struct recorders *all, __u32 job);

/* Its context is the recorder. The record is the job's own, or about a segment that it knows. */
record_consumer recorder_put;

void recorder_note_open(struct recorder *recorder, const struct record_open *record);

/* For the engine's policy, with the struct recorders as their context. */
void recorders_take_answer(void *context, struct tracked_job *job, const struct job_part *part);
struct reconciler *recorders_reconciler_of(void *context, const struct tracked_job *job);

/* Goes on with the recordings that were left open under this name of the node. */
void recorders_resume(struct recorders *all, const char *node);

/* Between the engine's turns: writes what is due, and closes those that have ended. Says if any
 * had. */
bool recorders_flush(struct recorders *all);

/* The recordings of running jobs stay open, for the next daemon to go on with. */
void recorders_close(struct recorders *all);
