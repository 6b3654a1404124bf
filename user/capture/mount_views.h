/* SPDX-License-Identifier: GPL-2.0-only */
/* The mounts that jobs' processes see, kept to tell which failed opens were under a tmpfs. */
#pragma once

#include "capture/probes.h"

struct mount_views {
	struct probes *probes;
	struct view *views; /* the oldest first */
	struct text path;
};

void mount_views_add(struct mount_views *views, const struct record_path *mount);
bool mount_views_is_under_tmpfs(struct mount_views *views, const struct record_path *open);
void mount_views_free(struct mount_views *views);
