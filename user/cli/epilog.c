// SPDX-License-Identifier: GPL-2.0-only
/* shmwatch epilog */
#include "epilog/epilog.h"

#include "base/units.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "store/requests.h"

#define DEFAULT_TIMEOUT (5 * SECOND)

enum { KEY_DIR = 0x100, KEY_COMMENT, KEY_TIMEOUT };

static __u64 parse_timeout(const char *text)
{
	__u64 ns;

	if (!parse_duration(text, &ns) || ns < SECOND || ns > LONGEST_REQUEST)
		usage_error("--timeout cannot be '%s'; give a time from 1s to %llus", text,
			    LONGEST_REQUEST / SECOND);
	return ns;
}

// NOLINTNEXTLINE(readability-non-const-parameter): argp gives the type
static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct epilog_options *options = state->input;

	if (key == KEY_DIR)
		*APPEND(options->directories, options->directory_count) = argument;
	else if (key == KEY_COMMENT)
		options->comment = true;
	else if (key == KEY_TIMEOUT)
		options->timeout = parse_timeout(argument);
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
	{"timeout", KEY_TIMEOUT, "TIME", 0, "Take this long at most, from 1s to 60s (default 5s)",
	 0},
	{0},
};

static const struct argp argp = {
	.options = option_list,
	.parser = parse_option,
	.args_doc = "epilog",
	.doc = "As Slurm's Epilog: log the job's verdict, and if it failed or has a warning, add a "
	       "few lines to its output file, as its owner.\v"
	       "It always exits with 0.\n\n"
	       "Examples:\n"
	       "  Epilog=/usr/share/shmwatch/epilog.sh    (in slurm.conf)\n"
	       "  /usr/bin/shmwatch epilog --comment      (in an Epilog of your own)",
};

int command_epilog(int argc, char **argv)
{
	static struct epilog_options options = {.timeout = DEFAULT_TIMEOUT};

	/* Any other status would drain the node. */
	argp_err_exit_status = EXIT_SUCCESS;
	parse_command(&argp, argc, argv, 0, &options);
	run_epilog(&options);
	return EXIT_SUCCESS;
}
