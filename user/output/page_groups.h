/* SPDX-License-Identifier: GPL-2.0-only */
/* What is too much to show one by one, as groups of like things that are close in time. */
#pragma once

#include "base/text.h"

struct member {
	const char *likeness; /* raw */
	bool failed;
	__u64 start, end; /* UNKNOWN if it was not seen */
	__u64 bytes;
};

struct likeness;

/* Start from {0}. */
struct groups {
	struct likeness *likenesses;
};

/* Whether there is still room to show one more of these singly. */
bool groups_admit_singly(struct groups *groups, const struct member *member);
void groups_add(struct groups *groups, const struct member *member);

/* As the elements of a JSON array. */
void text_add_groups(struct text *text, const struct groups *groups);
void groups_free(struct groups *groups);
