// SPDX-License-Identifier: GPL-2.0-only
#include "engine/inspector.h"

#include "base/mounts.h"
#include "capture/memory_cgroup.h"
#include "capture/tmpfs.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>

/*
 * During a flood each answer waits behind a full ring, so a round of questions would hold up the
 * loop for minutes. It stops at the asker's next loss, whose resync asks them all again.
 */
static bool is_outdated(const struct stream *stream)
{
	if (!stream->is_behind)
		return false;
	for_each_job (&stream->jobs, job)
		if (job->needs_resync && (stream->asker == NO_JOB || job->id == stream->asker))
			return true;
	return false;
}

void inspect_segments(struct stream *stream, const __u64 *ids, size_t count, bool with_names)
{
	size_t batch = stream->ring_size / 8 / sizeof(struct record_segment);

	for (size_t i = 0; i < count; i++) {
		probes_inspect_segment(stream->probes, ids[i], with_names);
		if (!with_names && (i + 1) % batch && i + 1 < count)
			continue;
		stream_drain(stream);
		if (is_outdated(stream))
			return;
	}
}

/* Call after a drain: if its exit was reported, the timeline has then forgotten it already. */
static void send_gone(struct stream *stream, __u32 pid, __u64 time)
{
	struct record_header gone =
		make_header(RECORD_PROCESS_GONE, sizeof(gone), time, stream->asker);

	gone.pid = pid;
	if (!stream->backlog.length)
		stream_send(stream, &gone);
}

static void inspect_process(struct stream *stream, __u32 pid, enum inspection_depth depth)
{
	__u64 time = now();
	enum inspection_result result = probes_inspect_process(stream->probes, pid, depth);

	stream_drain(stream);
	if (result == INSPECTION_GONE)
		send_gone(stream, pid, time);
}

void inspect_processes(struct stream *stream, const __u32 *pids, size_t count,
		       enum inspection_depth depth)
{
	for (size_t i = 0; i < count && !is_outdated(stream); i++)
		inspect_process(stream, pids[i], depth);
}

void find_gone_processes(struct stream *stream, __u32 *pids, size_t count)
{
	size_t gone = 0;
	__u64 time;

	for (size_t i = 0; i < count; i++)
		if (kill((pid_t)pids[i], 0) && errno == ESRCH)
			pids[gone++] = pids[i];
	time = now();
	stream_drain(stream);
	for (size_t i = 0; i < gone; i++)
		send_gone(stream, pids[i], time);
}

void sample_processes(struct stream *stream, const __u32 *pids, size_t count, bool in_full)
{
	stream->sampler.is_thorough = in_full;
	for (const __u32 *pid = pids; pid && pid < pids + count; pid++) {
		__u32 needs;

		if (!in_full && is_outdated(stream))
			break;
		inspect_process(stream, *pid, INSPECT_ACTIVITY);
		needs = sampler_take_needs(&stream->sampler, *pid);
		if (needs & NEEDS_MESSAGE)
			probes_inspect_message(stream->probes, *pid);
		if (needs & NEEDS_SAMPLE || in_full)
			inspect_process(stream, *pid, INSPECT_SAMPLE);
	}
	stream->sampler.is_thorough = false;
}

/* The kernel tells of a new job's directory, but not where it lies. */
static void find_paths(struct stream *stream)
{
	const struct job_table *table = &stream->jobs;

	for (struct tracked_cgroup *cgroup = table->cgroups; cgroup; cgroup = cgroup->hh.next) {
		if (!cgroup->path && cgroup->job->phase == LIVE) {
			stream_scan(stream);
			return;
		}
	}
}

static int compare_pids(const void *a, const void *b)
{
	return (*(const __u32 *)a > *(const __u32 *)b) - (*(const __u32 *)a < *(const __u32 *)b);
}

void inspect_jobs(struct stream *stream)
{
	const struct tracked_cgroup *cgroup;
	size_t count = 0, distinct = 0;
	__u32 *pids = NULL;

	for_each_job (&stream->jobs, job)
		if (job->phase == LIVE && job->needs_snapshot)
			find_paths(stream);
	for_each_job (&stream->jobs, job) {
		if (job->phase != LIVE || !job->needs_snapshot)
			continue;
		job->needs_snapshot = false;
		DL_FOREACH (job->cgroups, cgroup)
			if (cgroup->path && cgroup->filter.watched && cgroup->filter.holds_tasks)
				cgroup_list_processes(cgroup->path, &pids, &count);
	}
	if (!count)
		return;
	/* Each is listed once in every hierarchy. */
	qsort(pids, count, sizeof(*pids), compare_pids);
	for (size_t i = 0; i < count; i++)
		if (!distinct || pids[i] != pids[distinct - 1])
			pids[distinct++] = pids[i];
	inspect_processes(stream, pids, distinct, INSPECT_SNAPSHOT);
	free(pids);
}

/* A step's limit is on its own directory on v1, and one level down on v2. */
static __u64 exceeded_step_request(const struct tracked_job *job)
{
	const struct tracked_cgroup *cgroup;
	struct memory_pressure pressure;
	struct memory_use use;

	DL_FOREACH (job->cgroups, cgroup)
		if (cgroup->path && cgroup->filter.depth && cgroup->filter.depth <= 2 &&
		    !after_prefix(basename(cgroup->path), "task_") &&
		    read_memory_cgroup(cgroup->path, &use, &pressure) && pressure.request &&
		    memory_need(&use, &pressure) > pressure.request)
			return pressure.request;
	return 0;
}

void inspect_memory(struct stream *stream)
{
	__u64 time;

	find_paths(stream);
	/* Taken before the drain, so that no record still in the ring is older. */
	time = now();
	stream_drain(stream);
	for_each_job (&stream->jobs, job) {
		struct record_memory record = {
			.header = make_header(RECORD_MEMORY, sizeof(record), time, job->id),
			.use = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN},
			.cpu = sampler_cpu_use(&stream->sampler, job->id),
		};
		const struct tracked_cgroup *cgroup;

		if (job->phase != LIVE || stream->backlog.length)
			continue;
		DL_FOREACH (job->cgroups, cgroup)
			if (!cgroup->filter.depth && cgroup->path &&
			    read_memory_cgroup(cgroup->path, &record.use, &record.pressure))
				break;
		if ((record.pressure.swap || record.pressure.throttles) &&
		    memory_need(&record.use, &record.pressure) <= record.pressure.request)
			record.pressure.step_request = exceeded_step_request(job);
		if (job->cgroups)
			stream_send(stream, &record.header);
	}
}

struct mounts {
	struct stream *stream;
	__u64 time;
	const __u32 *wanted;
	size_t wanted_count;
	struct seen_set devices;
};

static void send_filesystem(const struct mount *mount, void *context)
{
	struct mounts *mounts = context;
	struct record_filesystem record = {
		.header = make_header(RECORD_FILESYSTEM, sizeof(record), mounts->time, NO_JOB),
		.device = kernel_device(mount->device),
	};
	size_t at = 0;

	while (at < mounts->wanted_count && mounts->wanted[at] != record.device)
		at++;
	/* A job's private /dev/shm or /tmp may be a part of a larger one. */
	if (at == mounts->wanted_count || strcmp(mount->root, "/") != 0 ||
	    !seen_set_add(&mounts->devices, record.device))
		return;
	(void)snprintf(record.point, sizeof(record.point), "%s", mount->point);
	stream_send(mounts->stream, &record.header);
}

void inspect_filesystems(struct stream *stream, const __u32 *devices, size_t count)
{
	struct mounts mounts = {
		.stream = stream, .time = now(), .wanted = devices, .wanted_count = count};

	for_each_mount("/proc/self", send_filesystem, &mounts);
	free(mounts.devices.values);
}
