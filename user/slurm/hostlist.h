/* SPDX-License-Identifier: GPL-2.0-only */
#pragma once

#include <stdbool.h>

/* Whether a list such as "gpu3,rack[1-2]n[01-16,20]" names the host. */
bool hostlist_contains(const char *list, const char *host);
