// SPDX-License-Identifier: GPL-2.0-only
#include "base/files.h"
#include "base/tables.h"
#include "cli/commands.h"
#include "slurm/site.h"

#include <argp.h>
#include <time.h>

const char *argp_program_version = "shmwatch " VERSION;

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
} commands[] = {
	{"report", command_report}, {"jobs", command_jobs},	{"export", command_export},
	{"run", command_run},	    {"top", command_top},	{"ls", command_ls},
	{"clean", command_clean},   {"daemon", command_daemon}, {"epilog", command_epilog},
	{"check", command_check},
};

static const struct command *find_command(const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(word, commands[i].name))
			return &commands[i];
	return NULL;
}

bool is_command(const char *word)
{
	return find_command(word);
}

static bool may_take_value(const char *word)
{
	return word[0] == '-' && (word[1] == '-' ? !strchr(word, '=') : strlen(word) == 2) &&
	       !has_word("-h --help", word, " ");
}

/* It may come after options, as in `-j 123 report`. 0 if there is none. */
static int place_of_command(int argc, char **argv)
{
	for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
		if (is_command(argv[i]) && !may_take_value(argv[i - 1]))
			return i;
	return 0;
}

int main(int argc, char **argv)
{
	const struct command *command;
	int place;

	text_init();
	hash_seed = read_clock(CLOCK_REALTIME) ^ now() << 24;
	argp_err_exit_status = EXIT_USAGE;
	/* getopt starts its messages with this. */
	argv[0] = "shmwatch";
	if (argc > 1 && !strcmp(argv[1], "help"))
		argv[1] = "--help";
	place = place_of_command(argc, argv);
	command = place ? find_command(argv[place]) : NULL;
	/* `run` asks no Slurm, and its command must get the caller's environment. */
	if (!command || command->run != command_run)
		site_apply(SITE_FILE);
	if (!command)
		return command_watch(argc, argv);
	memmove(argv + 1, argv, place * sizeof(*argv));
	return command->run(argc - 1, argv + 1);
}
