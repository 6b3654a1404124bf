// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/segment_users.h"

#include "base/tables.h"

struct followed {
	__u64 id;
	struct segment_user *users;
	UT_hash_handle hh;
};

struct segment_user *first_user(const struct segment_users *users, __u64 id)
{
	const struct followed *segment;

	TABLE_FIND(users->segments, id, segment);
	return segment ? segment->users : NULL;
}

struct segment_user *find_user(const struct segment_users *users, __u64 id,
			       const struct recorder *recorder)
{
	struct segment_user *user = first_user(users, id);

	while (user && user->recorder != recorder)
		user = user->next;
	return user;
}

void add_user(struct segment_users *users, __u64 id, struct recorder *recorder,
	      struct segment_user **own)
{
	const struct segment_user *other = first_user(users, id);
	struct segment_user *user;

	if (other && find_user(users, id, recorder))
		return;
	user = allocate(sizeof(*user));
	user->recorder = recorder;
	user->segment = other ? other->segment : allocate(sizeof(*user->segment));
	if (!other) {
		user->segment->id = id;
		TABLE_ADD(users->segments, id, user->segment);
	}
	LL_PREPEND(user->segment->users, user);
	DL_APPEND2(*own, user, job_prev, job_next);
}

void remove_user(struct segment_users *users, struct segment_user *user, struct segment_user **own,
		 bool still_exists)
{
	struct followed *segment = user->segment;

	LL_DELETE(segment->users, user);
	DL_DELETE2(*own, user, job_prev, job_next);
	free(user);
	if (segment->users)
		return;
	/* Or what jobs leave would fill the kernel's table in time. */
	if (still_exists)
		probes_forget_segment(users->probes, segment->id);
	TABLE_DELETE(users->segments, segment);
	free(segment);
}
