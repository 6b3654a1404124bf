// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/counts.h"

void count_event(struct counts *counts, const struct event *event)
{
	counts->failed_connects += event->type == EVENT_CONNECT && event->error;
	counts->oom_kills += event->type == EVENT_OOM_KILL;
	for (int loss = 0; event->type == EVENT_LOST && loss < LOSS_COUNT; loss++)
		if (event->lost.are_its_own)
			counts->losses[loss] += event->lost.counts[loss];
}

void add_counts(struct counts *sum, const struct counts *more)
{
	sum->failed_connects += more->failed_connects;
	sum->oom_kills += more->oom_kills;
	for (int loss = 0; loss < LOSS_COUNT; loss++)
		sum->losses[loss] += more->losses[loss];
}
