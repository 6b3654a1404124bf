/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The stream of records for the jobs that are wanted: the kernel's, with a job and a step in place
 * of each cgroup, and those that say what was lost.
 */
#pragma once

#include "activity/sampler.h"
#include "capture/host_names.h"
#include "capture/mount_views.h"
#include "capture/symbols.h"
#include "engine/job_table.h"
#include "slurm/notices.h"

struct stream {
	struct probes *probes;
	__u64 ring_size;
	struct hierarchies hierarchies;
	struct job_table jobs;
	struct host_names hosts;
	struct mount_views views;
	struct symbols symbols;
	struct sampler sampler;
	struct notice_reader notices;
	bool has_messages;
	record_consumer *consume;
	void *context;
	__u64 clock_offset;
	__u32 asker; /* the job that the kernel is being asked for, or NO_JOB */

	/* Called ahead of the first record of a job that has not been started. */
	void (*start_job)(void *context, struct tracked_job *job);
	void *start_context;

	/* While a job's records come before we know if it is wanted, all records wait, in order. */
	struct text backlog;

	__u64 losses_told[LOSS_COUNT];
	__u64 losses_renewed;
	__u64 losses_quiet_until; /* a flood gives one row a second */
	bool lost_since_scan;
	bool is_behind; /* the last drain found much in the ring */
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

bool stream_has_live_job(const struct stream *stream);

/* Tells of any loss now rather than in a while. */
void stream_tell_losses(struct stream *stream);

/* Passes on what waited for jobs that have now been decided. */
void stream_release(struct stream *stream);

/* Since when the backlog has waited for this job; NEVER if it waits for another, or for none. */
__u64 stream_blocked_since(const struct stream *stream, const struct tracked_job *job);

/* Sends a record that user space made. It goes ahead of any backlog. */
void stream_send(struct stream *stream, const struct record_header *header);

/* Brings the table of jobs up to date with the cgroup filesystems. */
void stream_scan(struct stream *stream);

/* Sends the last record. */
void stream_end(struct stream *stream);
