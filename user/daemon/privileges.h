/* SPDX-License-Identifier: GPL-2.0-only */
#pragma once

#include <stdbool.h>

/*
 * Gives up, for good, every capability that the daemon no longer needs once its programs are
 * attached. Call it before any thread starts. False, with a message, on failure.
 */
bool drop_privileges(bool acts_as_users, bool writes_in_others_directory);
