/* SPDX-License-Identifier: GPL-2.0-only */
/* Why a job has no recording here, as far as Slurm can tell. */
#pragma once

#include "slurm/job_id.h"

/* True if it has said why: the job has not started, still runs, or is only just ending. */
bool explain_unfinished(const struct job_id *id);
