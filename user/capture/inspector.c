// SPDX-License-Identifier: GPL-2.0-only
#include "capture/inspector.h"

#include "capture/memory_cgroup.h"

void inspect_segments(struct inspector *inspector, const __u64 *ids, size_t count, bool with_names)
{
	size_t batch = inspector->ring_size / 8 / sizeof(struct record_segment);

	for (size_t i = 0; i < count; i++) {
		probes_inspect_segment(inspector->stream->probes, ids[i], with_names);
		if (with_names || (i + 1) % batch == 0 || i + 1 == count)
			stream_drain(inspector->stream);
	}
}

void inspect_processes(struct inspector *inspector, const __u32 *pids, size_t count,
		       enum inspection_depth depth)
{
	struct stream *stream = inspector->stream;

	for (size_t i = 0; i < count; i++) {
		struct record_header gone =
			make_header(RECORD_PROCESS_GONE, sizeof(gone), now(), inspector->asker);
		enum inspection_result result =
			probes_inspect_process(stream->probes, pids[i], depth);

		/* If its exit was reported, the timeline has then forgotten it already. */
		stream_drain(stream);
		gone.pid = pids[i];
		if (result == INSPECTION_GONE && !stream->backlog.length)
			stream_send(stream, &gone);
	}
}

void sample_processes(struct inspector *inspector, const __u32 *pids, size_t count, bool in_full)
{
	struct stream *stream = inspector->stream;

	stream->sampler.is_thorough = in_full;
	for (const __u32 *pid = pids; pid && pid < pids + count; pid++) {
		__u32 needs;

		inspect_processes(inspector, pid, 1, INSPECT_ACTIVITY);
		needs = sampler_take_needs(&stream->sampler, *pid);
		if (needs & NEEDS_MESSAGE)
			probes_inspect_message(stream->probes, *pid);
		if (needs & NEEDS_SAMPLE || in_full)
			inspect_processes(inspector, pid, 1, INSPECT_SAMPLE);
	}
	stream->sampler.is_thorough = false;
}

/* The kernel tells of a new job's directory, but not where it lies. */
static void find_paths(struct inspector *inspector)
{
	const struct job_table *table = &inspector->stream->jobs;

	for (struct tracked_cgroup *cgroup = table->cgroups; cgroup; cgroup = cgroup->hh.next) {
		if (!cgroup->path && cgroup->job->phase == LIVE) {
			stream_scan(inspector->stream, inspector->hierarchies);
			return;
		}
	}
}

static int compare_pids(const void *a, const void *b)
{
	return (*(const __u32 *)a > *(const __u32 *)b) - (*(const __u32 *)a < *(const __u32 *)b);
}

void inspect_jobs(struct inspector *inspector)
{
	const struct tracked_cgroup *cgroup;
	size_t count = 0, distinct = 0;
	__u32 *pids = NULL;

	for (struct tracked_job *job = inspector->stream->jobs.jobs; job; job = job->hh.next)
		if (job->phase == LIVE && job->needs_snapshot)
			find_paths(inspector);
	for (struct tracked_job *job = inspector->stream->jobs.jobs; job; job = job->hh.next) {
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
	inspect_processes(inspector, pids, distinct, INSPECT_SNAPSHOT);
	free(pids);
}

bool inspect_memory(struct inspector *inspector)
{
	struct stream *stream = inspector->stream;
	bool any = false;
	__u64 time;

	find_paths(inspector);
	/* Taken before the drain, so that no record still in the ring is older. */
	time = now();
	stream_drain(stream);
	for (struct tracked_job *job = stream->jobs.jobs; job; job = job->hh.next) {
		struct record_memory record = {
			.header = make_header(RECORD_MEMORY, sizeof(record), time, job->id),
			.use = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN},
			.cpu = sampler_cpu_use(&stream->sampler, job->id),
		};
		const struct tracked_cgroup *cgroup;

		if (job->phase != LIVE || stream->backlog.length)
			continue;
		any = true;
		DL_FOREACH (job->cgroups, cgroup)
			if (!cgroup->filter.depth && cgroup->path &&
			    read_memory_cgroup(cgroup->path, &record.use))
				break;
		if (job->cgroups)
			stream_send(stream, &record.header);
	}
	return any;
}
