// SPDX-License-Identifier: GPL-2.0-only
#include "cli/replay_options.h"

#include "replay/directories.h"

#include <stdlib.h>
#include <unistd.h>

enum { KEY_DIR = 0x400 };

/* More than this is the daemon's whole store, and not what anyone wants to read at once. */
#define MOST_JOBS_OF_A_DIRECTORY 50

/* Takes every job of the daemon's layout, or exits. */
static void add_directory(struct replay_options *options)
{
	char *name = escaped(options->directory);
	bool has_few =
		list_recorded_jobs(options->directory, &options->ids, MOST_JOBS_OF_A_DIRECTORY);

	if (!has_few)
		say("%s has more than %d jobs; shmwatch jobs --dir %s lists them, and -j JOBID "
		    "chooses one",
		    name, MOST_JOBS_OF_A_DIRECTORY, name);
	else if (!options->ids.count)
		say("the directory %s has no recording that you may read; give -j JOBID, or a file "
		    "that --record wrote",
		    name);
	free(name);
	if (!has_few || !options->ids.count)
		exit(EXIT_FAILURE);
}

static void check_options(struct replay_options *options)
{
	if (options->directory && !options->ids.count && options->path_count)
		usage_error(
			"--dir says where to look for -j JOBID; give that too, or leave it out");
	if (options->directory && !options->ids.count)
		add_directory(options);
	if (!options->path_count && !options->ids.count)
		usage_error("nothing to read; give -j JOBID, or a file that --record wrote. "
			    "shmwatch jobs lists the recorded jobs");
	options->has_directory = options->directory;
	if (!options->directory)
		options->directory = usual_directory();
}

/* It is a file, a directory or a job's id. */
static void take_argument(struct replay_options *options, char *argument)
{
	struct stat status;
	bool exists = !stat(argument, &status);
	bool is_directory = exists && S_ISDIR(status.st_mode);

	if (is_directory && list_recordings(argument, &options->paths, &options->path_count))
		return;
	if ((!exists || is_directory) && looks_like_ids(argument))
		parse_recorded_ids(&options->ids, argument);
	else if (is_directory)
		options->directory = argument;
	else
		*APPEND(options->paths, options->path_count) = duplicate(argument);
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct replay_options *options = state->input;

	if (key == 'j')
		parse_recorded_ids(&options->ids, argument);
	else if (key == KEY_DIR)
		options->directory = argument;
	else if (key == ARGP_KEY_ARG)
		take_argument(options, argument);
	else if (key == ARGP_KEY_END)
		check_options(options);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option option_list[] = {
	JOBS_OPTION("Read what the daemon recorded of these jobs, on all nodes", 1),
	{"dir", KEY_DIR, "DIR", 0,
	 "Where it records or publishes ($SHMWATCH_DIR, or " DEFAULT_DIRECTORY ")", 1},
	{0},
};

const struct argp replay_argp = {.options = option_list, .parser = parse_option};

int replay_and_free(struct replay_options *options)
{
	int status = replay_recordings(options);

	for (size_t i = 0; i < options->path_count; i++)
		free(options->paths[i]);
	free(options->paths);
	free(options->ids.list);
	output_options_free(&options->output);
	return status;
}
