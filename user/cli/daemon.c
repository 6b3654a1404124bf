// SPDX-License-Identifier: GPL-2.0-only
/* shmwatch daemon */
#include "daemon/daemon.h"

#include "base/files.h"
#include "base/units.h"
#include "capture/census.h"
#include "cli/commands.h"
#include "cli/signals.h"
#include "daemon/privileges.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MIB (1ULL << 20)
#define DAY (24 * 3600 * SECOND)
#define SMALLEST_LIMIT (64 << 10)
#define MAX_QUEUED (64 * MIB)

#define PAUSE (20 * MILLISECOND)
#define TICK (500 * MILLISECOND)
#define METRICS_INTERVAL (5 * SECOND)
#define HOUSEKEEPING_INTERVAL (600 * SECOND)
#define PUBLISH_RETRY (30 * SECOND)
/* At the end, for a disk that may hang. */
#define LAST_WAIT (2 * SECOND)

enum {
	KEY_DIR = 0x100,
	KEY_PUBLISH,
	KEY_TEXTFILE,
	KEY_JOB_LABELS,
	KEY_MAX_DISK,
	KEY_MAX_AGE,
	KEY_MAX_JOB_SIZE,
	KEY_NO_SQUEUE
};

static __u64 parse_limit(const char *option, const char *text)
{
	__u64 bytes;

	if (!parse_size(text, &bytes) || bytes < SMALLEST_LIMIT)
		usage_error("%s cannot be '%s'; give 64K or more, as in 500M or 4G", option, text);
	return bytes;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct daemon_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->capture;
		break;
	case KEY_DIR:
		options->directory = argument;
		break;
	case KEY_PUBLISH:
		options->publish = argument;
		break;
	case KEY_TEXTFILE:
		options->textfile = argument;
		break;
	case KEY_JOB_LABELS:
		options->job_labels = true;
		break;
	case KEY_MAX_DISK:
		options->limits.bytes = parse_limit("--max-disk", argument);
		break;
	case KEY_MAX_JOB_SIZE:
		options->job_limit = parse_limit("--max-job-size", argument);
		break;
	case KEY_MAX_AGE:
		if (!parse_duration(argument, &options->limits.age) || !options->limits.age)
			usage_error("--max-age cannot be '%s'; give a time such as 12h or 30d",
				    argument);
		break;
	case KEY_NO_SQUEUE:
		options->no_squeue = true;
		break;
	case ARGP_KEY_ARG:
		usage_error("the daemon takes no argument such as '%s'; for a directory, write "
			    "--dir DIR",
			    argument);
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp_option option_list[] = {
	{"dir", KEY_DIR, "DIR", 0, "Record here, on a local disk (" DEFAULT_DIRECTORY ")", 1},
	{"publish", KEY_PUBLISH, "DIR", 0, "Copy each finished recording to this shared directory",
	 1},
	{"textfile", KEY_TEXTFILE, "FILE", 0, "Write Prometheus metrics, for node_exporter", 1},
	{"job-labels", KEY_JOB_LABELS, NULL, 0, "Add metrics for each job, with a jobid label", 1},
	{"max-disk", KEY_MAX_DISK, "SIZE", 0, "For all recordings; the oldest go first (2G)", 1},
	{"max-age", KEY_MAX_AGE, "TIME", 0, "Of a finished recording (30d)", 1},
	{"max-job-size", KEY_MAX_JOB_SIZE, "SIZE", 0,
	 "For one job's; routine events give way (64M)", 1},
	{"no-squeue", KEY_NO_SQUEUE, NULL, 0, "Never ask the controller about a job", 1},
	{0},
};

static const struct argp argp = {
	.options = option_list,
	.parser = parse_option,
	.args_doc = "daemon",
	.doc = "Record every Slurm job on this node, for shmwatch report -j. It stays in the "
	       "foreground. Needs root.",
	.children = (const struct argp_child[]){{.argp = &capture_argp}, {0}},
};

static bool is_in_others_directory(const char *path)
{
	char *copy = duplicate(path);
	struct stat status;
	bool others = !stat(dirname(copy), &status) && status.st_uid;

	free(copy);
	return others;
}

static bool write_first_metrics(const struct daemon *daemon)
{
	const char *path = daemon->options->textfile;
	struct text text = {0};
	bool written;

	text_add_metrics(&text, daemon);
	written = replace_file(path, text.bytes, text.length, 0644) ||
		  complain("cannot write %s (%s); give --textfile a file in node_exporter's "
			   "textfile directory",
			   path, strerror(errno));
	text_free(&text);
	return written;
}

/* So that a user can ask about a running job without knowing --dir. */
static void link_directory(const struct daemon *daemon)
{
	char *link = node_link_path(daemon->node),
	     *target = realpath(daemon->options->directory, NULL);

	make_directories(LINK_DIRECTORY);
	unlink(link);
	if (!target || symlink(target, link))
		say("cannot make the link %s (%s), so `report -j` of a running job needs --dir",
		    link, strerror(errno));
	free(link);
	free(target);
}

static bool start(struct daemon *daemon)
{
	const struct daemon_options *options = daemon->options;
	struct settings settings;

	if (!probes_can_run() || !hierarchies_find(&daemon->hierarchies))
		return false;
	daemon->node_names = slurm_node_names();
	(void)snprintf(daemon->node, sizeof(daemon->node), "%.*s",
		       (int)strcspn(daemon->node_names, " "), daemon->node_names);
	daemon->stream.jobs.only_node = slurm_given_node();
	daemon->network = namespace_of("/proc/self", "net");
	if (!disk_open(&daemon->disk, options->directory, daemon->node, options->limits))
		return false;
	link_directory(daemon);
	read_ledgers(&daemon->ledger, options->directory, daemon->node);
	daemon->publisher = (struct publisher){.path = options->publish, .disk = &daemon->disk};
	daemon->disk.publisher = options->publish ? &daemon->publisher : NULL;

	settings = capture_settings(&options->capture, &daemon->hierarchies, HIERARCHY_COUNT);
	settings.keeps_jobs_apart = true;
	daemon->inspector = (struct inspector){&daemon->stream, &daemon->hierarchies,
					       settings.ring_size, NO_JOB};
	if (!stream_open(&daemon->stream, &settings, options->capture.verbose, route_record,
			 daemon))
		return false;
	stream_begin(&daemon->stream, daemon->node, WATCH_OF_JOB);
	return drop_privileges(options->publish,
			       options->textfile && is_in_others_directory(options->textfile)) &&
	       (!options->textfile || write_first_metrics(daemon)) &&
	       worker_start(&daemon->disk.worker, MAX_QUEUED) &&
	       worker_start(&daemon->publisher.worker, 2) &&
	       worker_start(&daemon->textfile_worker, 0);
}

static void write_metrics(struct daemon *daemon)
{
	struct text text = {0};

	if (!daemon->options->textfile || now() < daemon->next_metrics)
		return;
	text_add_metrics(&text, daemon);
	if (worker_replace_file(&daemon->textfile_worker, daemon->options->textfile, &text, 0644))
		daemon->next_metrics =
			now() + min_u64(METRICS_INTERVAL, daemon->options->capture.interval);
	text_free(&text);
}

struct timers {
	__u64 sample, housekeeping, publishing;
};

static bool is_due(__u64 *timer, __u64 interval)
{
	if (now() < *timer)
		return false;
	*timer = now() + interval;
	return true;
}

/* Recorders go only in the roster's step, so none does while the ring is read here. */
static void look_after_jobs(struct daemon *daemon, struct timers *timers)
{
	bool samples = !daemon->stream.backlog.length &&
		       is_due(&timers->sample, daemon->options->capture.interval);

	for (struct recorder *recorder = daemon->recorders; recorder;
	     recorder = recorder->hh.next) {
		recorder_flush(recorder, false);
		if (!recorder->timeline || daemon->stream.backlog.length)
			continue;
		upkeep_resolve_doubts(&recorder->upkeep);
		upkeep_catch_up(&recorder->upkeep);
		if (samples)
			upkeep_sample(&recorder->upkeep, false);
	}
	if (samples)
		inspect_memory(&daemon->inspector);
}

static void run(struct daemon *daemon, int signal_fd)
{
	const struct daemon_options *options = daemon->options;
	struct timers timers = {0};
	size_t batch = 0;

	while (!signals_stop_request()) {
		__u64 deadline = roster_step(daemon);

		look_after_jobs(daemon, &timers);
		keep_ledger(daemon);
		write_metrics(daemon);
		if (is_due(&timers.housekeeping,
			   min_u64(HOUSEKEEPING_INTERVAL, options->limits.age)))
			disk_sweep(&daemon->disk);
		if (options->publish && is_due(&timers.publishing, PUBLISH_RETRY))
			publisher_wake(&daemon->publisher);
		if (daemon->recorders || daemon->ledger_changed || !daemon->next_metrics)
			deadline = min_u64(deadline, min_u64(now() + TICK, max_u64(timers.sample,
										   now() + PAUSE)));
		batch = await_records(&daemon->inspector, (int[]){signal_fd, daemon->question.fd},
				      min_u64(deadline, now() + min_u64(METRICS_INTERVAL,
									options->capture.interval)),
				      batch, PAUSE);
	}
}

/* The recordings of running jobs stay open, for the next daemon to go on with. */
static bool stop(struct daemon *daemon)
{
	bool written;

	stream_tell_losses(&daemon->stream);
	roster_step(daemon);
	command_free(&daemon->question);
	while (daemon->recorders)
		recorder_close(daemon->recorders, false);
	written = worker_await(&daemon->disk.worker, LAST_WAIT);
	keep_ledger(daemon);
	daemon->next_metrics = 0;
	worker_await(&daemon->textfile_worker, LAST_WAIT);
	write_metrics(daemon);
	worker_await(&daemon->textfile_worker, LAST_WAIT);
	worker_await(&daemon->publisher.worker, LAST_WAIT);
	return (written && worker_await(&daemon->disk.worker, LAST_WAIT)) ||
	       complain("%s does not answer, so the last of the recordings is lost",
			daemon->disk.path);
}

int command_daemon(int argc, char **argv)
{
	/* Its threads may outlive this function. */
	static struct daemon_options options = {
		.directory = DEFAULT_DIRECTORY,
		.capture = {.interval = 5 * SECOND,
			    .ring_size = 32 * MIB,
			    .max_segments = 4 * MAX_SEGMENTS},
		.limits = {.bytes = 2048 * MIB, .age = 30 * DAY},
		.job_limit = 64 * MIB,
	};
	static struct daemon daemon = {.options = &options};
	int signal_fd;

	argp_parse(&argp, argc, argv, 0, NULL, &options);
	allow_many_files();
	signal_fd = signals_catch();
	if (!start(&daemon))
		return EXIT_FAILURE;
	roster_begin(&daemon);
	say("watching every job on %s, and recording in %s", daemon.node, options.directory);
	run(&daemon, signal_fd);
	return stop(&daemon) ? EXIT_SUCCESS : EXIT_FAILURE;
}
