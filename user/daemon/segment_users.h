/* SPDX-License-Identifier: GPL-2.0-only */
/* Which recorders follow which segment. Jobs may share one. */
#pragma once

#include "capture/probes.h"

struct segment_users {
	struct probes *probes;
	struct followed *segments;
};

/* One recorder's use of one segment. */
struct segment_user {
	struct recorder *recorder;
	struct followed *segment;
	struct segment_user *next; /* of the segment */
	struct segment_user *job_prev, *job_next;
};

/* NULL if there is none. */
struct segment_user *first_user(const struct segment_users *users, __u64 id);
struct segment_user *find_user(const struct segment_users *users, __u64 id,
			       const struct recorder *recorder);

/* `own` is the recorder's list. The kernel forgets a segment that outlives its last user. */
void add_user(struct segment_users *users, __u64 id, struct recorder *recorder,
	      struct segment_user **own);
void remove_user(struct segment_users *users, struct segment_user *user, struct segment_user **own,
		 bool still_exists);
