/* SPDX-License-Identifier: GPL-2.0-only */
/* Which job left which segment. The daemon keeps it in a file, for `ls` and for its own next start.
 */
#pragma once

#include "inventory/inventory.h"

#define MAX_LEDGER (1U << 18)
#define MAX_LEDGER_NAME_BYTES (32U << 20)

/* An inventory whose items have only a key, a name, `left_by` and `resident`. */
void text_add_ledger(struct text *text, const struct inventory *ledger);

/* Adds what a node's daemon, or any if it is NULL, has written since this machine booted. */
void read_ledgers(struct inventory *ledger, const char *directory, const char *node);

/* Its name in the state folder, to be freed. */
char *ledger_name(const char *node);

/* Sets `left_by` in the items that the ledger has. */
void apply_ledger(const struct inventory *ledger, struct inventory *inventory);
