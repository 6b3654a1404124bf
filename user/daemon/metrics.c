// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/metrics.h"

#include "findings/status.h"

static const char *const loss_labels[LOSS_COUNT] = {
	[LOSS_RING] = "ring",
	[LOSS_CGROUP_TABLE] = "cgroup_table",
	[LOSS_SEGMENT_TABLE] = "segment_table",
	[LOSS_SHARER_TABLE] = "sharer_table",
	[LOSS_CONNECT_TABLE] = "connect_table",
	[LOSS_MOUNT_TABLE] = "mount_table",
	[LOSS_UNREADABLE] = "unreadable",
	[LOSS_HOOK_BUSY] = "hook_busy",
	[LOSS_BACKLOG] = "backlog",
	[LOSS_INTERFACE_TABLE] = "interface_table",
	[LOSS_DOWNTIME] = "downtime",
	[LOSS_WRITER_TABLE] = "writer_table",
	[LOSS_CRASH_TABLE] = "crash_table",
	[LOSS_THREAD_TABLE] = "thread_table",
};

/* As Prometheus has it, a counter's name ends in _total. */
static void add_head(struct text *text, const char *name, const char *help)
{
	text_add_format(text, "# HELP shmwatch_%s %s\n# TYPE shmwatch_%s %s\n", name, help, name,
			strstr(name, "_total") ? "counter" : "gauge");
}

static void add_metric(struct text *text, const char *name, const char *help, __u64 value)
{
	add_head(text, name, help);
	text_add_format(text, "shmwatch_%s %llu\n", name, value);
}

enum figure { SHARED, DELETED, FAILED_CONNECTS, OOM_KILLS, FIGURE_COUNT };

static __u64 figure_of(enum figure figure, const struct memory_row *memory,
		       const struct counts *counts)
{
	const __u64 values[] = {memory->use.shmem, memory->shmem_deleted, counts->failed_connects,
				counts->oom_kills};

	return values[figure] == UNKNOWN ? 0 : values[figure];
}

/* A job's series has a name of its own, so that a sum over either counts nothing twice. */
static void add_figure(struct text *text, const struct recorders *all, bool job_labels,
		       enum figure figure)
{
	static const char *const words[FIGURE_COUNT][2] = {
		{"shared_bytes", "Shared memory that running jobs are charged for."},
		{"deleted_bytes", "The part of it that has no name and is still held."},
		{"failed_connects_total", "TCP connects of jobs that failed."},
		{"oom_kills_total", "Processes of jobs that the OOM killer ended."},
	};
	__u64 sum = figure_of(figure, &(struct memory_row){0}, &all->counts);
	char *name = formatted("job_%s", words[figure][0]);

	if (job_labels && all->live)
		add_head(text, name, words[figure][1]);
	for (const struct recorder *at = all->live; at; at = at->hh.next) {
		__u64 value = figure_of(figure, &at->memory, &at->counts);

		sum += value;
		if (job_labels)
			text_add_format(text, "shmwatch_%s{jobid=\"%u\"} %llu\n", name, at->job,
					value);
	}
	add_metric(text, words[figure][0], words[figure][1], sum);
	free(name);
}

static void add_idle_jobs(struct text *text, const struct recorders *all, bool job_labels)
{
	__u64 time = read_clock(CLOCK_REALTIME), count = 0;

	if (job_labels && all->live)
		add_head(text, "job_idle_seconds",
			 "How long the job has made no progress; 0 if it works.");
	for (const struct recorder *at = all->live; at; at = at->hh.next) {
		__u64 idle = job_idle_time(at->analysis, at->job, time);

		count += idle > 0;
		if (job_labels)
			text_add_format(text, "shmwatch_job_idle_seconds{jobid=\"%u\"} %llu\n",
					at->job, idle / SECOND);
	}
	add_metric(text, "idle_jobs", "Running jobs that have made no progress for 20 s or more.",
		   count);
}

static void add_own_health(struct text *text, const struct recorders *all,
			   const struct publisher *publisher)
{
	struct counts counts = all->counts;
	__u64 of_no_job[LOSS_COUNT];

	probes_read_losses(all->engine->stream.probes, false, of_no_job);
	for (const struct recorder *at = all->live; at; at = at->hh.next)
		add_counts(&counts, &at->counts);
	add_head(text, "lost_events_total", "The daemon missed at least this many events.");
	for (int loss = 0; loss < LOSS_COUNT; loss++)
		if (loss_labels[loss])
			text_add_format(text, "shmwatch_lost_events_total{reason=\"%s\"} %llu\n",
					loss_labels[loss], counts.losses[loss] + of_no_job[loss]);
	add_metric(text, "dropped_writes_total", "Pieces of recordings that the disk did not take.",
		   all->disk->dropped_blocks);
	add_metric(text, "recording_bytes", "What the recordings take on this node's disk.",
		   all->disk->retention.used);
	add_metric(text, "deleted_recordings_total", "Recordings deleted to meet the limits.",
		   all->disk->retention.deleted);
	add_metric(text, "published_recordings_total", "Recordings copied to the shared directory.",
		   publisher->published);
	add_metric(text, "publish_failures_total",
		   "Such copies that failed, and will be tried again.", publisher->failures);
	add_metric(text, "damaged_recordings_total", "Recordings of which the disk lost a part.",
		   all->disk->damaged_recordings);
	add_metric(text, "lost_recordings_total",
		   "Ended jobs of which the disk has nothing to read.", all->disk->lost_recordings);
	add_metric(text, "disk_stall_seconds", "How long the present work on the disk has taken.",
		   worker_busy_time(&all->disk->worker) / SECOND);
	add_metric(text, "publish_stall_seconds", "How long the present copy or sync has taken.",
		   publisher_busy_time(publisher) / SECOND);
	add_metric(text, "last_update_timestamp_seconds", "When this file was made.",
		   read_clock(CLOCK_REALTIME) / SECOND);
}

void text_add_metrics(struct text *text, const struct recorders *all,
		      const struct publisher *publisher, bool job_labels)
{
	add_metric(text, "jobs", "Jobs being recorded.", HASH_COUNT(all->live));
	add_idle_jobs(text, all, job_labels);
	add_metric(text, "recorded_jobs_total", "Jobs that were recorded to their end.",
		   all->jobs_recorded);
	for (int figure = 0; figure < FIGURE_COUNT; figure++)
		add_figure(text, all, job_labels, figure);
	add_metric(text, "leftover_bytes", "Shared memory that ended jobs have left.",
		   all->leftovers->bytes);
	add_head(text, "findings_total", "Findings in the reports of ended jobs.");
	for (size_t code = 0; code < FINDING_CODE_COUNT; code++)
		for (int severity = CAUSE; severity <= NOTE; severity++)
			text_add_format(
				text, "shmwatch_findings_total{code=\"%s\",severity=\"%s\"} %llu\n",
				finding_codes[code], severity_names[severity],
				all->findings[code][severity]);
	add_own_health(text, all, publisher);
}
