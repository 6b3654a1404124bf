/* SPDX-License-Identifier: GPL-2.0-only */
/* Which job left which segment. The daemon keeps it in a file, for `ls` and for its own next start.
 */
#pragma once

#include "inventory/inventory.h"

#define MAX_LEDGER (1U << 18)
#define MAX_LEDGER_NAME_BYTES (32U << 20)

/* An inventory whose items have only a key, a name, `resident`, and what is known of their jobs. */
void text_add_ledger(struct text *text, const struct inventory *ledger);

/* The answer to REQUEST_SEGMENTS. */
void text_add_segments_answer(struct text *text, const struct inventory *ledger,
			      const struct inventory *running);

/* Adds what a node's daemon, or any if it is NULL, has written since this machine booted. */
void read_ledgers(struct inventory *ledger, const char *directory, const char *node);

/*
 * Adds what the daemons on this machine know now, of running jobs too, and what they have written
 * in that directory. If it is NULL, the usual ones are read.
 */
void gather_ledgers(struct inventory *ledger, const char *directory);

/* Its name in the state folder, to be freed. */
char *ledger_name(const char *node);

/* Adds the ledger's running jobs, and tells each item what the ledger knows of its jobs. */
void apply_ledger(const struct inventory *ledger, struct inventory *inventory);
