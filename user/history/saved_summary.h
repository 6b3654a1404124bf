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

/* Of a recording, or of a saved summary. */
bool read_summary_at(int directory, const char *path, struct record_summary *summary);
