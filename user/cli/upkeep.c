// SPDX-License-Identifier: GPL-2.0-only
#include "cli/upkeep.h"

#include "capture/census.h"
#include "capture/facts.h"
#include "cli/signals.h"

#include <poll.h>
#include <time.h>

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
static size_t ask_of_segments(struct upkeep *upkeep, enum segment_selection selection)
{
	size_t count;
	__u64 *ids = timeline_select_segments(upkeep->timeline, selection, &count);

	inspect_segments(upkeep->inspector, ids, count, selection == SEGMENTS_TO_MEND);
	free(ids);
	return count;
}

static size_t ask_of_processes(struct upkeep *upkeep, enum process_selection selection,
			       enum inspection_depth depth)
{
	size_t count;
	__u32 *pids = timeline_select_processes(upkeep->timeline, selection, &count);

	inspect_processes(upkeep->inspector, pids, count, depth);
	free(pids);
	return count;
}

static void find_occupants(struct upkeep *upkeep, __u32 job, __u32 device)
{
	struct inventory files = {0};
	size_t count;
	__u64 *own = timeline_select_inodes(upkeep->timeline, job, device, &count);

	census_of_device(&files, device);
	if (upkeep->name_jobs)
		upkeep->name_jobs(upkeep->context, &files, device);
	for (size_t i = 0; i < count; i++) {
		struct item *item = inventory_find(&files, (struct item_key){own[i], device, 0});

		if (item)
			item->left_by = job;
	}
	send_occupants(upkeep->inspector->stream, job, device, &files);
	inventory_free(&files);
	free(own);
}

static void answer_questions(struct upkeep *upkeep)
{
	struct question question;

	upkeep->inspector->asker = upkeep->job;
	while (timeline_take_question(upkeep->timeline, &question)) {
		if (question.kind == WHO_HOLDS_PORT)
			send_port_holder(upkeep->inspector->stream, question.network,
					 question.subject);
		else
			find_occupants(upkeep, question.job, question.subject);
	}
}

void upkeep_resolve_doubts(struct upkeep *upkeep)
{
	ask_of_segments(upkeep, SEGMENTS_NEWLY_IN_DOUBT);
	if (now() >= upkeep->next_sweep) {
		ask_of_segments(upkeep, SEGMENTS_IN_DOUBT);
		upkeep->next_sweep = now() + SWEEP_INTERVAL;
	}
}

static void look_at_spinning(struct upkeep *upkeep)
{
	__u32 pids[SECOND_LOOKS];
	size_t count;

	if (now() < upkeep->next_second_look)
		return;
	upkeep->next_second_look = now() + SECOND_LOOK_INTERVAL;
	count = sampler_select_spinning(&upkeep->inspector->stream->sampler, upkeep->job, pids,
					SECOND_LOOKS);
	sample_processes(upkeep->inspector, pids, count, false);
}

void upkeep_catch_up(struct upkeep *upkeep)
{
	bool mends = stream_take_mending(upkeep->inspector->stream, upkeep->job);

	answer_questions(upkeep);
	if (mends)
		ask_of_processes(upkeep, PROCESSES_ALL, INSPECT_SAMPLE);
	inspect_jobs(upkeep->inspector);
	if (mends)
		ask_of_segments(upkeep, SEGMENTS_TO_MEND);
	for (int round = 0; round < SNAPSHOT_ROUNDS; round++)
		if (!ask_of_processes(upkeep, PROCESSES_TO_SNAPSHOT, INSPECT_SNAPSHOT))
			break;
	look_at_spinning(upkeep);
}

void upkeep_sample(struct upkeep *upkeep, bool must)
{
	__u64 began;
	size_t count;
	__u32 *pids;

	if (!must && now() < upkeep->next_full_sample)
		return;
	began = read_clock(CLOCK_THREAD_CPUTIME_ID);
	upkeep->inspector->asker = upkeep->job;
	pids = timeline_select_processes(upkeep->timeline, PROCESSES_ALL, &count);
	sample_processes(upkeep->inspector, pids, count, must);
	free(pids);
	ask_of_segments(upkeep, SEGMENTS_ALL);
	upkeep->next_full_sample =
		now() + (read_clock(CLOCK_THREAD_CPUTIME_ID) - began) * 100 / SAMPLING_PERCENT;
}

bool upkeep_is_settled(struct upkeep *upkeep, __u64 job_ended)
{
	stream_drain(upkeep->inspector->stream);
	ask_of_segments(upkeep, SEGMENTS_ALL);
	if (symbols_are_pending(&upkeep->inspector->stream->symbols, upkeep->job))
		return false;
	return !ask_of_segments(upkeep, SEGMENTS_IN_DOUBT) || now() >= job_ended + SETTLE_TIMEOUT;
}

void upkeep_finish(struct upkeep *upkeep)
{
	const __u32 *devices;
	size_t count;

	answer_questions(upkeep);
	devices = timeline_recent_devices(upkeep->timeline, &count);
	send_filesystems(upkeep->inspector->stream, devices, count);
}

struct settings capture_settings(const struct capture_options *options,
				 const struct hierarchies *hierarchies, enum hierarchy only)
{
	struct settings settings = {
		.ring_size = options->ring_size,
		.max_segments = options->max_segments,
		.unlinks = options->unlinks,
		.keeps_messages = !options->no_messages,
		.admit_slurm_jobs = only == HIERARCHY_COUNT,
	};

	for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++)
		if (only == HIERARCHY_COUNT || only == hierarchy)
			settings.roots[hierarchy] = hierarchies->of[hierarchy].root_key;
	return settings;
}

size_t await_records(struct inspector *inspector, const int fds[2], __u64 deadline,
		     size_t last_batch, __u64 pause)
{
	struct pollfd sources[] = {
		{.fd = fds[0], .events = POLLIN},
		{.fd = fds[1], .events = POLLIN},
		{.fd = probes_fd(inspector->stream->probes), .events = POLLIN},
	};
	struct timespec timeout = timespec_of(pause);

	if (last_batch && last_batch < inspector->ring_size / 16)
		ppoll(sources, ARRAY_SIZE(sources) - 1, &timeout, NULL);
	timeout = timespec_of(deadline - min_u64(deadline, now()));
	if (ppoll(sources, ARRAY_SIZE(sources), &timeout, NULL) < 0 || sources[0].revents)
		signals_acknowledge();
	return stream_drain(inspector->stream);
}
