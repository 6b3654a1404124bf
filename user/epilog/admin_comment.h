/* SPDX-License-Identifier: GPL-2.0-only */
/* A job's AdminComment. scontrol refuses a job that has ended, so this goes through accounting. */
#pragma once

#include "slurm/job_id.h"

/* Adds "shmwatch:CODE" to what is there. Gives NULL, or why it could not. */
const char *add_admin_comment(const struct job_id *id, const char *code, __u64 deadline);
