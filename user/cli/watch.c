// SPDX-License-Identifier: GPL-2.0-only
/* shmwatch -j JOBID */
#include "cli/commands.h"
#include "cli/options.h"
#include "findings/words.h"
#include "live/job_watch.h"

#include <unistd.h>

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
			usage_error("to read about that job, write shmwatch report -j %s; to watch "
				    "it live, as root, write -j %s",
				    argument, argument);
		if (is_command(argument))
			usage_error("the command comes before its options; write shmwatch %s ...",
				    argument);
		usage_error("'%s' is not a command here; use report, jobs, export, top, ls, clean, "
			    "run, daemon, epilog or check, or shmwatch -j JOBID",
			    argument);
	case ARGP_KEY_END:
		if (!options->id_count)
			usage_error("nothing to do; use shmwatch report -j JOBID, or shmwatch "
				    "jobs. As root, "
				    "use shmwatch -j JOBID to watch live (--help has more)");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			JOBS_OPTION(
				"The jobs to watch: 123, 123.0, 123.batch, 123_4, 123+1 or a SLUID",
				1),
			{0},
		},
	.parser = parse_option,
	.args_doc = "report -j JOBID\nCOMMAND [ARGUMENT...]\n-j JOBID",
	.doc = "Say why a Slurm job failed, hung or ran out of time, and what to change.\n\n"
	       "For everyone:\n"
	       "  report   why a job failed, and what to change\n"
	       "  jobs     list recorded jobs, with their causes\n"
	       "  export   a job's events, as a table, CSV or a page\n\n"
	       "For root, on a node:\n"
	       "  top      each job's CPU and memory, and what it waits for\n"
	       "  ls       the node's shared memory, and who holds it\n"
	       "  clean    remove the shared memory that ended jobs have left\n"
	       "  run      watch a command, without Slurm\n"
	       "  daemon   record every job\n"
	       "  epilog   add the verdict to a job's output, as Slurm's Epilog\n"
	       "  check    try whether all works here\n\n"
	       "Examples:\n"
	       "  shmwatch report -j 123\n"
	       "  shmwatch jobs --failed -S now-7days\n"
	       "  shmwatch help report\n"
	       "  sudo shmwatch -j 123 --csv events.csv\n\n"
	       "With no command, root watches a job live on this node, with these options:\v"
	       "Exit status: 0 done, 1 could not do it, 2 wrong usage.",
	.children = (const struct argp_child[]){{.argp = &live_argp}, {0}},
};

static int send_to_report(const struct job_id *first)
{
	struct job_id job = *first;

	job.step = NO_STEP;
	say("only root can watch a job live (with sudo). To see how your job went, or what it is "
	    "doing, run: shmwatch report -j %s",
	    job.number ? id_word(&job) : "JOBID");
	return EXIT_FAILURE;
}

int command_watch(int argc, char **argv)
{
	struct watch_options options = {0};
	int status;

	parse_command(&argp, argc, argv, 0, &options);
	status = geteuid() ? send_to_report(options.ids)
			   : watch_jobs(&options.live, options.ids, options.id_count);
	output_options_free(&options.live.output);
	free(options.ids);
	return status;
}
