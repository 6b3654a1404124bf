/* SPDX-License-Identifier: GPL-2.0-only */
/* Copies finished recordings to a shared filesystem, as their owners, for whom root is not
 * squashed. */
#pragma once

#include "base/worker.h"
#include "daemon/directory.h"

struct publisher {
	const char *path;
	const struct directory *directory;
	struct worker worker;
	atomic_ullong published;
	atomic_ullong failures;
	bool has_complained; /* the thread's */
};

/* From any thread. */
void publisher_wake(struct publisher *publisher);
