// SPDX-License-Identifier: GPL-2.0-only
/* shmwatch report RECORDING... */
#include "cli/commands.h"
#include "cli/replay_options.h"

enum { KEY_JSON = 0x100, KEY_BRIEF };

// NOLINTNEXTLINE(readability-non-const-parameter): argp gives the type
static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct replay_options *options = state->input;

	(void)argument;
	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = options;
	else if (key == KEY_JSON)
		options->output.report = REPORT_AS_JSON;
	else if (key == KEY_BRIEF)
		options->output.report = REPORT_IN_BRIEF;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp argp = {
	.options = (const struct argp_option[]){{"json", KEY_JSON, NULL, 0, "Write it as JSON", 1},
						{"brief", KEY_BRIEF, NULL, 0,
						 "One line for each job", 1},
						{0}},
	.parser = parse_option,
	.args_doc = "report RECORDING...\nreport -j JOBID",
	.doc = "Say how each job in the recordings went, why it failed, and what to change.",
	.children = (const struct argp_child[]){{.argp = &replay_argp}, {0}},
};

int command_report(int argc, char **argv)
{
	struct replay_options options = {.output.report = REPORT_AS_TEXT};

	argp_parse(&argp, argc, argv, 0, NULL, &options);
	return replay_and_free(&options);
}
