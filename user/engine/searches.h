/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Answers the questions of timelines that take a walk of /proc or of a tmpfs. Each kind has a
 * thread, so that the ring is read meanwhile.
 */
#pragma once

#include "base/worker.h"
#include "engine/reconciler.h"
#include "inventory/inventory.h"

struct searches {
	struct search *open;
	const struct inventory *ledger; /* optional; only the thread for files may touch it */
};

/* Sends the answers that are ready, and starts on the new questions of these reconcilers. */
void searches_step(struct searches *searches, struct stream *stream,
		   const struct reconciler *reconcilers);

/* Of those begun by then for that job, or for any if it is NO_JOB. It is so for 10 s at most. */
bool searches_are_pending(const struct searches *searches, __u32 job, __u64 begun_by);

/* Started on first use. NULL, with a message, if it cannot be. */
struct worker *worker_for_files(void);
