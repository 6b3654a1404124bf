// SPDX-License-Identifier: GPL-2.0-only
/* shmwatch clean */
#include "base/units.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "live/node_clean.h"
#include "store/store.h"

enum { KEY_OLDER_THAN = 0x100, KEY_DIR };

/* In seconds, `--older-than 7` would take nearly everything. */
static __u64 parse_age(const char *text)
{
	__u64 ns;

	if (!parse_duration(text, &ns) || (ns && !text[strspn(text, "0123456789. ")]))
		usage_error("--older-than cannot be '%s'; give a time with its unit, such as 30m, "
			    "12h or 7d",
			    text);
	return ns;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct clean_options *options = state->input;

	switch (key) {
	case 'j':
		parse_recorded_ids(&options->ids, argument);
		return 0;
	case KEY_OLDER_THAN:
		options->older_than = parse_age(argument);
		return 0;
	case KEY_DIR:
		options->directory = argument;
		return 0;
	case 'y':
		options->yes = true;
		return 0;
	case 'v':
		options->verbose = true;
		return 0;
	case ARGP_KEY_ARG:
		usage_error("clean takes no argument such as '%s'; for one job, write -j JOBID",
			    argument);
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option option_list[] = {
	{"yes", 'y', NULL, 0, "Remove them; without this, they are only listed", 0},
	JOBS_OPTION("Only what these jobs made", 0),
	{"older-than", KEY_OLDER_THAN, "TIME", 0, "Only what has not been used for this long", 0},
	{"dir", KEY_DIR, "DIR", 0,
	 "Where a daemon that is not running noted who left what ($SHMWATCH_DIR, "
	 "or " DEFAULT_DIRECTORY ")",
	 0},
	{"verbose", 'v', NULL, 0, "Show libbpf's messages", 0},
	{0},
};

static const struct argp argp = {
	.options = option_list,
	.parser = parse_option,
	.args_doc = "clean",
	.doc = "Remove the shared memory that recorded jobs made and left on this node, unless a "
	       "process holds it or a running job has used it. Needs root.\v"
	       "Examples:\n"
	       "  sudo shmwatch clean\n"
	       "  sudo shmwatch clean --older-than 12h --yes",
};

int command_clean(int argc, char **argv)
{
	struct clean_options options = {0};
	int status;

	parse_command(&argp, argc, argv, 0, &options);
	status = clean_node(&options);
	free(options.ids.list);
	return status;
}
