/* SPDX-License-Identifier: GPL-2.0-only */
/* What a running job is doing on this node just now. */
#pragma once

#include "findings/report.h"

/* When it last got anywhere; NEVER while it works, or only waits for its other nodes. */
__u64 job_idle_since(const struct analysis *analysis, __u64 id);

/* How long ago that was at `time`; 0 if it is no more than a pause. */
__u64 job_idle_time(const struct analysis *analysis, __u64 id, __u64 time);

/* Its strings are valid during the call. */
struct process_status {
	__u32 pid;
	__u64 idle_since;   /* NEVER while it works */
	const char *wait;   /* one word; NULL while it works */
	const char *detail; /* escaped */
	bool is_gravest;    /* the likeliest to be why the job is idle */
};

typedef void status_consumer(void *context, const struct process_status *status);
void list_process_statuses(const struct analysis *analysis, __u64 id, status_consumer *consume,
			   void *context);
