/* SPDX-License-Identifier: GPL-2.0-only */
/* What is counted for a job, and summed for the node. */
#pragma once

#include "findings/report.h"

struct counts {
	__u64 failed_connects;
	__u64 oom_kills;
	__u64 losses[LOSS_COUNT];
};

void count_event(struct counts *counts, const struct event *event);
void add_counts(struct counts *sum, const struct counts *more);
