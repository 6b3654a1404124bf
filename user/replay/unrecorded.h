/* SPDX-License-Identifier: GPL-2.0-only */
/* Why a job has no recording here, as far as Slurm can tell. */
#pragma once

#include "replay/lookup.h"

/* True if it has said why: the job has not started, still runs, or is only just ending. */
bool explain_unfinished(const struct job_id *id);

/* For an array: says if Slurm has tasks of it that have not ended, and are not among those found.
 */
void mention_unrecorded_tasks(const struct found *found, const struct job_range *range);
