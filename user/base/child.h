/* SPDX-License-Identifier: GPL-2.0-only */
/* Work that may hang, crash or change its user is done in a process of its own. */
#pragma once

#include "base/text.h"

struct child {
	/* The result starts as zeros. It must hold no pointers. */
	void (*work)(const void *context, void *result);
	const void *context;
	size_t result_size;
	__u64 deadline;
};

/*
 * False, with the result left alone, unless the work finished in time. What it printed is added to
 * `messages`. A child that cannot be killed is left behind, and has none of our standard streams.
 */
bool run_child(const struct child *child, void *result, struct text *messages);
