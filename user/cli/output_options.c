// SPDX-License-Identifier: GPL-2.0-only
/* What to write, and where. */
#include "cli/options.h"

#include "base/units.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define WIDEST_COLUMN 4096

enum {
	KEY_OUTPUT = 0x300, /* plus an enum output */
	KEY_EVENTS = 0x340,
	KEY_NAME,
	KEY_PID,
	KEY_FAILED,
	KEY_SINCE,
	KEY_UNTIL,
};

const char *checked_output_path(const char *path)
{
	/* Else a forgotten file name would swallow the next option. */
	if (!*path || (path[0] == '-' && path[1]))
		usage_error("an output needs a file name, not '%s'; give a path, or - for standard "
			    "output",
			    path);
	return path;
}

void set_output_path(struct output_options *options, enum output output, const char *path)
{
	checked_output_path(path);
	if (options->paths[output])
		usage_error("one output is given both '%s' and '%s'; keep one",
			    options->paths[output], path);
	for (int other = 0; other < OUTPUT_TABLE; other++)
		if (options->paths[other] && !strcmp(path, "-") &&
		    !strcmp(options->paths[other], "-"))
			usage_error("two outputs would go to standard output; give one a file");
	options->paths[output] = path;
}

static void add_event(struct output_options *options, char *name)
{
	options->filter.events |= 1U << parse_choice("event", name, event_names, EVENT_TYPE_COUNT);
}

static void add_pid(struct output_options *options, char *text)
{
	struct filter *filter = &options->filter;
	const char *rest = scan_u32(text, APPEND(filter->pids, filter->pid_count));

	if (!rest || *rest)
		usage_error("--pid cannot be '%s'; give a process's number", text);
}

/* NAME or NAME%WIDTH, as sacct has it. */
static void add_column(struct table_options *table, struct columns columns, char *text)
{
	const char *name = strsep(&text, "%");
	struct text known = {0};
	__u32 width = 0;
	const char *rest = scan_u32(text, &width);

	if (text && (!rest || *rest || width > WIDEST_COLUMN))
		usage_error("column %s cannot be '%s' wide; write it as %s%%20", name, text, name);
	for (size_t i = 0; i < columns.count; i++) {
		if (!strcasecmp(name, columns.list[i].name)) {
			struct column *column = APPEND(table->columns, table->column_count);

			*column = columns.list[i];
			if (text)
				column->width = (int)width;
			text_free(&known);
			return;
		}
		text_add_format(&known, "%s%s", i ? ", " : "", columns.list[i].name);
	}
	usage_error("there is no column '%s' (-o takes columns, never a file); choose from %s",
		    name, text_string(&known));
}

void parse_columns(struct table_options *table, struct columns columns, char *list)
{
	for (char *item = first_item("--format", &list); item; item = next_item(&list))
		add_column(table, columns, item);
}

static void add_each(struct output_options *options, const char *option, char *list,
		     void (*add)(struct output_options *, char *))
{
	for (char *item = first_item(option, &list); item; item = next_item(&list))
		add(options, item);
}

static struct time_bound parse_bound(const char *option, const char *text)
{
	struct time_bound bound = {.set = true};
	struct tm parts;

	bound.is_date = parse_date(text, &bound.ns);
	if (bound.is_date)
		return bound;
	if (strptime(text, " %F", &parts))
		usage_error("%s cannot be '%s', as there is no such day, time or zone; write it as "
			    "2026-01-31T14:00:00, with Z or +05:30 after it unless it is local",
			    option, text);
	if (!parse_duration(text, &bound.ns))
		usage_error("%s cannot be '%s'; give a time into the job such as 90s, or a date "
			    "such as 2026-01-31T14:00:00",
			    option, text);
	/* Slurm writes a duration as the table's TIME column writes a time of day. */
	if (strptime(text, " %T", &parts))
		say("%s %s is read as that long into the job; for a time of day, as in the TIME "
		    "column, put the date first: YYYY-MM-DDT%s",
		    option, text, text);
	return bound;
}

static void check_bounds(const struct filter *filter)
{
	if (filter->since.set && filter->until.set &&
	    filter->since.is_date == filter->until.is_date && filter->since.ns > filter->until.ns)
		usage_error("--since is later than --until, so nothing would be shown; swap them");
}

static error_t parse_output_option(int key, char *argument, struct argp_state *state)
{
	struct output_options *options = state->input;
	struct filter *filter = &options->filter;

	switch (key) {
	case KEY_OUTPUT ... KEY_OUTPUT + OUTPUT_TABLE - 1:
		set_output_path(options, key - KEY_OUTPUT, argument);
		break;
	case KEY_EVENTS:
		add_each(options, "--events", argument, add_event);
		break;
	case KEY_NAME:
		*APPEND(filter->globs, filter->glob_count) = argument;
		break;
	case KEY_PID:
		add_each(options, "--pid", argument, add_pid);
		break;
	case KEY_FAILED:
		filter->failed = true;
		break;
	case KEY_SINCE:
		filter->since = parse_bound("--since", argument);
		break;
	case KEY_UNTIL:
		filter->until = parse_bound("--until", argument);
		break;
	case 'o':
		parse_columns(&options->table, columns_of(ROW_EVENT), argument);
		break;
	case 'a':
		options->table.shows_all = true;
		break;
	case 'n':
		options->table.no_header = true;
		break;
	case 'P':
		options->table.parsable = true;
		break;
	case ARGP_KEY_END:
		check_bounds(filter);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp_option output_option_list[] = {
	{NULL, 0, NULL, 0, "Files (- is standard output, and replaces the table):", 3},
	{"csv", KEY_OUTPUT + OUTPUT_CSV, "FILE", 0, "A row for each event", 0},
	{"jsonl", KEY_OUTPUT + OUTPUT_JSONL, "FILE", 0, "A JSON object for each event", 0},
	{"segments-csv", KEY_OUTPUT + OUTPUT_SEGMENTS_CSV, "FILE", 0,
	 "A row for each shared-memory segment", 0},
	{"connections-csv", KEY_OUTPUT + OUTPUT_CONNECTIONS_CSV, "FILE", 0,
	 "A row for each TCP connect", 0},
	{"processes-csv", KEY_OUTPUT + OUTPUT_PROCESSES_CSV, "FILE", 0, "A row for each process",
	 0},
	{"memory-csv", KEY_OUTPUT + OUTPUT_MEMORY_CSV, "FILE", 0,
	 "A row for each sample of the job's memory", 0},
	{"holders-csv", KEY_OUTPUT + OUTPUT_HOLDERS_CSV, "FILE", 0,
	 "Who holds each segment: at SIGUSR1, at an OOM kill, and at the end", 0},
	{"html", KEY_OUTPUT + OUTPUT_HTML, "FILE", 0,
	 "The report and a picture of the timeline, as one page", 0},
	{"perfetto", KEY_OUTPUT + OUTPUT_PERFETTO, "FILE", 0, "A trace for Perfetto's UI", 0},
	{NULL, 0, NULL, 0, "Filters, for the table, --csv and --jsonl:", 4},
	{"events", KEY_EVENTS, "LIST", 0, "Only these events, such as mmap,unlink", 0},
	{"name", KEY_NAME, "GLOB", 0, "Only names that match, such as 'jl*'", 0},
	{"pid", KEY_PID, "LIST", 0, "Only these processes", 0},
	{"failed", KEY_FAILED, NULL, 0, "Only failed calls, bad exits, signals and OOM kills", 0},
	{"since", KEY_SINCE, "TIME", 0, "Only from this time into the job, or this date", 0},
	{"until", KEY_UNTIL, "TIME", 0, "Only up to this time into the job, or this date", 0},
	{NULL, 0, NULL, 0, "The table:", 5},
	{"all", 'a', NULL, 0, "A line for each event, with nothing folded", 0},
	{"format", 'o', "COLUMNS", 0, "These CSV columns, such as pid,event,name%60", 0},
	{"noheader", 'n', NULL, 0, "No header", 0},
	{"parsable2", 'P', NULL, 0, "Cells separated by |", 0},
	{0},
};

const struct argp output_argp = {.options = output_option_list, .parser = parse_output_option};

void output_options_free(struct output_options *options)
{
	free(options->filter.globs);
	free(options->filter.pids);
	free(options->table.columns);
}
