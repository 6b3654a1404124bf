/* SPDX-License-Identifier: GPL-2.0-only */
/* The host table, read once: a name service may be slow, and must not hold up the ring's reader. */
#pragma once

#include "record/record.h"

struct host_names {
	struct host {
		__u8 address[4];
		char *name;
	} * list;
	size_t count;
};

void host_names_read(struct host_names *hosts);
void host_names_free(struct host_names *hosts);

/* Leaves the name empty if the table has none for the address. */
void add_host_name(const struct host_names *hosts, struct record_interface *interface);
