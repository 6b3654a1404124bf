// SPDX-License-Identifier: GPL-2.0-only
#include "cli/replay_options.h"

#include "store/store.h"

#include <stdlib.h>
#include <unistd.h>

enum { KEY_DIR = 0x400 };

static void check_options(struct replay_options *options)
{
	const char *usual = getenv("SHMWATCH_DIR");

	if (!options->path_count && !options->id_count)
		usage_error("nothing to read; give -j JOBID, or a file that --record wrote");
	if (options->directory && !options->id_count)
		usage_error(
			"--dir says where to look for -j JOBID; give that too, or leave it out");
	for (size_t i = 0; i < options->id_count; i++)
		if (!options->ids[i].number || options->ids[i].step != NO_STEP)
			usage_error("recordings are of whole jobs, by number; give an id such as "
				    "123, 123_4 or 123+1");
	options->has_directory = options->directory;
	if (!options->directory)
		options->directory = usual && *usual ? usual : DEFAULT_DIRECTORY;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct replay_options *options = state->input;
	struct job_id id;

	if (key == 'j')
		parse_job_ids(&options->ids, &options->id_count, argument);
	else if (key == KEY_DIR)
		options->directory = argument;
	else if (key == ARGP_KEY_ARG && access(argument, F_OK) && job_id_parse(argument, &id))
		usage_error("there is no file %s; for that job's recordings, write -j %s", argument,
			    argument);
	else if (key == ARGP_KEY_ARG)
		*APPEND(options->paths, options->path_count) = argument;
	else if (key == ARGP_KEY_END)
		check_options(options);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option option_list[] = {
	{"jobs", 'j', "JOBID,...", 0, "Read what the daemon recorded of these jobs, on all nodes",
	 1},
	{"dir", KEY_DIR, "DIR", 0,
	 "Where it records or publishes ($SHMWATCH_DIR, or " DEFAULT_DIRECTORY ")", 1},
	{0},
};

const struct argp replay_argp = {.options = option_list, .parser = parse_option};

int replay_and_free(struct replay_options *options)
{
	int status = replay_recordings(options);

	free(options->paths);
	free(options->ids);
	output_options_free(&options->output);
	return status;
}
