/* SPDX-License-Identifier: GPL-2.0-only */
/* Takes the inventory: what processes hold, what lies in each tmpfs, and System V memory. */
#pragma once

#include "inventory/inventory.h"
#include "slurm/hierarchies.h"

/*
 * The directory is the daemon's, and may be NULL. False, with a message, on failure. What could not
 * be looked at is said, and is no failure.
 */
bool take_census(struct inventory *inventory, const struct hierarchies *hierarchies,
		 const char *directory, bool verbose);
