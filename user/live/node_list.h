/* SPDX-License-Identifier: GPL-2.0-only */
/* shmwatch ls: takes the inventory, and prints the part of it that was asked for. */
#pragma once

#include "output/listing.h"
#include "slurm/job_id.h"

struct ls_options {
	struct listing_options listing;
	struct job_id *ids;
	size_t id_count;
	const char *directory; /* may be NULL */
	bool leftover;
	bool verbose;
};

/* Gives the exit status. */
int list_node(const struct ls_options *options);
