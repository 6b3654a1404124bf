/* SPDX-License-Identifier: GPL-2.0-only */
/* Times as sacct's -S and -E take them. */
#pragma once

#include "base/base.h"

/*
 * today, noon, now-2hours, 14:00, 2:00PM, 12/30, 123026-14:00, or a date with its year first. All
 * times are in ns since 1970.
 */
bool parse_slurm_date(const char *text, __u64 present, __u64 *ns);
