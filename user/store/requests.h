/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What root's other commands ask of the daemon, through its socket in LINK_DIRECTORY. A connection
 * takes one request, and its answer is text that ends in a NUL.
 */
#pragma once

#include "base/text.h"

#include <sys/un.h>

/* Whoever asks has given up by then, and the daemon drops the request. */
#define LONGEST_REQUEST (60 * SECOND)

enum request_kind {
	/* Answered once the job's recording is whole: with --dir and --publish, a line each. */
	REQUEST_RECORDING = 1,
	/* The same from the job's Epilog, which shows that it has no more steps. */
	REQUEST_FROM_EPILOG,
	/* Answered with the running jobs and their segments, and the ledger. */
	REQUEST_SEGMENTS,
};

struct request {
	__u32 kind;
	__u32 job;
};

struct sockaddr_un daemon_address(const char *node);

/* The nodes whose daemons have made a link on this machine, with a space after each; to be freed.
 */
char *list_daemons(void);

/* Replaces the text. On failure errno is ETIMEDOUT, or says why no daemon could be reached. */
bool ask_daemon(const char *node, struct request request, __u64 deadline, struct text *answer);
