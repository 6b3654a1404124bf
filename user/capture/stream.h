/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The stream of records for the jobs that are wanted: the kernel's, with a job and a step in place
 * of each cgroup, and those that say when jobs start and end and what was lost.
 */
#pragma once

#include "activity/sampler.h"
#include "capture/job_table.h"
#include "capture/mount_views.h"
#include "capture/symbols.h"
#include "slurm/notices.h"

/* How long records wait for a SLUID's job id. slurmstepd has its title before it has a task. */
#define NAMING_TIMEOUT (2 * SECOND)

struct stream {
	struct probes *probes;
	struct job_table jobs;
	struct mount_views views;
	struct symbols symbols;
	struct sampler sampler;
	struct notice_reader notices;
	bool has_messages;
	record_consumer *consume;
	void *context;
	__u64 clock_offset;

	/* While a job's records come before we know if it is wanted, all records wait, in order. */
	struct text backlog;
	__u64 backlog_since;

	__u64 losses_told[LOSS_COUNT];
	__u64 losses_renewed;
	__u64 losses_quiet_until; /* a flood gives one row a second */
	bool lost_since_scan;
	__u64 losses_of_jobs_told;
	union record copy;
};

/* False, with a message, on failure. Either way, close it. */
bool stream_open(struct stream *stream, const struct settings *settings, bool verbose,
		 record_consumer *consume, void *context);
/* Sends the first records, which tell of the node. */
void stream_begin(struct stream *stream, const char *node, enum watch_subject subject);
void stream_close(struct stream *stream);

/* Passes on all that has happened so far, and gives the bytes that the ring held. */
size_t stream_drain(struct stream *stream);

/* The same, and tells of any loss now rather than in a while. */
void stream_tell_losses(struct stream *stream);

/* Whether the job, or any if it is NO_JOB, has lost records since this was last asked. */
bool stream_take_mending(struct stream *stream, __u32 job);

/* Passes on what waited for jobs that have now been decided. */
void stream_release(struct stream *stream);

/* Whether the job has an id by now. One that will get none is decided against. */
bool stream_learn_id(struct stream *stream, struct tracked_job *job);

/* Sends a record that user space made. Nothing may be waiting in the backlog. */
void stream_send(struct stream *stream, const struct record_header *header);

/* Brings the table of jobs up to date with the cgroup filesystems. */
void stream_scan(struct stream *stream, const struct hierarchies *hierarchies);

void stream_start_job(struct stream *stream, struct tracked_job *job);
void stream_end_job(struct stream *stream, struct tracked_job *job, __u64 time);
void stream_end(struct stream *stream);
