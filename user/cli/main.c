// SPDX-License-Identifier: GPL-2.0-only
#include "base/tables.h"
#include "base/text.h"
#include "cli/commands.h"
#include "slurm/site.h"

#include <argp.h>
#include <time.h>

const char *argp_program_version = "shmwatch " VERSION;

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
} commands[] = {
	{"run", command_run},	    {"ls", command_ls},		{"report", command_report},
	{"export", command_export}, {"daemon", command_daemon}, {"check", command_check},
	{"top", command_top},
};

int main(int argc, char **argv)
{
	text_init();
	hash_seed = read_clock(CLOCK_REALTIME) ^ now() << 24;
	argp_err_exit_status = EXIT_USAGE;
	/* getopt starts its messages with this. */
	argv[0] = "shmwatch";
	/* `run` asks no Slurm, and its command must get the caller's environment. */
	if (argc < 2 || strcmp(argv[1], "run") != 0)
		site_apply(SITE_FILE);
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(argv[1], commands[i].name)) {
			argv[1] = argv[0];
			return commands[i].run(argc - 1, argv + 1);
		}
	}
	return command_watch(argc, argv);
}
