/* SPDX-License-Identifier: GPL-2.0-only */
/* Copies finished recordings to a shared filesystem, as their owners, for whom root is not
 * squashed. */
#pragma once

#include "base/worker.h"
#include "daemon/directory.h"

struct publisher {
	const char *path;
	const struct directory *directory;
	struct worker copier;
	struct worker syncer;
	struct unsynced *unsynced; /* only the copier uses the list */
	atomic_ullong published;
	atomic_ullong failures;
	atomic_bool has_complained;
};

/* False, with a message, on failure. */
bool publisher_start(struct publisher *publisher);

/* From any thread. */
void publisher_wake(struct publisher *publisher);

/* How long the present copy or sync has taken; 0 if there is none. */
__u64 publisher_busy_time(const struct publisher *publisher);

/* Waits that long for the copies, and as long again for their syncs. */
void publisher_await(struct publisher *publisher, __u64 ns);
