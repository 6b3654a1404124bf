/* SPDX-License-Identifier: GPL-2.0-only */
/* The rules, each in a file of its name. */
#pragma once

#include "findings/inquiry.h"

extern const struct rule connects_rule, kernel_limit_rule, leftover_rule, no_room_rule,
	not_shared_rule, oom_rule, port_in_use_rule, retained_rule, segment_names_rule, sizing_rule,
	unlink_race_rule;

/* For a failed unlink that proves to be of a segment: sets the kind by who had deleted it. */
bool examine_lost_segment(struct fault *fault, const struct deletion *deletion);

/* Whether it was by the job's or a step's own limit. */
bool is_own_oom(const struct event *kill);
