/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The daemon's own directory. Only root can write in it, and no link beneath it is followed. Empty
 * files in state/, the marks, say which recordings are still open and which are yet to be
 * published.
 */
#pragma once

#include "store/store.h"

#define OPEN_MARK "open"
#define UNPUBLISHED_MARK "unpublished"

struct directory {
	const char *path;
	const char *node;
	const char *_Atomic other_name; /* of the same node; may be NULL */
	/* These keep their numbers when it is made again, as other threads use them. */
	int fd;
	int state_fd;
	int lock_fd;
	bool is_missing; /* and could not be made again */
};

/* Makes it if need be, and locks it for this node. False, with a message, on failure. */
bool directory_open(struct directory *directory, const char *path, const char *node);

/* Makes it again if it was deleted or replaced. For one thread. False, with errno set, on failure.
 */
bool directory_restore(struct directory *directory);

/* -1, with errno set, on failure. With O_CREAT its folders are made, and its owner may read it. */
int directory_open_recording(const struct directory *directory, const struct recording_name *name,
			     int flags);
/* Whether the open file is still the one at that recording's path. */
bool directory_has(const struct directory *directory, const struct recording_name *name, int fd);
/* A file that is yet to be made counts as moved. On failure errno says why. */
bool directory_move(const struct directory *directory, const struct recording_name *from,
		    const struct recording_name *to);
/* Its folders go too, once they are empty. It must have been opened just before. */
bool directory_delete(const struct directory *directory, const struct recording_name *name);

/* On failure errno says why. */
bool directory_mark(const struct directory *directory, const char *mark,
		    const struct recording_name *name);
/* False if it had no such mark. */
bool directory_unmark(const struct directory *directory, const char *mark,
		      const struct recording_name *name);
bool directory_is_marked(const struct directory *directory, const char *mark,
			 const struct recording_name *name);
/* Whether that is a name of its node. */
bool directory_is_for(const struct directory *directory, const char *node);

/* Any node's recordings that have the mark. Gives an array, to be freed. */
struct recording_name *directory_list_marked(const struct directory *directory, const char *mark,
					     size_t *count);
