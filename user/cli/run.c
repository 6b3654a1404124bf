// SPDX-License-Identifier: GPL-2.0-only
/* shmwatch run -- COMMAND */
#include "base/units.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "live/own_job.h"

#define SMALLEST_LIMIT (1 << 20)

enum { KEY_MEM = 0x100 };

struct run_options {
	struct live_options live;
	__u64 limit;
	char **command;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct run_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->live;
		return 0;
	case KEY_MEM:
		if (!parse_size(argument, &options->limit) ||
		    (options->limit && options->limit < SMALLEST_LIMIT))
			usage_error("--mem cannot be '%s'; give 1M or more, as in 500M, 4G or 4096",
				    argument);
		return 0;
	case ARGP_KEY_ARG:
		options->command = &state->argv[state->next - 1];
		state->next = state->argc;
		return 0;
	case ARGP_KEY_NO_ARGS:
		usage_error("nothing to run; use shmwatch run [--mem SIZE] -- COMMAND");
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{"mem", KEY_MEM, "SIZE", 0, "Limit its memory: 500M, 4G, 4096 (MiB)", 1},
			{0},
		},
	.parser = parse_option,
	.args_doc = "run -- COMMAND...",
	.doc = "Run COMMAND in a cgroup of its own, as the user who called sudo, and watch it as "
	       "job 0. Needs root.\v"
	       "Exits with COMMAND's status.\n\n"
	       "Examples:\n"
	       "  sudo shmwatch run --mem 4G -- ./program input.dat",
	.children = (const struct argp_child[]){{.argp = &live_argp}, {0}},
};

int command_run(int argc, char **argv)
{
	struct run_options options = {0};
	int status;

	parse_command(&argp, argc, argv, ARGP_IN_ORDER, &options);
	status = watch_command(&options.live, options.limit, options.command);
	output_options_free(&options.live.output);
	return status;
}
