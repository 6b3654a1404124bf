/* SPDX-License-Identifier: GPL-2.0-only */
/* Messages, memory and time, for every layer. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <time.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define MICROSECOND 1000ULL
#define MILLISECOND 1000000ULL
#define SECOND 1000000000ULL
#define NEVER (~0ULL)

/* A number that does not apply or is not known. It becomes an empty cell. */
#define UNKNOWN (~0ULL)

#define EXIT_USAGE 2

/* Prints "shmwatch: ", the message and a newline to standard error. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* say(), and false, for `return complain(...)`. */
#define complain(...) (say(__VA_ARGS__), false)

extern const char *out_of_memory_remedy;

/* These end the program rather than return NULL. New memory from allocate() is zeroed. */
void *or_out_of_memory(void *memory) __attribute__((returns_nonnull));
void *allocate(size_t size) __attribute__((returns_nonnull));
void *reallocate(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
char *duplicate(const char *text) __attribute__((returns_nonnull));
char *formatted(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Makes room for one more element at the end of an array, and gives its address. */
#define APPEND(array, count) ((array) = grown(array, count, sizeof(*(array))), &(array)[(count)++])
void *grown(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* Keeps the items with the greatest `key` in a short array, greatest first, and counts them all. */
#define RANK(array, count, item, key)                                                              \
	do {                                                                                       \
		size_t place_ = min_u64((count)++, ARRAY_SIZE(array));                             \
                                                                                                   \
		for (; place_ && (array)[place_ - 1].key < (item).key; place_--)                   \
			if (place_ < ARRAY_SIZE(array))                                            \
				(array)[place_] = (array)[place_ - 1];                             \
		if (place_ < ARRAY_SIZE(array))                                                    \
			(array)[place_] = item;                                                    \
	} while (0)

/* A few numbers. Start from {0}, and free `values`. */
struct seen_set {
	__u64 *values;
	size_t count;
};

bool seen_set_has(const struct seen_set *set, __u64 value);
/* Whether the value is new. */
bool seen_set_add(struct seen_set *set, __u64 value);

/* For qsort(). */
int compare_u64(const void *left, const void *right);

/* CLOCK_MONOTONIC in ns, the clock that the kernel stamps records with. */
__u64 now(void);
__u64 read_clock(int clock);

/* Of the local time zone, in seconds east. */
int utc_offset(void);

static inline struct timespec timespec_of(__u64 ns)
{
	return (struct timespec){.tv_sec = (time_t)(ns / SECOND), .tv_nsec = (long)(ns % SECOND)};
}

static inline __u64 min_u64(__u64 a, __u64 b)
{
	return a < b ? a : b;
}

static inline __u64 max_u64(__u64 a, __u64 b)
{
	return a > b ? a : b;
}

/* The rest of the text if it starts with the prefix, else NULL. */
const char *after_prefix(const char *text, const char *prefix);

/* Reads decimal digits that fit 32 bits, and gives the rest of the text; NULL if there are none. */
const char *scan_u32(const char *text, __u32 *number);
