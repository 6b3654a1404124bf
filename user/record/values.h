/* SPDX-License-Identifier: GPL-2.0-only */
/* Addresses, errnos and exit statuses, as every output spells them. */
#pragma once

#include "record/record.h"

/* Its four bytes, or NULL if it is IPv6. */
const __u8 *endpoint_ipv4(const struct endpoint *endpoint);
bool same_address(const struct endpoint *a, const struct endpoint *b);

/* Without the port, and with it. */
void text_add_host(struct text *text, const struct endpoint *endpoint);
void text_add_endpoint(struct text *text, const struct endpoint *endpoint);

void text_add_errno(struct text *text, __u64 error);
void text_add_status(struct text *text, __u64 wait_status);

/* What a shell has in $? for a child that ended so. */
int shell_status(__u64 wait_status);
