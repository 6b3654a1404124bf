// SPDX-License-Identifier: GPL-2.0-only
/* shmwatch report RECORDING... */
#include "cli/commands.h"
#include "cli/replay_options.h"

enum { KEY_JSON = 0x100, KEY_BRIEF, KEY_HTML, KEY_CSV };

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct replay_options *options = state->input;

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = options;
	else if (key == KEY_JSON)
		options->output.report = REPORT_AS_JSON;
	else if (key == KEY_BRIEF)
		options->output.report = REPORT_IN_BRIEF;
	else if (key == KEY_HTML)
		set_output_path(&options->output, OUTPUT_HTML, argument);
	else if (key == KEY_CSV)
		usage_error(
			"a report has no CSV; for a job's events, use shmwatch export --csv, and "
			"for a row for each job, shmwatch jobs --csv");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option option_list[] = {
	{"json", KEY_JSON, NULL, 0, "Write it as JSON", 1},
	{"brief", KEY_BRIEF, NULL, 0, "One line for each job", 1},
	{"html", KEY_HTML, "FILE", 0, "Also write it as a page, with a picture of the timeline", 1},
	{"csv", KEY_CSV, "FILE", OPTION_HIDDEN, NULL, 1},
	{0},
};

static const struct argp argp = {
	.options = option_list,
	.parser = parse_option,
	.args_doc = "report -j JOBID\nreport RECORDING...",
	.doc = "Say how a job went, why it failed, and what to change. An array gets one report "
	       "for all its tasks.\v"
	       "Examples:\n"
	       "  shmwatch report -j 123\n"
	       "  shmwatch report -j 123_4 --html job.html\n"
	       "  shmwatch report -j '123_[1-3]' --dir /shared/shmwatch",
	.children = (const struct argp_child[]){{.argp = &replay_argp}, {0}},
};

int command_report(int argc, char **argv)
{
	struct replay_options options = {.output.report = REPORT_AS_TEXT};

	parse_command(&argp, argc, argv, 0, &options);
	return replay_and_free(&options);
}
