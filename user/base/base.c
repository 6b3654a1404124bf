// SPDX-License-Identifier: GPL-2.0-only
#include "base/base.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

__u64 hash_seed;
const char *out_of_memory_remedy = "give shmwatch more, or watch fewer jobs";

void *or_out_of_memory(void *memory)
{
	if (memory)
		return memory;
	(void)fprintf(stderr, "shmwatch: out of memory; %s\n", out_of_memory_remedy);
	exit(EXIT_FAILURE);
}

static char *vformatted(const char *format, va_list arguments)
{
	char *text;

	return or_out_of_memory(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

void say(const char *format, ...)
{
	va_list arguments;
	char *message;

	va_start(arguments, format);
	message = vformatted(format, arguments);
	va_end(arguments);
	/* One write, so that a command's own output cannot land inside the line. */
	(void)fprintf(stderr, "shmwatch: %s\n", message);
	free(message);
}

void *allocate(size_t size)
{
	return or_out_of_memory(calloc(1, size));
}

void *reallocate(void *memory, size_t count, size_t size)
{
	return or_out_of_memory(reallocarray(memory, count, size));
}

char *duplicate(const char *text)
{
	return or_out_of_memory(strdup(text));
}

char *formatted(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = vformatted(format, arguments);
	va_end(arguments);
	return text;
}

/* The capacity is the count rounded up to a power of two, so it need not be stored. */
void *grown(void *array, size_t count, size_t size)
{
	return count & (count - 1) ? array : reallocate(array, count ? 2 * count : 1, size);
}

__u64 read_clock(int clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

__u64 now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

const char *after_prefix(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) ? NULL : text + length;
}

const char *scan_u32(const char *text, __u32 *number)
{
	unsigned long long value;
	char *rest;

	if (!text || !isdigit((unsigned char)*text))
		return NULL;
	value = strtoull(text, &rest, 10);
	*number = value;
	return value <= UINT32_MAX ? rest : NULL;
}

bool seen_set_has(const struct seen_set *set, __u64 value)
{
	for (size_t i = 0; i < set->count; i++)
		if (set->values[i] == value)
			return true;
	return false;
}

bool seen_set_add(struct seen_set *set, __u64 value)
{
	if (seen_set_has(set, value))
		return false;
	*APPEND(set->values, set->count) = value;
	return true;
}

int compare_u64(const void *left, const void *right)
{
	__u64 a = *(const __u64 *)left, b = *(const __u64 *)right;

	return (a > b) - (a < b);
}

int utc_offset(void)
{
	time_t present = time(NULL);
	struct tm parts = {0};

	localtime_r(&present, &parts);
	return (int)parts.tm_gmtoff;
}
