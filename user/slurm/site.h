/* SPDX-License-Identifier: GPL-2.0-only */
/* Where this site keeps Slurm. Neither systemd nor sudo passes that on. */
#pragma once

#include <stdbool.h>

/* The systemd unit reads it too, for OPTIONS. */
#define SITE_FILE "/etc/default/shmwatch"
#define PATH_REMEDY "add its directory to PATH in " SITE_FILE

/*
 * Puts the file's PATH before our own, and takes those of Slurm's variables that are not set. Call
 * before there are threads.
 */
void site_apply(const char *path);

bool is_in_path(const char *program);
