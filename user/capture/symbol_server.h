/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A job's binary is the user's file, on a filesystem that may hang. So each is read in a process of
 * its own, as that user. The server starts those, and is all that keeps the right to change uid.
 */
#pragma once

#include "record/record.h"

#define SYMBOL_TIMEOUT (5 * SECOND)

struct symbol_request {
	struct code_location code;
	__u32 uid;
	__u32 gid;
	__u32 parent; /* of the crashed process, through which its container can be seen */
};

/* The answer is a struct record_symbol, or nothing. This never blocks. */
void send_symbol_request(int socket, const struct symbol_request *request, int answer_fd);

/* Call in a new process. It exits when the socket's other end is closed. */
void serve_symbols(int socket) __attribute__((noreturn));
