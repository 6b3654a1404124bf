// SPDX-License-Identifier: GPL-2.0-only
/*
 * history JOBS USERS DIRECTORY: publishes that many jobs, spread over the last 30 days. One in 7
 * fails, and one in 10 has four nodes. Users have the uids from 1 upwards.
 */
#include "base/files.h"
#include "record/summary.h"
#include "store/store.h"

#include <err.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SPAN (SECOND * 3600 * 24 * 30)
#define LENGTH (60 * SECOND)
#define NODES 512

static void put(struct writer *writer, int type, __u64 time, __u32 job, union record record)
{
	record.header = make_header(type, sizeof(record), time, job);
	record.header.watched = true;
	record.header.step = 0;
	record.header.pid = 1;
	writer_put(writer, &record);
}

static void hand_over(const char *path, __u32 owner, __u64 time)
{
	const struct timespec times[] = {timespec_of(time), timespec_of(time)};

	if (chown(path, owner, owner) || utimensat(AT_FDCWD, path, times, 0))
		err(EXIT_FAILURE, "%s", path);
}

static void publish(const struct recording_name *name, const struct record_summary *summary)
{
	union record start = {.watch_start.subject = WATCH_OF_JOB};
	char *path = recording_path(name), *folder = duplicate(path);
	struct text bytes = {0};
	struct writer writer;

	memcpy(start.watch_start.node, name->node, NODE_NAME_SIZE);
	writer_open(&writer, &bytes);
	put(&writer, RECORD_WATCH_START, summary->started, NO_JOB, start);
	put(&writer, RECORD_JOB_START, summary->started, name->raw_id, (union record){0});
	put(&writer, RECORD_EXIT, summary->ended, name->raw_id,
	    (union record){.exit.wait_status = !summary->is_plain << 8});
	put(&writer, RECORD_JOB_END, summary->ended, name->raw_id, (union record){0});
	writer_end_with_summary(&writer, summary);
	make_directories(dirname(folder));
	if (!replace_file(path, bytes.bytes, bytes.length, 0400))
		err(EXIT_FAILURE, "%s", path);
	hand_over(path, name->owner, summary->ended);
	hand_over(folder, name->owner, summary->ended);
	hand_over(dirname(folder), name->owner, summary->ended);
	writer_free(&writer);
	text_free(&bytes);
	free(folder);
	free(path);
}

static void publish_job(__u32 job, __u32 owner, __u64 started)
{
	struct recording_name name = {owner, job, 0, started / SECOND, job_id_of(job, NULL), ""};
	struct record_summary summary = {
		.started = started,
		.ended = started + LENGTH,
		.cpu = LENGTH,
		.peak = 1000ULL * job,
		.limit = 1 << 30,
		.cpus = 4,
		.node_count = job % 10 ? 1 : 4,
		.is_plain = job % 7 != 0,
		.program = "simulate.py",
	};

	(void)snprintf(summary.name, sizeof(summary.name), "sample-%u", job);
	(void)snprintf(summary.outcome, CODE_SIZE, summary.is_plain ? "completed" : "failed");
	(void)snprintf(summary.state, SLURM_STATE_SIZE, summary.is_plain ? "COMPLETED" : "FAILED");
	(void)snprintf(summary.cause, CODE_SIZE, "%s", summary.is_plain ? "" : "program-error");
	for (__u32 node = 0; node < summary.node_count; node++) {
		(void)snprintf(name.node, NODE_NAME_SIZE, "node%03u", (job + node) % NODES);
		summary.has_batch_step = !node;
		publish(&name, &summary);
	}
}

int main(int argc, char **argv)
{
	__u64 first = read_clock(CLOCK_REALTIME) - SPAN - LENGTH;
	__u32 jobs, users;

	if (argc != 4 || !scan_u32(argv[1], &jobs) || !scan_u32(argv[2], &users) || !users ||
	    chdir(argv[3]))
		errx(EXIT_USAGE, "usage: history JOBS USERS DIRECTORY");
	for (__u32 job = 1; job <= jobs; job++)
		publish_job(job, 1 + job / 10 % users, first + SPAN / jobs * job);
	return 0;
}
