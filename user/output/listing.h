/* SPDX-License-Identifier: GPL-2.0-only */
/* What `shmwatch ls` prints. */
#pragma once

#include "output/listing_rows.h"
#include "output/table.h"

struct listing_options {
	struct table_options table;
	bool json;
	enum grouping grouping;
	bool has_no_totals;
};

struct columns listing_columns(void);

/* Lists the chosen items, largest first, and sets the whole inventory against the kernel's total.
 */
void text_add_listing(struct text *text, const struct inventory *inventory,
		      const struct item **chosen, size_t count,
		      const struct listing_options *options);
