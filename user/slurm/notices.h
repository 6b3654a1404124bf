/* SPDX-License-Identifier: GPL-2.0-only */
/* The lines in which slurmstepd tells a job why it ends. Reading them costs the controller nothing.
 */
#pragma once

#include "record/record.h"

/* False for any other line. */
bool read_notice(const struct record_notice *notice, __u32 job, struct record_slurm_state *state);

/* The step that slurmstepd gives up, because a process of it cannot be killed; else NO_STEP. */
__u32 read_abandoned_step(const struct record_notice *notice);
