/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The summary of a job whose recordings had to be replayed, saved beside the published ones so that
 * this is done once. It counts only while they have the size that it was made from.
 */
#pragma once

#include "replay/lookup.h"

/* The paths are from the directory, which may be AT_FDCWD. */
bool load_summary(int directory, const struct found *recordings, struct record_summary *summary);

/* As their owner. It does nothing if the summary may yet change, or none of them is published. */
void save_summary(const struct found *recordings, struct record_summary summary);

/* The one that a recording ends in. */
bool read_own_summary(int directory, const struct found_file *recording,
		      struct record_summary *summary);

/* One that is a user's. NULL if all are root's, as in the daemon's own directory. */
const struct found_file *published_copy(const struct found *recordings);
