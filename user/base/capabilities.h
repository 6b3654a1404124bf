/* SPDX-License-Identifier: GPL-2.0-only */
/* Giving up root's powers. */
#pragma once

#include "base/base.h"

#include <linux/capability.h>

#define CAP(name) (1ULL << CAP_##name)

/* Drops all but these CAP()s, for good and for every child. On failure errno says why. */
bool keep_capabilities(__u64 keep);
