// SPDX-License-Identifier: GPL-2.0-only
#include "capture/occupants.h"

#include "capture/tmpfs.h"

#include <stdio.h>

/* The files of one user that one job made. */
struct share {
	__u64 key;
	__u64 largest;
	struct record_occupant sum;
	UT_hash_handle hh;
};

struct tally {
	__u32 but_job;
	const struct inventory *running, *ended;
	struct share *shares;
};

static void count_file(void *context, const struct tmpfs_file *file)
{
	struct tally *tally = context;
	const struct item *item = inventory_find(tally->running, file->key);
	struct share *share;
	__u32 job;
	__u64 key;

	if (!item && tally->ended)
		item = inventory_find(tally->ended, file->key);
	job = item ? item->left_by : NO_JOB;
	if (job == tally->but_job)
		return;
	key = (__u64)file->owner << 32 | job;
	TABLE_FIND(tally->shares, key, share);
	if (!share) {
		share = allocate(sizeof(*share));
		share->key = key;
		share->sum.header.uid = file->owner;
		share->sum.job = job == NO_JOB ? 0 : job;
		TABLE_ADD(tally->shares, key, share);
	}
	if (!share->sum.files++ || file->resident > share->largest) {
		share->largest = file->resident;
		(void)snprintf(share->sum.largest, sizeof(share->sum.largest), "%s", file->path);
	}
	/* It comes once for each of its names. */
	share->sum.bytes += file->resident / max_u64(file->links, 1);
}

void find_occupants(struct occupants *occupants, __u32 device, __u32 but_job,
		    const struct inventory *running, const struct inventory *ended)
{
	struct tally tally = {but_job, running, ended, NULL};
	struct share *share, *next;

	walk_tmpfs(device, count_file, &tally);
	HASH_ITER (hh, tally.shares, share, next) {
		RANK(occupants->top, occupants->count, share->sum, bytes);
		TABLE_DELETE(tally.shares, share);
		free(share);
	}
}
