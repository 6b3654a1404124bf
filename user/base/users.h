/* SPDX-License-Identifier: GPL-2.0-only */
#pragma once

#include "base/base.h"

/* To be freed. It is the number if the user has no name. */
char *user_name(__u32 uid);
