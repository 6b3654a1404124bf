/* SPDX-License-Identifier: GPL-2.0-only */
/* The memory cgroup that a tmpfs file is charged to tells which job wrote it, with no daemon. */
#pragma once

#include "inventory/inventory.h"

/* Sets `used_by` in the leftovers whose first page is charged to a running job. */
void find_charged_jobs(struct inventory *inventory);
