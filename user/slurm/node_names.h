/* SPDX-License-Identifier: GPL-2.0-only */
/* What Slurm calls this machine, which need not be its host name. */
#pragma once

#include "record/record.h"

/* From SLURMD_NODENAME; NULL if that is not set. */
const char *slurm_given_node(void);

/* The names that Slurm may know this machine by, separated by spaces; the likeliest first. */
char *slurm_node_names(void);

/* The first of those. */
void slurm_first_name(char node[NODE_NAME_SIZE], const char *node_names);

/* For the daemon. A configless node has no slurm.conf until slurmd, which starts later, gets it. */
struct node_name {
	char of_host[NODE_NAME_SIZE];  /* empty if SLURMD_NODENAME is set */
	char of_slurm[NODE_NAME_SIZE]; /* empty until it is known, and never changed after that */
	bool was_asked;
	__u64 next_question;
};

/* The best name so far; each one lasts. It may ask Slurm, and wait some seconds. Start from {0}. */
const char *node_name_ask(struct node_name *name);
