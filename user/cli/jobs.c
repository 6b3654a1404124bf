// SPDX-License-Identifier: GPL-2.0-only
/* shmwatch jobs */
#include "base/users.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "history/job_list.h"
#include "slurm/dates.h"
#include "store/store.h"

#include <strings.h>
#include <unistd.h>

enum { KEY_DIR = 0x100, KEY_FAILED, KEY_CAUSE, KEY_BY, KEY_JSON, KEY_CSV };

struct jobs_arguments {
	struct job_list_options options;
	bool all_users;
	bool has_start, has_end;
	char **formats; /* which columns there are depends on options that may come later */
	size_t format_count;
};

static __u64 parse_time(const char *option, const char *text)
{
	__u64 ns;

	if (!parse_slurm_date(text, read_clock(CLOCK_REALTIME), &ns))
		usage_error("%s cannot be '%s'; give a time such as today, now-2hours, 14:00, "
			    "2026-01-31 or 2026-01-31T14:00",
			    option, text);
	return ns;
}

static void add_users(struct seen_set *users, char *list)
{
	for (char *name = first_item("--user", &list); name; name = next_item(&list)) {
		__u32 uid;
		const char *rest = scan_u32(name, &uid);
		const struct passwd *user = rest && !*rest ? NULL : getpwnam(name);

		if (!user && (!rest || *rest || uid == NO_JOB))
			usage_error("there is no user '%s'; give a login name or a uid", name);
		seen_set_add(users, user ? user->pw_uid : uid);
	}
}

static void add_causes(struct seen_set *causes, char *list)
{
	for (char *code = first_item("--cause", &list); code; code = next_item(&list))
		seen_set_add(causes,
			     parse_choice("cause", code, finding_codes, FINDING_CODE_COUNT));
}

/* The defaults are those of sacct. */
static void finish_options(struct jobs_arguments *arguments)
{
	struct job_list_options *options = &arguments->options;
	struct job_list_view *view = &options->view;

	for (size_t i = 0; i < arguments->format_count; i++)
		parse_columns(&view->table, job_list_columns(view), arguments->formats[i]);
	if (view->json + (view->csv != NULL) + view->table.parsable > 1)
		usage_error("--json, --csv and -P are different formats; keep one");
	options->is_since_midnight = !arguments->has_start && !options->ids.count;
	if (options->is_since_midnight)
		options->since = parse_time("-S", "midnight");
	if (!arguments->has_end)
		options->until = read_clock(CLOCK_REALTIME);
	if (options->since > options->until)
		usage_error("the start (-S, or else midnight) is after the end (-E, or else now); "
			    "give an earlier -S, such as now-2days");
	if (arguments->all_users)
		options->users.count = 0;
	else if (!options->users.count && !options->ids.count && getuid())
		seen_set_add(&options->users, getuid());
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct jobs_arguments *arguments = state->input;
	struct job_list_options *options = &arguments->options;

	switch (key) {
	case KEY_DIR:
		options->directory = argument;
		break;
	case 'j':
		parse_recorded_ids(&options->ids, argument);
		break;
	case 'u':
		add_users(&options->users, argument);
		break;
	case 'a':
		arguments->all_users = true;
		break;
	case 'S':
		options->since = parse_time("-S", argument);
		arguments->has_start = true;
		break;
	case 'E':
		options->until = parse_time("-E", argument);
		arguments->has_end = true;
		break;
	case KEY_FAILED:
		options->only_failed = true;
		break;
	case KEY_CAUSE:
		add_causes(&options->causes, argument);
		break;
	case KEY_BY:
		options->view.by =
			1 + parse_choice("key", argument, job_key_names + 1, JOB_KEY_COUNT - 1);
		break;
	case 'o':
		*APPEND(arguments->formats, arguments->format_count) = argument;
		break;
	case 'n':
		options->view.table.no_header = true;
		break;
	case 'P':
		options->view.table.parsable = true;
		break;
	case KEY_JSON:
		options->view.json = true;
		break;
	case KEY_CSV:
		options->view.csv = checked_output_path(argument);
		break;
	case 'X': /* sacct's, for whole jobs */
		break;
	case 's':
		usage_error("jobs are not chosen by state; use --failed or --cause CODE");
	case ARGP_KEY_ARG:
		if (looks_like_ids(argument))
			parse_recorded_ids(&options->ids, argument);
		else
			options->directory = argument;
		break;
	case ARGP_KEY_END:
		finish_options(arguments);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp_option option_list[] = {
	{NULL, 0, NULL, 0, "Which jobs:", 1},
	{"dir", KEY_DIR, "DIR", 0,
	 "Where the daemon records or publishes ($SHMWATCH_DIR, or " DEFAULT_DIRECTORY ")", 0},
	JOBS_OPTION("These jobs, whenever they ran", 0),
	{"user", 'u', "USER,...", 0, "These users' jobs", 0},
	{"allusers", 'a', NULL, 0, "All users' jobs, as far as they may be read", 0},
	{"starttime", 'S', "TIME", 0, "Those that ran after TIME: today, now-2hours, 2026-01-31",
	 0},
	{"endtime", 'E', "TIME", 0, "Those that ran before TIME", 0},
	{"failed", KEY_FAILED, NULL, 0, "Only those that failed, hung or ran out of time", 0},
	{"cause", KEY_CAUSE, "CODE,...", 0, "Only those with this cause, such as oom-kill", 0},
	{"allocations", 'X', NULL, OPTION_HIDDEN, NULL, 0},
	{"state", 's', "STATE", OPTION_HIDDEN, NULL, 0},
	{NULL, 0, NULL, 0, "The output:", 2},
	{"by", KEY_BY, "KEY", 0,
	 "Count them by cause, user, program or node, with the CPU hours of the failed ones", 0},
	{"format", 'o', "COLUMNS", 0,
	 "From jobid, user, name, start, end, elapsed, nodes, state, outcome, cause, program, "
	 "peak, "
	 "limit, cpu, cpus, job and run",
	 0},
	{"noheader", 'n', NULL, 0, "No header", 0},
	{"parsable2", 'P', NULL, 0, "Cells separated by |", 0},
	{"json", KEY_JSON, NULL, 0, "JSON", 0},
	{"csv", KEY_CSV, "FILE", 0, "CSV, in place of the table; - is standard output", 0},
	{0},
};

static const struct argp argp = {
	.options = option_list,
	.parser = parse_option,
	.args_doc = "jobs",
	.doc = "List recorded jobs, with why they failed. The default is your jobs since midnight; "
	       "for root, everyone's.\v"
	       "Examples:\n"
	       "  shmwatch jobs --failed -S now-7days\n"
	       "  shmwatch jobs -j 123 -o jobid,cause,peak,limit\n"
	       "  sudo shmwatch jobs -a --by node",
};

int command_jobs(int argc, char **argv)
{
	struct jobs_arguments arguments = {.options.directory = usual_directory()};
	struct job_list_options *options = &arguments.options;
	int status;

	parse_command(&argp, argc, argv, 0, &arguments);
	status = list_jobs(options);
	free(arguments.formats);
	free(options->ids.list);
	free(options->users.values);
	free(options->causes.values);
	free(options->view.table.columns);
	return status;
}
