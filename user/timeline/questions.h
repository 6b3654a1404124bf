/* SPDX-License-Identifier: GPL-2.0-only */
/* What the timeline wants to have asked of the system. */
#pragma once

#include "timeline/timeline.h"

void note_device(struct timeline *timeline, __u32 device);
void ask(struct timeline *timeline, struct question question);
