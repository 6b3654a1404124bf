// SPDX-License-Identifier: GPL-2.0-only
#include "capture/facts.h"

#include "base/mounts.h"
#include "capture/census.h"

#include <stdio.h>

#define MOST_OCCUPANTS 3

struct mounts {
	struct stream *stream;
	__u64 time;
	const __u32 *wanted;
	size_t wanted_count;
	struct seen_set devices;
};

static void send_filesystem(const struct mount *mount, void *context)
{
	struct mounts *mounts = context;
	struct record_filesystem record = {
		.header = make_header(RECORD_FILESYSTEM, sizeof(record), mounts->time, NO_JOB),
		.device = kernel_device(mount->device),
	};
	size_t at = 0;

	while (at < mounts->wanted_count && mounts->wanted[at] != record.device)
		at++;
	/* A job's private /dev/shm or /tmp may be a part of a larger one. */
	if (at == mounts->wanted_count || strcmp(mount->root, "/") != 0 ||
	    !seen_set_add(&mounts->devices, record.device))
		return;
	(void)snprintf(record.point, sizeof(record.point), "%s", mount->point);
	stream_send(mounts->stream, &record.header);
}

void send_filesystems(struct stream *stream, const __u32 *devices, size_t count)
{
	struct mounts mounts = {
		.stream = stream, .time = now(), .wanted = devices, .wanted_count = count};

	for_each_mount("/proc/self", send_filesystem, &mounts);
	free(mounts.devices.values);
}

struct owner {
	__u32 uid;
	__u64 files;
	__u64 bytes;
	const struct item *largest;
};

static int compare_owners(const struct item *a, const struct item *b)
{
	return (a->owner > b->owner) - (a->owner < b->owner);
}

void send_occupants(struct stream *stream, __u32 job, __u32 device, __u64 *own_inodes, size_t count)
{
	struct owner top[MOST_OCCUPANTS], owner = {0};
	struct inventory inventory = {0};
	size_t owners = 0;
	__u64 time = now();

	census_of_device(&inventory, device);
	if (count)
		qsort(own_inodes, count, sizeof(*own_inodes), compare_u64);
	HASH_SORT(inventory.items, compare_owners);
	for (const struct item *item = inventory.items, *next; item; item = next) {
		next = item->hh.next;
		if (!count || !bsearch(&item->key.inode, own_inodes, count, sizeof(*own_inodes),
				       compare_u64)) {
			owner.uid = item->owner;
			owner.files++;
			owner.bytes += item->resident;
			if (!owner.largest || item->resident > owner.largest->resident)
				owner.largest = item;
		}
		if (owner.files && (!next || next->owner != item->owner)) {
			RANK(top, owners, owner, bytes);
			owner = (struct owner){0};
		}
	}
	for (size_t i = 0; i < min_u64(owners, MOST_OCCUPANTS); i++) {
		struct record_occupant record = {
			.header = make_header(RECORD_OCCUPANT, sizeof(record), time, job),
			.files = top[i].files,
			.bytes = top[i].bytes,
			.device = device,
		};

		record.header.uid = top[i].uid;
		(void)snprintf(record.largest, sizeof(record.largest), "%s", top[i].largest->name);
		stream_send(stream, &record.header);
	}
	inventory_free(&inventory);
}
