// SPDX-License-Identifier: GPL-2.0-only
#include "base/hostlist.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* `ranges` is "01-16,20]". Numbers are padded with zeros to the width of the range's first. */
static bool in_ranges(const char *ranges, const char *digits, size_t width)
{
	__u64 number = 0;

	for (size_t i = 0; i < width; i++)
		number = 10 * number + (digits[i] - '0');
	for (;;) {
		__u32 low, high;
		const char *rest = scan_u32(ranges, &low);
		size_t padded = rest ? rest - ranges : 0;

		high = rest ? low : 0;
		if (rest && *rest == '-')
			rest = scan_u32(rest + 1, &high);
		if (!rest)
			return false;
		if (number >= low && number <= high &&
		    (width == padded || (width > padded && digits[0] != '0')))
			return true;
		if (*rest != ',')
			return false;
		ranges = rest + 1;
	}
}

/* Matches the list's first pattern. It recurses once for each pair of brackets. */
// NOLINTNEXTLINE(misc-no-recursion)
static bool matches(const char *pattern, const char *host)
{
	const char *close;

	for (; *pattern != '['; pattern++, host++) {
		if (!*pattern || *pattern == ',')
			return !*host;
		if (*pattern != *host)
			return false;
	}
	close = strchr(pattern, ']');
	for (size_t width = 1; close && width <= 10 && isdigit((unsigned char)host[width - 1]);
	     width++)
		if (in_ranges(pattern + 1, host, width) && matches(close + 1, host + width))
			return true;
	return false;
}

/* NULL after the last. */
static const char *next_pattern(const char *pattern)
{
	for (bool in_brackets = false; *pattern; pattern++) {
		if (*pattern == ',' && !in_brackets)
			return pattern + 1;
		if (*pattern == '[' || *pattern == ']')
			in_brackets = *pattern == '[';
	}
	return NULL;
}

bool hostlist_contains(const char *list, const char *host)
{
	for (const char *at = list; at && *at; at = next_pattern(at))
		if (matches(at, host))
			return true;
	return false;
}

static int compare_hosts(const void *left, const void *right)
{
	return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

/* How much of the name comes before the number that it ends in. */
static size_t stem_length(const char *host)
{
	size_t length = strlen(host);

	for (int digits = 0; digits < 9 && length && isdigit((unsigned char)host[length - 1]);
	     digits++)
		length--;
	return length;
}

static bool have_one_stem(const char *a, const char *b)
{
	size_t stem = stem_length(a);

	return a[stem] && stem_length(b) == stem && b[stem] && !strncmp(a, b, stem);
}

static bool comes_next(const char *number, const char *next)
{
	char expected[16];

	(void)snprintf(expected, sizeof(expected), "%0*lu", (int)strlen(number),
		       strtoul(number, NULL, 10) + 1);
	return !strcmp(expected, next);
}

static void add_ranges(struct text *text, const char **hosts, size_t count, size_t stem)
{
	for (size_t first = 0, last; first < count; first = last + 1) {
		for (last = first;
		     last + 1 < count && comes_next(hosts[last] + stem, hosts[last + 1] + stem);)
			last++;
		text_add_format(text, "%s%s", first ? "," : "[", hosts[first] + stem);
		if (last > first)
			text_add_format(text, "-%s", hosts[last] + stem);
	}
	text_add_char(text, ']');
}

void text_add_hosts(struct text *text, const char **hosts, size_t count)
{
	size_t distinct = 0;

	if (count)
		qsort(hosts, count, sizeof(*hosts), compare_hosts);
	for (size_t i = 0; i < count; i++) {
		const char *host = hosts[i];

		/* Swapped, so that the array keeps all its items. */
		if (!distinct || strcmp(host, hosts[distinct - 1]) != 0) {
			hosts[i] = hosts[distinct];
			hosts[distinct++] = host;
		}
	}
	for (size_t first = 0, end; first < distinct; first = end) {
		for (end = first + 1; end < distinct && have_one_stem(hosts[first], hosts[end]);)
			end++;
		text_add(text, first ? "," : "");
		if (end - first == 1) {
			text_add(text, hosts[first]);
			continue;
		}
		text_add_bytes(text, hosts[first], stem_length(hosts[first]));
		add_ranges(text, hosts + first, end - first, stem_length(hosts[first]));
	}
}

struct expansion {
	struct text host;
	void (*visit)(void *context, const char *host);
	void *context;
	size_t count;
	size_t steps; /* bounds the work, whatever the list */
};

/* Visits the hosts of the list's first pattern, each behind what `host` has. */
// NOLINTNEXTLINE(misc-no-recursion)
static void expand(struct expansion *into, const char *pattern)
{
	size_t plain = strcspn(pattern, "[,"), length;
	const char *close = strchr(pattern + plain, ']'), *range = pattern + plain;

	text_add_bytes(&into->host, pattern, plain);
	length = into->host.length;
	if (length > HOST_NAME_MAX)
		return;
	if (*range != '[' && into->count++ < MAX_HOSTS)
		into->visit(into->context, text_string(&into->host));
	for (bool more = *range == '[' && close; more; more = range && *range == ',') {
		const char *start = range + 1;
		__u32 low, high;
		int width;

		range = scan_u32(start, &low);
		if (!range)
			return;
		width = (int)min_u64(range - start, 10);
		high = low;
		if (*range == '-')
			range = scan_u32(range + 1, &high);
		for (__u64 n = low; range && n <= high && into->steps++ < 4UL * MAX_HOSTS; n++) {
			into->host.length = length;
			text_add_number(&into->host, n, width);
			expand(into, close + 1);
		}
	}
}

void for_each_host(const char *list, void (*visit)(void *context, const char *host), void *context)
{
	struct expansion all = {.visit = visit, .context = context};

	for (const char *at = list; at && *at; at = next_pattern(at)) {
		all.host.length = 0;
		expand(&all, at);
	}
	text_free(&all.host);
}

struct other_hosts {
	const char **except;
	size_t except_count;
	char **list;
	size_t count;
};

static void keep_if_other(void *context, const char *host)
{
	struct other_hosts *others = context;

	if (!bsearch(&host, others->except, others->except_count, sizeof(host), compare_hosts))
		*APPEND(others->list, others->count) = duplicate(host);
}

void text_add_hosts_except(struct text *text, const char *list, const char **except, size_t count)
{
	struct other_hosts others = {.except = except, .except_count = count};

	qsort(except, count, sizeof(*except), compare_hosts);
	for_each_host(list, keep_if_other, &others);
	text_add_hosts(text, (const char **)others.list, others.count);
	for (size_t i = 0; i < others.count; i++)
		free(others.list[i]);
	free(others.list);
}
