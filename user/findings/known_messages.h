/* SPDX-License-Identifier: GPL-2.0-only */
/* Messages that many jobs die with, and what each means. */
#pragma once

enum meaning {
	MEANS_OWN_ERROR,
	MEANS_CANNOT_START,
	MEANS_MISSING_FILE, /* which an earlier program that failed may have been meant to write */
	MEANS_CHILD_KILLED,
	MEANS_PEER_FAILED, /* it only follows another process's failure, and is never the cause */
};

struct known_message {
	const char *patterns; /* for has_any() */
	enum meaning meaning;
	int error;	    /* the errno that it stands for, or 0 */
	const char *advice; /* may be NULL */
};

/* Never NULL: the last is of any message, and has no advice. */
const struct known_message *known_message_of(const char *words);
