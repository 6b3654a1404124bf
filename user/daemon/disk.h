/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes recordings. A thread of its own does all the work on the directory, so that a disk that is
 * full or hangs costs recordings and nothing else.
 */
#pragma once

#include "daemon/publisher.h"
#include "daemon/retention.h"
#include "record/encoding.h"

struct disk {
	struct directory directory;
	struct retention retention;
	struct publisher *publisher; /* NULL without --publish */
	struct worker worker;

	atomic_ullong dropped_blocks;
	atomic_ullong damaged_recordings; /* finished, with a part missing */
	atomic_ullong lost_recordings;	  /* finished, with nothing that can be read */
	__u64 complained;		  /* the thread's */
	bool hangs, publishing_hangs;	  /* as disk_check() has logged */
};

struct disk_file {
	struct disk *disk;
	struct recording_name name;
	char header[FILE_HEADER_SIZE];
	int fd; /* the thread's; -1 until it could be made */
	atomic_bool
		has_gap; /* something could not be written; whoever makes up for that clears it */
	atomic_bool is_damaged;
};

/* Opens the directory, and logs the limits. False, with a message, on failure. */
bool disk_open(struct disk *disk, const char *path, const char *node, struct disk_limits limits);

/* Logs when the disk or the published directory begins or ceases to hang. Call it often. */
void disk_check(struct disk *disk);

/* The rest only queue their work. A file that exists already is added to. */
struct disk_file *disk_begin(struct disk *disk, const struct recording_name *name,
			     const char *header);
void disk_append(struct disk_file *file, const char *blocks, size_t size);
/* Renames it for another id than it has, such as 123_4. */
void disk_set_id(struct disk_file *file, const struct job_id *id);
/* Frees it. One that is not finished is taken up again by the next daemon. */
void disk_end(struct disk_file *file, bool is_finished);
void disk_sweep(struct disk *disk);
