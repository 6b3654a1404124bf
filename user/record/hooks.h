// SPDX-License-Identifier: GPL-2.0-only
/* The hooks that shmwatch can do without, and what it then misses. */
#pragma once

#include "record/record.h"

struct optional_hook {
	const char *name;
	const char *tracepoints; /* with spaces between; it needs them all */
	const char *loss;
};

extern const struct optional_hook optional_hooks[HOOK_COUNT];

/* "A; B", for a set of HOOK_BIT()s. */
void text_add_hook_losses(struct text *text, __u32 missing);
