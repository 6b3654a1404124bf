// SPDX-License-Identifier: GPL-2.0-only
#include "slurm/node_names.h"

#include "slurm/command.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The daemon does nothing else meanwhile, so after no answer it leaves Slurm alone for long. */
#define PATIENCE (5 * SECOND)
#define PAUSE (300 * SECOND)

const char *slurm_given_node(void)
{
	const char *given = getenv("SLURMD_NODENAME");

	return given && *given ? given : NULL;
}

/* This reads slurm.conf and does not ask the controller. */
static bool add_aliases(struct text *names)
{
	struct command command;

	command_start(&command, (const char *[]){"scontrol", "show", "aliases", NULL});
	command.deadline = command.started + PATIENCE;
	command_wait(&command);
	for (char *rest = (char *)text_string(&command.output); command.succeeded && rest;) {
		const char *line = strsep(&rest, "\n");

		if (*line && !strchr(line, ':')) /* a warning has one */
			text_add_format(names, "%s ", line);
	}
	command_free(&command);
	return command.succeeded;
}

static void add_host_names(struct text *names)
{
	char host[HOST_NAME_MAX + 1] = "";

	gethostname(host, sizeof(host) - 1);
	text_add_format(names, "%.*s %s", (int)strcspn(host, "."), host, host);
}

char *slurm_node_names(void)
{
	struct text names = {0};

	if (slurm_given_node())
		text_add_format(&names, "%s ", slurm_given_node());
	add_aliases(&names);
	add_host_names(&names);
	return (char *)text_string(&names);
}

void slurm_first_name(char node[NODE_NAME_SIZE], const char *node_names)
{
	(void)snprintf(node, NODE_NAME_SIZE, "%.*s", (int)strcspn(node_names, " "), node_names);
}

static void ask_slurm(struct node_name *name)
{
	struct text names = {0};
	__u64 asked = now();

	if (add_aliases(&names)) {
		add_host_names(&names);
		slurm_first_name(name->of_slurm, text_string(&names));
	} else if (name->was_asked && now() >= asked + PATIENCE) {
		name->next_question = now() + PAUSE;
	}
	name->was_asked = true;
	text_free(&names);
}

static void ask_host(struct node_name *name)
{
	struct text names = {0};

	add_host_names(&names);
	slurm_first_name(name->of_host, text_string(&names));
	text_free(&names);
}

const char *node_name_ask(struct node_name *name)
{
	const char *given = slurm_given_node();

	if (!*name->of_slurm && given)
		slurm_first_name(name->of_slurm, given);
	if (!*name->of_slurm && now() >= name->next_question)
		ask_slurm(name);
	if (!*name->of_host && !given)
		ask_host(name);
	return *name->of_slurm ? name->of_slurm : name->of_host;
}
