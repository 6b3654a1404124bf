/* SPDX-License-Identifier: GPL-2.0-only */
/* Who deleted or renamed what lately, in any watched job. It is searched only after a failure. */
#pragma once

#include "findings/analysis.h"

struct deletion {
	struct kept_event unlink;
	__u64 creator_pid;
	__u64 mappers;
};

void note_deletion(struct analysis *analysis, const struct event *event);
/* The last deletion of the name that the event failed on, or NULL. */
const struct deletion *find_deletion(const struct analysis *analysis, const struct event *failed);
const struct event *find_unlink(const struct job_analysis *job, __u64 segment);
void deletions_free(struct deletions *deletions);
