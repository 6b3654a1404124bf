/* SPDX-License-Identifier: GPL-2.0-only */
/* uthash's tables and lists, with our allocator. */
#pragma once

#include "base/base.h"

#define uthash_malloc(size) reallocate(NULL, 1, size)
#define HASH_FUNCTION(key, size, hash) ((hash) = hash_bytes(key, size))

#include <string.h>

/* A word at a time. The seed keeps a job from choosing names that collide. */
extern __u64 hash_seed;

static inline unsigned int hash_bytes(const void *key, size_t size)
{
	__u64 hash = hash_seed ^ size;

	for (size_t at = 0; at < size; at += sizeof(hash)) {
		unsigned __int128 product;
		__u64 word = 0;

		if (size - at >= sizeof(word))
			memcpy(&word, (const char *)key + at, sizeof(word));
		else
			memcpy(&word, (const char *)key + at, size - at);
		product = (unsigned __int128)(hash ^ word) * 0x9e3779b97f4a7c15ULL;
		hash = (__u64)product ^ (__u64)(product >> 64);
	}
	return hash;
}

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
