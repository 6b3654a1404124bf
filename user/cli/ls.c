// SPDX-License-Identifier: GPL-2.0-only
/* shmwatch ls */
#include "capture/census.h"
#include "capture/targets.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "output/listing.h"
#include "store/ledger.h"
#include "store/store.h"

enum { KEY_LEFTOVER = 0x100, KEY_JSON, KEY_DIR };

struct ls_options {
	struct listing_options listing;
	struct job_id *ids;
	size_t id_count;
	const char *directory;
	bool leftover;
	bool verbose;
};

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
		options->listing.ungrouped = true;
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
	{"jobs", 'j', "JOBID,...", 0, "Only what these jobs hold, have left, or alone can see", 0},
	{"leftover", KEY_LEFTOVER, NULL, 0, "Only what no process holds", 0},
	{"dir", KEY_DIR, "DIR", 0,
	 "The daemon's, which knows who left what (" DEFAULT_DIRECTORY ")", 0},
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
	       "deletes "
	       "nothing. Needs root.",
};

static bool belongs_to(const struct item *item, const struct target *target)
{
	for (size_t i = 0; i < item->holder_count; i++)
		if (target_has_raw_id(target, item->holders[i].job) &&
		    job_id_has_step(&target->id, item->holders[i].step))
			return true;
	return target->id.step == NO_STEP && (target_has_raw_id(target, item->private_to) ||
					      target_has_raw_id(target, item->left_by));
}

static bool is_chosen(const struct item *item, const struct ls_options *options,
		      const struct targets *targets)
{
	if (options->leftover && !item_is_leftover(item))
		return false;
	for (size_t i = 0; i < targets->count; i++)
		if (belongs_to(item, &targets->list[i]))
			return true;
	return !targets->count;
}

/* An empty list would pass for a job that holds nothing. */
static bool is_here(const struct target *target, const struct inventory *inventory,
		    const char *node_names)
{
	char *node;

	for (const struct item *item = inventory->items; item; item = item->hh.next)
		if (belongs_to(item, target))
			return true;
	for (size_t i = 0; i < target->answer.count; i++)
		if (target->answer.parts[i].state <= PART_HERE)
			return true;
	if (!target->answered)
		return true;
	node = formatted("%.*s", (int)strcspn(node_names, " "), node_names);
	target_explain_absence(target, node, "shmwatch ls --leftover shows what jobs have left");
	free(node);
	return false;
}

static bool print(const struct inventory *inventory, const struct ls_options *options,
		  const struct targets *targets)
{
	const struct item **chosen = NULL;
	struct output_file out;
	size_t count = 0;

	for (size_t i = 0; i < targets->count; i++)
		if (!is_here(&targets->list[i], inventory, targets->node_names))
			return false;
	for (const struct item *item = inventory->items; item; item = item->hh.next)
		if (is_chosen(item, options, targets))
			*APPEND(chosen, count) = item;
	output_file_open(&out, "-");
	output_file_start(&out);
	text_add_listing(&out.pending, inventory, chosen, count, &options->listing);
	free(chosen);
	return output_file_close(&out);
}

int command_ls(int argc, char **argv)
{
	struct hierarchies hierarchies = {0};
	struct inventory inventory = {0}, ledger = {0};
	struct ls_options options = {.directory = DEFAULT_DIRECTORY};
	struct targets targets = {0};
	bool done;

	argp_parse(&argp, argc, argv, 0, NULL, &options);
	done = probes_can_run() && hierarchies_find(&hierarchies) &&
	       (!options.id_count || targets_open(&targets, options.ids, options.id_count)) &&
	       take_census(&inventory, &hierarchies, options.verbose);
	read_ledgers(&ledger, options.directory, NULL);
	apply_ledger(&ledger, &inventory);
	done = done && print(&inventory, &options, &targets);
	inventory_free(&ledger);
	inventory_free(&inventory);
	targets_close(&targets);
	hierarchies_free(&hierarchies);
	free(options.ids);
	free(options.listing.table.columns);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
