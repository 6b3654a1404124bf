// SPDX-License-Identifier: GPL-2.0-only
/* Every rule. A later one may look at what the earlier ones have found. */
#include "findings/rules.h"

const struct rule *const rules[] = {
	&unlink_race_rule, &segment_names_rule, &not_shared_rule,   &connects_rule,
	&port_in_use_rule, &no_room_rule,	&kernel_limit_rule, &retained_rule,
	&oom_rule,	   &leftover_rule,	&sizing_rule,
};

/* Every code that they give, so that a metric for it exists before its first finding. */
const char *const finding_codes[FINDING_CODE_COUNT] = {
	"not-shared",  "unlink-race",	"connect-timeout", "connect-refused", "connect-unreachable",
	"port-in-use", "shm-retained",	"shm-leftover",	   "shm-full",	      "shm-fault",
	"shm-removed", "shm-missing",	"shm-collision",   "kernel-limit",    "oom-kill",
	"oom-outside", "mem-overasked",
};

const size_t rule_count = ARRAY_SIZE(rules);

void *state_of(const struct inquiry *inquiry, const struct rule *rule)
{
	size_t i = 0;

	while (rules[i] != rule)
		i++;
	return inquiry->states[i];
}
