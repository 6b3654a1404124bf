/* SPDX-License-Identifier: GPL-2.0-only */
/* An end that was not seen is never a success. Slurm's state decides, or the outcome is unknown. */
#pragma once

#include "findings/analysis.h"

/* Corrects the outcome that the events alone have given. */
void judge_unseen_end(struct conclusion *conclusion, struct job_analysis **nodes, size_t count);
