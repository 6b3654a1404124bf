/* SPDX-License-Identifier: GPL-2.0-only */
/* Whose files take the most of a tmpfs. */
#pragma once

#include "inventory/inventory.h"

#define MOST_OCCUPANTS 3

struct occupants {
	struct record_occupant top[MOST_OCCUPANTS]; /* of each header, only the uid is set */
	size_t count;				    /* of all */
};

/* The inventories say which job made which file; `ended` may be NULL. One job's are left out. */
void find_occupants(struct occupants *occupants, __u32 device, __u32 but_job,
		    const struct inventory *running, const struct inventory *ended);
