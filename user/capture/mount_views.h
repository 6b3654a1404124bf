/* SPDX-License-Identifier: GPL-2.0-only */
/* The mounts that jobs' processes see, kept to tell on which of them a call failed. */
#pragma once

#include "capture/probes.h"

struct mount_views {
	struct probes *probes;
	struct view *views; /* the oldest first */
	struct text path;
};

void mount_views_add(struct mount_views *views, const struct record_path *mount);
bool mount_views_is_under_tmpfs(struct mount_views *views, const struct record_path *open);
/* How much of the failed call's path is its mount point, with a slash; 0 if that is not known. */
size_t mount_views_point_length(struct mount_views *views, const struct record_path *failure);
void mount_views_free(struct mount_views *views);
