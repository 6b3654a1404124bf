/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows of the listing: one for each segment, or for each group of look-alikes. */
#pragma once

#include "inventory/inventory.h"

struct listing_row {
	const struct item *first;
	char *name;
	const char *kind;
	const char *state;
	char *owner;
	__u64 uid;
	__u64 count;
	__u64 bytes;
	__u64 resident;
	__u64 device;
	__u64 inode;
	__u64 holders;
	char *pids;
	char *held_by; /* for people */
	char *job;
};

enum grouping { BY_LIKE_NAMES, BY_DIRECTORY, UNGROUPED };

/* Gives an array, largest first. */
struct listing_row *listing_rows(const struct item **items, size_t count, enum grouping grouping,
				 size_t *row_count);
void listing_rows_free(struct listing_row *rows, size_t count);
