/* SPDX-License-Identifier: GPL-2.0-only */
/* Pending connects, and listeners. */
#pragma once

#include "timeline/state.h"

struct connection {
	__u64 id;
	struct job *job;
	struct connection_row row;
	char comm[COMM_SIZE + 1];
	char interface[INTERFACE_SIZE + 1];
	__u32 network;
	__u64 noticed;
	bool unconfirmed;
	UT_hash_handle hh;
};

void on_connect_start(struct timeline *timeline, const struct record_connect *record);
void on_connect_end(struct timeline *timeline, const struct record_connect *record);
void on_listen(struct timeline *timeline, const struct record_listen *record);
/* Of one process, or of all if `pid` is UNKNOWN. */
void list_waiting(struct timeline *timeline, struct job *job, __u64 pid);
void close_connection(struct timeline *timeline, struct connection *connection);
void close_connections(struct timeline *timeline, struct job *job);
