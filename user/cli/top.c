// SPDX-License-Identifier: GPL-2.0-only
/* shmwatch top */
#include "cli/commands.h"
#include "cli/options.h"
#include "live/node_watch.h"

enum { KEY_JSON = 0x100, KEY_INTERVAL, KEY_DURATION };

struct top_arguments {
	struct top_options options;
	char **formats; /* which columns there are depends on -j, and that may come later */
	size_t format_count;
};

static void finish_options(struct top_arguments *arguments)
{
	struct top_options *options = &arguments->options;
	struct top_view *view = &options->view;

	view->of_processes = options->id_count;
	for (size_t i = 0; i < arguments->format_count; i++)
		parse_columns(&view->table, top_columns(view->of_processes), arguments->formats[i]);
	if (view->json && (view->table.parsable || view->table.column_count))
		usage_error("--json has every column and no table; leave out -o and -P");
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct top_arguments *arguments = state->input;
	struct top_options *options = &arguments->options;

	switch (key) {
	case 'j':
		parse_job_ids(&options->ids, &options->id_count, argument);
		return 0;
	case KEY_INTERVAL:
		options->interval = parse_interval(argument);
		return 0;
	case KEY_DURATION:
		options->duration = parse_watch_duration(argument);
		return 0;
	case KEY_JSON:
		options->view.json = true;
		return 0;
	case 'o':
		*APPEND(arguments->formats, arguments->format_count) = argument;
		return 0;
	case 'n':
		options->view.table.no_header = true;
		return 0;
	case 'P':
		options->view.table.parsable = true;
		return 0;
	case 'v':
		options->verbose = true;
		return 0;
	case ARGP_KEY_ARG:
		usage_error("top takes no argument such as '%s'; for one job's processes, write -j "
			    "JOBID",
			    argument);
	case ARGP_KEY_END:
		finish_options(arguments);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option option_list[] = {
	JOBS_OPTION("A row for each process of these jobs", 0),
	{"interval", KEY_INTERVAL, "TIME", 0, "Between samples (1s)", 0},
	{"duration", KEY_DURATION, "TIME", 0, "Stop after TIME; a single table is printed then", 0},
	{"json", KEY_JSON, NULL, 0, "JSON, with every column", 0},
	{"format", 'o', "COLUMNS", 0, "These columns, such as jobid,cpu,private,wait", 0},
	{"noheader", 'n', NULL, 0, "No header", 0},
	{"parsable2", 'P', NULL, 0, "Cells separated by |", 0},
	{"verbose", 'v', NULL, 0, "Show libbpf's messages", 0},
	{0},
};

static const struct argp argp = {
	.options = option_list,
	.parser = parse_option,
	.args_doc = "top",
	.doc = "Show each job on this node: its CPU and memory, and what it waits for if it is "
	       "idle. On a terminal it refreshes until Ctrl-C; elsewhere it prints once. Needs "
	       "root.\v"
	       "Examples:\n"
	       "  sudo shmwatch top\n"
	       "  sudo shmwatch top -j 123",
};

int command_top(int argc, char **argv)
{
	struct top_arguments arguments = {.options.interval = SECOND};
	int status;

	parse_command(&argp, argc, argv, 0, &arguments);
	status = watch_node(&arguments.options);
	free(arguments.options.ids);
	free(arguments.formats);
	free(arguments.options.view.table.columns);
	return status;
}
