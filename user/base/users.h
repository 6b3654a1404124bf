/* SPDX-License-Identifier: GPL-2.0-only */
#pragma once

#include "base/base.h"

#include <pwd.h>

/* To be freed. It is the number if the user has no name. */
char *user_name(__u32 uid);

/* The user's, with this one; if the user is NULL, only this one. On failure errno says why. */
bool take_groups(const struct passwd *user, gid_t gid);
