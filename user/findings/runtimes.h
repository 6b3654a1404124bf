/* SPDX-License-Identifier: GPL-2.0-only */
/* What a segment's name hints at. Any program may choose any name, so no rule rests on it. */
#pragma once

/* Any advice may be NULL. */
struct runtime {
	const char *pattern;
	const char *noun; /* "Julia shared array" */
	const char *if_not_shared;
	const char *if_retained;
	const char *if_removed;
	const char *if_full;
};

/* Never NULL: the last is of any "shared-memory segment". */
const struct runtime *runtime_of(const char *name);
