/* SPDX-License-Identifier: GPL-2.0-only */
#pragma once

#include "base/text.h"

/* Whether a list such as "gpu3,rack[1-2]n[01-16,20]" names the host. */
bool hostlist_contains(const char *list, const char *host);

/* Adds the hosts as a list, with runs of numbers folded. It sorts the array. */
void text_add_hosts(struct text *text, const char **hosts, size_t count);

/* Of a list, these two take only the first so many. */
#define MAX_HOSTS 65536
void for_each_host(const char *list, void (*visit)(void *context, const char *host), void *context);
/* Adds, as a list, those of its hosts that are not in the array. */
void text_add_hosts_except(struct text *text, const char *list, const char **except, size_t count);
