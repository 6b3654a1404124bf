// SPDX-License-Identifier: GPL-2.0-only
/* Whether a process's last words are about a call of its own that failed. */
#include "findings/failures.h"

#include "findings/patterns.h"

#include <errno.h>

#define SHORTEST_NAME 3

static bool has_error_text(const struct failure *failure, int error)
{
	const char *words = failure->quote.context.bytes;
	const char *text = strerrordesc_np(error), *name = strerrorname_np(error);

	return failure->known->error == error || (text && strcasestr(words, text)) ||
	       (name && has_token(words, name));
}

/* In quotes, or as in "data/in.txt: No such file or directory". */
static bool names_a_file(const char *words, int error)
{
	const char *end = strcasestr(words, strerrordesc_np(error)), *start;

	if (strpbrk(words, "'\"") || !end)
		return true;
	while (end > words && strchr(" (", end[-1]))
		end--;
	start = memrchr(words, ' ', end - words);
	start = start ? start : words;
	return start + strcspn(start, "./") < end;
}

static bool has_port(const char *words, __u16 port)
{
	return has_token(words, phrase(":%u", port)) || has_token(words, phrase("port %u", port)) ||
	       has_token(words, phrase("port=%u", port)) || has_token(words, phrase(", %u)", port));
}

static enum support support_for_socket(const struct failure *failure, const struct event *failed)
{
	const char *words = failure->quote.context.bytes;
	bool is_listen = failed->type == EVENT_LISTEN;
	/* A program that gives up waiting, or is still waiting, reports a timeout. */
	int error = failed->error && failed->error != ECANCELED ? (int)failed->error : ETIMEDOUT;

	if (has_error_text(failure, error) ||
	    has_port(words, is_listen ? failed->local.port : failed->remote.port))
		return CALL_IS_CONFIRMED;
	return has_any(words,
		       is_listen ? "bind|listen|in use" : "connect|unreachable|timed out|timeout")
		       ? CALL_IS_POSSIBLE
		       : CALL_IS_CLEARED;
}

enum support support_for(const struct failure *failure, const struct event *failed)
{
	const char *words = failure->quote.context.bytes, *name = failed->name ? failed->name : "";
	bool is_about_a_name =
		failed->error == ENOENT || failed->error == EEXIST || failed->error == EACCES;

	if (!failure->quote.lines.length)
		return CALL_IS_POSSIBLE;
	if (failed->type == EVENT_CONNECT || failed->type == EVENT_CONNECT_START ||
	    failed->type == EVENT_LISTEN)
		return support_for_socket(failure, failed);
	if (strchr(name, '/') && strlen(basename(name)) >= SHORTEST_NAME &&
	    has_token(words, basename(name)))
		return CALL_IS_CONFIRMED;
	if (!has_error_text(failure, (int)failed->error))
		return CALL_IS_CLEARED;
	if (!is_about_a_name)
		return CALL_IS_CONFIRMED;
	/* These errors are everyday ones, so their text alone proves little. */
	return names_a_file(failure->quote.lines.bytes, (int)failed->error) ? CALL_IS_CLEARED
									    : CALL_IS_POSSIBLE;
}
