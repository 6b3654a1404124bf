/* SPDX-License-Identifier: GPL-2.0-only */
#pragma once

#include "timeline/rows.h"

/* A few lines on a job that has ended, or whose watch has. */
void text_add_summary(struct text *text, const struct job_summary *summary);
