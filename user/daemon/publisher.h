/* SPDX-License-Identifier: GPL-2.0-only */
/* Copies finished recordings to a shared filesystem, as their owners, for whom root is not
 * squashed. */
#pragma once

#include "daemon/disk.h"

struct publisher {
	const char *path;
	struct disk *disk;
	struct worker worker;
	atomic_ullong published;
	atomic_ullong failures;
	atomic_ullong waiting;
	bool has_complained; /* the thread's */
};

/* From any thread. */
void publisher_wake(struct publisher *publisher);
