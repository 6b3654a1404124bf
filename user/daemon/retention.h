/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps the daemon's directory within its limits of size and age. */
#pragma once

#include "daemon/directory.h"

#include <stdatomic.h>

struct disk_limits {
	__u64 bytes;
	__u64 age;
};

struct retention {
	const struct directory *directory;
	struct disk_limits limits;
	atomic_ullong *busy_since; /* renewed at each file, so that a long sweep is no hang */
	atomic_ullong used;	   /* whoever writes adds to it */
	atomic_ullong deleted;
	__u64 swept_in_vain;
};

/* Logs the limits as they were understood. */
void retention_announce(const struct retention *retention);

/* Deletes finished recordings, oldest first, until `wanted` more bytes fit, and logs which. */
void retention_sweep(struct retention *retention, __u64 wanted);

/* Sweeps only if the bytes do not fit. False if they still do not. */
bool retention_make_room(struct retention *retention, __u64 wanted);
