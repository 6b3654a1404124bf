/* SPDX-License-Identifier: GPL-2.0-only */
/* Giving up root's powers. These change only the calling thread's capabilities. */
#pragma once

#include "base/base.h"

#include <sys/capability.h>

#define CAP(name) (1ULL << CAP_##name)

/* Drops all but these CAP()s, for good and for every child. False, with a message, on failure. */
bool keep_capabilities(__u64 keep);

/* Takes these ids, with no capabilities. The caller sets the groups. On failure errno says why. */
bool become_user(uid_t uid, gid_t gid);
