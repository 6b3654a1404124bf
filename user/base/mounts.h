/* SPDX-License-Identifier: GPL-2.0-only */
/* A process's mounts, from mountinfo. Reading it touches none of the filesystems. */
#pragma once

#include "base/base.h"

#include <sys/types.h>

struct mount {
	__u32 id;
	dev_t device;
	const char *root; /* the directory of the filesystem that is mounted */
	const char *point;
	const char *type;
	const char *options; /* the filesystem's */
};

void for_each_mount(const char *proc_directory, void (*visit)(const struct mount *, void *),
		    void *context);
