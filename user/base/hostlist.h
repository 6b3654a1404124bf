/* SPDX-License-Identifier: GPL-2.0-only */
#pragma once

#include "base/text.h"

/* Whether a list such as "gpu3,rack[1-2]n[01-16,20]" names the host. */
bool hostlist_contains(const char *list, const char *host);

/* Adds the hosts as a list, with runs of numbers folded. It sorts the array. */
void text_add_hosts(struct text *text, const char **hosts, size_t count);

/* The same for those of a list's first MAX_HOSTS hosts that are not in the array. */
#define MAX_HOSTS 65536
void text_add_hosts_except(struct text *text, const char *list, const char **except, size_t count);
