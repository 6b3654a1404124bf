// SPDX-License-Identifier: GPL-2.0-only
/* shmwatch epilog */
#include "epilog/epilog.h"

#include "cli/commands.h"
#include "cli/options.h"

enum { KEY_DIR = 0x100, KEY_COMMENT };

// NOLINTNEXTLINE(readability-non-const-parameter): argp gives the type
static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct epilog_options *options = state->input;

	if (key == KEY_DIR)
		*APPEND(options->directories, options->directory_count) = argument;
	else if (key == KEY_COMMENT)
		options->comment = true;
	else if (key == ARGP_KEY_ARG)
		usage_error("epilog takes no argument such as '%s'; Slurm names the job in "
			    "SLURM_JOB_ID",
			    argument);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option option_list[] = {
	{"dir", KEY_DIR, "DIR", 0,
	 "Look for recordings here too, beside where the daemon records and publishes; may be "
	 "repeated",
	 0},
	{"comment", KEY_COMMENT, NULL, 0, "Also add the cause to the job's AdminComment", 0},
	{0},
};

static const struct argp argp = {
	.options = option_list,
	.parser = parse_option,
	.args_doc = "epilog",
	.doc = "As Slurm's Epilog: log the job's verdict, and if it failed or has a warning, add a "
	       "few lines to its output file, as its owner.\v"
	       "It takes 5 s at most, and always exits with 0.\n\n"
	       "Examples:\n"
	       "  Epilog=/usr/share/shmwatch/epilog.sh    (in slurm.conf)\n"
	       "  /usr/bin/shmwatch epilog --comment      (in an Epilog of your own)",
};

int command_epilog(int argc, char **argv)
{
	static struct epilog_options options;

	/* Any other status would drain the node. */
	argp_err_exit_status = EXIT_SUCCESS;
	parse_command(&argp, argc, argv, 0, &options);
	run_epilog(&options);
	return EXIT_SUCCESS;
}
