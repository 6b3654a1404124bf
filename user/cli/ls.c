// SPDX-License-Identifier: GPL-2.0-only
/* shmwatch ls */
#include "cli/commands.h"
#include "cli/options.h"
#include "live/node_list.h"
#include "store/store.h"

enum { KEY_LEFTOVER = 0x100, KEY_JSON, KEY_DIR };

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct ls_options *options = state->input;
	struct table_options *table = &options->listing.table;

	switch (key) {
	case 'j':
		parse_job_ids(&options->ids, &options->id_count, argument);
		return 0;
	case KEY_LEFTOVER:
		options->leftover = true;
		return 0;
	case KEY_JSON:
		options->listing.json = true;
		return 0;
	case KEY_DIR:
		options->directory = argument;
		return 0;
	case 'a':
		options->listing.grouping = UNGROUPED;
		return 0;
	case 'o':
		parse_columns(table, listing_columns(), argument);
		return 0;
	case 'n':
		table->no_header = true;
		return 0;
	case 'P':
		table->parsable = true;
		return 0;
	case 'v':
		options->verbose = true;
		return 0;
	case ARGP_KEY_ARG:
		usage_error("ls takes no argument such as '%s'; for one job, write -j JOBID",
			    argument);
	case ARGP_KEY_END:
		if (options->listing.json && (table->parsable || table->column_count))
			usage_error("--json has every column and no table; leave out -o and -P");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option option_list[] = {
	JOBS_OPTION("Only what these jobs hold, have left, or alone can see", 0),
	{"leftover", KEY_LEFTOVER, NULL, 0, "Only what no process holds, and no running job has",
	 0},
	{"dir", KEY_DIR, "DIR", 0,
	 "Where a daemon that is not running noted who left what ($SHMWATCH_DIR, "
	 "or " DEFAULT_DIRECTORY ")",
	 0},
	{"all", 'a', NULL, 0, "A row for each segment, with no groups", 0},
	{"json", KEY_JSON, NULL, 0, "JSON, with each segment and its holders", 0},
	{"format", 'o', "COLUMNS", 0, "These columns, such as resident,pids,name", 0},
	{"noheader", 'n', NULL, 0, "No header and no totals", 0},
	{"parsable2", 'P', NULL, 0, "A row for each segment, with cells separated by |", 0},
	{"verbose", 'v', NULL, 0, "Show libbpf's messages", 0},
	{0},
};

static const struct argp argp = {
	.options = option_list,
	.parser = parse_option,
	.args_doc = "ls",
	.doc = "List the shared memory on this node, deleted segments too, largest first. It "
	       "removes nothing; shmwatch clean does. Needs root.\v"
	       "Examples:\n"
	       "  sudo shmwatch ls -j 123\n"
	       "  sudo shmwatch ls --leftover",
};

int command_ls(int argc, char **argv)
{
	struct ls_options options = {0};
	int status;

	parse_command(&argp, argc, argv, 0, &options);
	status = list_node(&options);
	free(options.ids);
	free(options.listing.table.columns);
	return status;
}
