// SPDX-License-Identifier: GPL-2.0-only
/* shmwatch daemon */
#include "daemon/daemon.h"

#include "base/units.h"
#include "cli/commands.h"
#include "cli/options.h"

#define MIB (1ULL << 20)
#define DAY (24 * 3600 * SECOND)
#define SMALLEST_LIMIT (64 << 10)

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
	       "foreground. Needs root.\v"
	       "Examples:\n"
	       "  sudo shmwatch daemon --publish /shared/shmwatch",
	.children = (const struct argp_child[]){{.argp = &capture_argp}, {0}},
};

int command_daemon(int argc, char **argv)
{
	static struct daemon_options options = {
		.directory = DEFAULT_DIRECTORY,
		.capture = {.interval = 5 * SECOND,
			    .ring_size = 32 * MIB,
			    .max_segments = 4 * MAX_SEGMENTS,
			    .keeps_jobs_apart = true},
		.limits = {.bytes = 2048 * MIB, .age = 30 * DAY},
		.job_limit = 64 * MIB,
	};

	parse_command(&argp, argc, argv, 0, &options);
	return run_daemon(&options);
}
