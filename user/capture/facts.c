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

struct occupant {
	__u64 files;
	__u64 bytes;
	const struct item *largest;
};

static int compare_owners(const struct item *a, const struct item *b)
{
	return compare_u64(&(__u64){(__u64)a->owner << 32 | a->left_by},
			   &(__u64){(__u64)b->owner << 32 | b->left_by});
}

void send_occupants(struct stream *stream, __u32 job, __u32 device, struct inventory *files)
{
	struct occupant top[MOST_OCCUPANTS], occupant = {0};
	size_t count = 0;
	__u64 time = now();

	HASH_SORT(files->items, compare_owners);
	for (const struct item *item = files->items; item; item = item->hh.next) {
		if (item->left_by == job)
			continue;
		occupant.files++;
		occupant.bytes += item->resident;
		if (!occupant.largest || item->resident > occupant.largest->resident)
			occupant.largest = item;
		if (!item->hh.next || compare_owners(item, item->hh.next)) {
			RANK(top, count, occupant, bytes);
			occupant = (struct occupant){0};
		}
	}
	for (size_t i = 0; i < min_u64(count, MOST_OCCUPANTS); i++) {
		const struct item *largest = top[i].largest;
		struct record_occupant record = {
			.header = make_header(RECORD_OCCUPANT, sizeof(record), time, job),
			.files = top[i].files,
			.bytes = top[i].bytes,
			.device = device,
			.job = largest->left_by == NO_JOB ? 0 : largest->left_by,
		};

		record.header.uid = largest->owner;
		(void)snprintf(record.largest, sizeof(record.largest), "%s", largest->name);
		stream_send(stream, &record.header);
	}
}
