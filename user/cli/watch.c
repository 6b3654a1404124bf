// SPDX-License-Identifier: GPL-2.0-only
/* shmwatch -j JOBID */
#include "cli/commands.h"
#include "cli/options.h"
#include "live/job_watch.h"

struct watch_options {
	struct live_options live;
	struct job_id *ids;
	size_t id_count;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct watch_options *options = state->input;
	struct job_id id;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->live;
		return 0;
	case 'j':
		parse_job_ids(&options->ids, &options->id_count, argument);
		return 0;
	case ARGP_KEY_ARG:
		if (job_id_parse(argument, &id))
			usage_error("a job id needs -j before it; write -j %s", argument);
		usage_error("'%s' is not a command here; use shmwatch -j JOBID, or run, top, ls, "
			    "report, "
			    "export, daemon or check",
			    argument);
	case ARGP_KEY_END:
		if (!options->id_count)
			usage_error("nothing to watch; use shmwatch -j JOBID, or shmwatch run -- "
				    "COMMAND (--help has more)");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{"jobs", 'j', "JOBID,...", 0,
			 "The jobs to watch: 123, 123.0, 123.batch, 123_4, 123+1 or a SLUID", 1},
			{0},
		},
	.parser = parse_option,
	.args_doc = "-j JOBID\nrun [--mem SIZE] -- COMMAND...\ntop [-j JOBID] [--json]\nls [-j "
		    "JOBID] [--leftover] [--json]\n"
		    "report [--json] RECORDING... | -j JOBID\n"
		    "export [--csv FILE]... RECORDING... | -j JOBID\n"
		    "daemon [--dir DIR] [--textfile FILE]\ncheck",
	.doc = "Stream a Slurm job's shared memory, unlinks, TCP connects, processes and OOM kills "
	       "on this node, and say why it failed. All but report and export need root, and each "
	       "has a --help of its own.\v"
	       "Exit status: 0 done, 1 could not do it, 2 wrong usage.",
	.children = (const struct argp_child[]){{.argp = &live_argp}, {0}},
};

int command_watch(int argc, char **argv)
{
	struct watch_options options = {0};
	int status;

	argp_parse(&argp, argc, argv, 0, NULL, &options);
	status = watch_jobs(&options.live, options.ids, options.id_count);
	output_options_free(&options.live.output);
	free(options.ids);
	return status;
}
