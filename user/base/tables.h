/* SPDX-License-Identifier: GPL-2.0-only */
/* uthash's tables and lists, with our allocator. */
#pragma once

#include "base/base.h"

#define uthash_malloc(size) reallocate(NULL, 1, size)

#include <assert.h>
#include <uthash.h>
#include <utlist.h>

/* For the usual case: a handle named hh, and a key that is one plain field. */
#define TABLE_FIND(table, key, found) HASH_FIND(hh, table, &(key), sizeof(key), found)
#define TABLE_ADD(table, field, item) HASH_ADD(hh, table, field, sizeof((item)->field), item)

/* The assertion tells the static analyser what it cannot work out: only the first has no prev. */
#define TABLE_DELETE(table, item)                                                                  \
	do {                                                                                       \
		assert((table) && ((table) == (item)) == !(item)->hh.prev);                        \
		HASH_DEL(table, item);                                                             \
	} while (0)
