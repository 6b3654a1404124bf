// SPDX-License-Identifier: GPL-2.0-only
#include "findings/patterns.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static bool has_pattern(const char *text, const char *pattern, size_t length)
{
	const char first[] = {(char)tolower(*pattern), (char)toupper(*pattern), '\0'};

	if (*pattern == '^')
		return !strncasecmp(text, pattern + 1, length - 1);
	for (; (text = strpbrk(text, first)); text++)
		if (!strncasecmp(text, pattern, length))
			return true;
	return false;
}

bool has_any(const char *text, const char *patterns)
{
	while (*patterns) {
		size_t length = strcspn(patterns, "|");

		if (has_pattern(text, patterns, length))
			return true;
		patterns += length + (patterns[length] == '|');
	}
	return false;
}

static bool is_in_name(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '-';
}

bool has_token(const char *text, const char *token)
{
	size_t length = strlen(token);

	for (const char *at = text; length && (at = strstr(at, token)); at++)
		if ((at == text || !is_in_name(at[-1]) || !is_in_name(*token)) &&
		    !is_in_name(at[length]))
			return true;
	return false;
}
