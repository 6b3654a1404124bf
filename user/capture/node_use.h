/* SPDX-License-Identifier: GPL-2.0-only */
/* What the whole node uses, from /proc. */
#pragma once

#include "timeline/rows.h"

/* Fills in the time, the CPU time, and private and shared memory, with all memory for the limit. */
void read_node_use(struct memory_row *row);
