// SPDX-License-Identifier: GPL-2.0-only
#include "slurm/hostlist.h"

#include "base/base.h"

#include <ctype.h>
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

bool hostlist_contains(const char *list, const char *host)
{
	bool in_brackets = false;

	for (const char *at = list; *at; at++) {
		if (!in_brackets && (at == list || at[-1] == ',') && matches(at, host))
			return true;
		if (*at == '[' || *at == ']')
			in_brackets = *at == '[';
	}
	return false;
}
