// SPDX-License-Identifier: GPL-2.0-only
/* shmwatch export OUTPUTS RECORDING... */
#include "cli/commands.h"
#include "cli/replay_options.h"

// NOLINTNEXTLINE(readability-non-const-parameter): argp gives the type
static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct replay_options *options = state->input;

	(void)argument;
	if (key != ARGP_KEY_INIT)
		return ARGP_ERR_UNKNOWN;
	state->child_inputs[0] = options;
	state->child_inputs[1] = &options->output;
	return 0;
}

static const struct argp argp = {
	.parser = parse_option,
	.args_doc = "export [--csv FILE]... -j JOBID\nexport [--csv FILE]... RECORDING...",
	.doc = "Write the timelines of recordings, merged by time: to files, or else as the "
	       "table.\v"
	       "Examples:\n"
	       "  shmwatch export -j 123 --failed\n"
	       "  shmwatch export -j 123 --processes-csv processes.csv",
	.children =
		(const struct argp_child[]){{.argp = &replay_argp}, {.argp = &output_argp}, {0}},
};

int command_export(int argc, char **argv)
{
	struct replay_options options = {.output.report = REPORT_NONE};

	parse_command(&argp, argc, argv, 0, &options);
	return replay_and_free(&options);
}
