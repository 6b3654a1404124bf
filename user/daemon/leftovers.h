/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Who left what. The kernel no longer follows a job's segments after its end, so the engine's
 * thread for files looks now and then whether each is still under its name.
 */
#pragma once

#include "daemon/disk.h"
#include "inventory/inventory.h"
#include "timeline/rows.h"

struct leftovers {
	struct disk *disk;
	struct inventory fresh; /* not yet handed to the thread */
	atomic_ullong bytes;
	atomic_ullong next_check;
	atomic_bool is_unsaved;

	/* The thread's. */
	struct inventory ledger;
	size_t name_bytes;
	bool is_full;
};

/* Reads the ledger that the last daemon wrote. */
void leftovers_open(struct leftovers *leftovers, struct disk *disk);

/* Takes each segment of a job that has ended. */
void leftovers_add(struct leftovers *leftovers, const struct segment_row *row);

/* Gives the thread its next work, unless it has some. Says whether any is unfinished. */
bool leftovers_step(struct leftovers *leftovers);

/* Has the thread answer REQUEST_SEGMENTS. It takes over the connection and the inventory. */
void leftovers_answer(struct leftovers *leftovers, int fd, struct inventory running);
