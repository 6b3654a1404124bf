/* SPDX-License-Identifier: GPL-2.0-only */
/* System V memory, which has no file and may have no holder. */
#pragma once

#include "inventory/inventory.h"

/* Adds what the process's IPC namespace has. */
void list_sysv(struct inventory *inventory, const char *proc_directory, __u32 namespace);
