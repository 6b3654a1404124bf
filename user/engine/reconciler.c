// SPDX-License-Identifier: GPL-2.0-only
#include "engine/reconciler.h"

#include "engine/inspector.h"

#define SWEEP_INTERVAL SECOND
/* Samples of a job with very many segments or processes are spread out to this share of a core. */
#define SAMPLING_PERCENT 5
/* A process that forks during its snapshot leaves a child that needs one too. */
#define SNAPSHOT_ROUNDS 3
/* One look at a rank of a healthy MPI job may well find it waiting, so such ranks get more. */
#define SECOND_LOOKS 4
#define SECOND_LOOK_INTERVAL (250 * MILLISECOND)
#define SETTLE_TIMEOUT (200 * MILLISECOND)

/* These ask the kernel, take the answers, and give how many were asked about. */
static size_t ask_of_segments(struct reconciler *reconciler, enum segment_selection selection)
{
	size_t count;
	__u64 *ids = timeline_select_segments(reconciler->timeline, selection, &count);

	inspect_segments(reconciler->stream, ids, count, selection == SEGMENTS_TO_RESYNC);
	free(ids);
	return count;
}

static size_t ask_of_processes(struct reconciler *reconciler, enum process_selection selection,
			       enum inspection_depth depth)
{
	size_t count;
	__u32 *pids = timeline_select_processes(reconciler->timeline, selection, &count);

	inspect_processes(reconciler->stream, pids, count, depth);
	free(pids);
	return count;
}

static void drop_gone_processes(struct reconciler *reconciler)
{
	size_t count;
	__u32 *pids = timeline_select_processes(reconciler->timeline, PROCESSES_ALL, &count);

	find_gone_processes(reconciler->stream, pids, count);
	free(pids);
}

/* Only asking can tell whether a segment without pages still exists. */
static void resolve_doubts(struct reconciler *reconciler)
{
	ask_of_segments(reconciler, SEGMENTS_NEWLY_IN_DOUBT);
	if (now() >= reconciler->next_sweep) {
		ask_of_segments(reconciler, SEGMENTS_IN_DOUBT);
		reconciler->next_sweep = now() + SWEEP_INTERVAL;
	}
}

static void look_at_spinning(struct reconciler *reconciler)
{
	__u32 pids[SECOND_LOOKS];
	size_t count;

	if (now() < reconciler->next_second_look)
		return;
	reconciler->next_second_look = now() + SECOND_LOOK_INTERVAL;
	count = sampler_select_spinning(&reconciler->stream->sampler, reconciler->job, pids,
					SECOND_LOOKS);
	sample_processes(reconciler->stream, pids, count, false);
}

static bool take_resync(struct reconciler *reconciler)
{
	bool any = false;

	for_each_job (&reconciler->stream->jobs, job) {
		if (job->needs_resync &&
		    (reconciler->job == NO_JOB || job->id == reconciler->job)) {
			job->needs_resync = false;
			job->needs_snapshot = any = true;
		}
	}
	return any;
}

void reconcile(struct reconciler *reconciler)
{
	bool resyncs = take_resync(reconciler);

	reconciler->stream->asker = reconciler->job;
	if (resyncs)
		drop_gone_processes(reconciler);
	resolve_doubts(reconciler);
	if (resyncs)
		ask_of_processes(reconciler, PROCESSES_ALL, INSPECT_SAMPLE);
	inspect_jobs(reconciler->stream);
	if (resyncs)
		ask_of_segments(reconciler, SEGMENTS_TO_RESYNC);
	for (int round = 0; round < SNAPSHOT_ROUNDS; round++)
		if (!ask_of_processes(reconciler, PROCESSES_TO_SNAPSHOT, INSPECT_SNAPSHOT))
			break;
	look_at_spinning(reconciler);
}

void reconciler_sample(struct reconciler *reconciler, bool must)
{
	__u64 began;
	size_t count;
	__u32 *pids;

	if (!must && now() < reconciler->next_full_sample)
		return;
	began = read_clock(CLOCK_THREAD_CPUTIME_ID);
	reconciler->stream->asker = reconciler->job;
	pids = timeline_select_processes(reconciler->timeline, PROCESSES_ALL, &count);
	sample_processes(reconciler->stream, pids, count, must);
	free(pids);
	ask_of_segments(reconciler, SEGMENTS_ALL);
	reconciler->next_full_sample =
		now() + (read_clock(CLOCK_THREAD_CPUTIME_ID) - began) * 100 / SAMPLING_PERCENT;
}

bool reconciler_is_settled(struct reconciler *reconciler, __u64 job_ended)
{
	reconciler->stream->asker = reconciler->job;
	ask_of_segments(reconciler, SEGMENTS_ALL);
	return !ask_of_segments(reconciler, SEGMENTS_IN_DOUBT) ||
	       now() >= job_ended + SETTLE_TIMEOUT;
}

void reconciler_finish(struct reconciler *reconciler)
{
	const __u32 *devices;
	size_t count;

	reconciler->stream->asker = reconciler->job;
	devices = timeline_recent_devices(reconciler->timeline, &count);
	inspect_filesystems(reconciler->stream, devices, count);
}
