/* SPDX-License-Identifier: GPL-2.0-only */
#pragma once

#include "record/record.h"

/* Of a cgroup and all beneath it, on v1 or v2. False if it has no memory controller. */
bool read_memory_cgroup(const char *directory, struct memory_use *use,
			struct memory_pressure *pressure);
