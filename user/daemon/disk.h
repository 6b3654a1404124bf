/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The daemon's directory. Once it is open, a thread of its own does all the work on it, so that a
 * disk that is full or hangs costs recordings and nothing else.
 *
 * Empty files in state/ say which recordings are still open and which are yet to be published.
 */
#pragma once

#include "base/worker.h"
#include "record/encoding.h"
#include "store/store.h"

#include <stdatomic.h>

#define OPEN_MARK "open"
#define UNPUBLISHED_MARK "unpublished"

struct disk_limits {
	__u64 bytes;
	__u64 age;
};

struct disk {
	const char *path;
	const char *node;
	int fd;
	int state_fd;
	struct disk_limits limits;
	struct publisher *publisher; /* NULL without --publish */
	struct worker worker;

	atomic_ullong used;
	atomic_ullong dropped_blocks;
	atomic_ullong deleted;
	__u64 complained; /* these two are the thread's */
	__u64 swept_in_vain;
};

struct disk_file {
	struct disk *disk;
	struct recording_name name;
	char header[FILE_HEADER_SIZE];
	int fd;		     /* the thread's; -1 until it could be made */
	atomic_bool has_gap; /* something could not be written */
};

/* Makes it if need be, and locks it for this node. False, with a message, on failure. */
bool disk_open(struct disk *disk, const char *path, const char *node, struct disk_limits limits);

/* This node's recordings that have the mark. Gives an array, to be freed. */
struct recording_name *disk_list_marked(const struct disk *disk, const char *mark, size_t *count);
/* Its name in the state folder, to be freed. */
char *mark_name(const char *mark, const struct recording_name *name);
/* -1, with errno set, on failure. */
int disk_open_recording(const struct disk *disk, const struct recording_name *name, int flags);

/* The rest only queue their work. A file that exists already is added to. */
struct disk_file *disk_begin(struct disk *disk, const struct recording_name *name,
			     const char *header);
void disk_append(struct disk_file *file, const char *blocks, size_t size);
/* Renames it for another id than it has, such as 123_4. */
void disk_set_id(struct disk_file *file, const struct job_id *id);
/* Frees it. One that is not finished is taken up again by the next daemon. */
void disk_end(struct disk_file *file, bool is_finished);
void disk_sweep(struct disk *disk);

/* For the thread: deletes finished recordings, oldest first, until `wanted` more bytes fit. */
void enforce_limits(struct disk *disk, __u64 wanted);
