// SPDX-License-Identifier: GPL-2.0-only
/* Every rule. A later one may look at what the earlier ones have found. */
#include "findings/rules.h"

const struct rule *const rules[] = {
	&unlink_race_rule, &segment_names_rule, &not_shared_rule, &connects_rule,
	&port_in_use_rule, &no_room_rule,	&disk_full_rule,  &kernel_limit_rule,
	&retained_rule,	   &oom_rule,		&leftover_rule,	  &memory_stall_rule,
	&sizing_rule,
};

const char *const finding_codes[FINDING_CODE_COUNT] = {
	[CODE_NOT_SHARED] = "not-shared",
	[CODE_UNLINK_RACE] = "unlink-race",
	[CODE_CONNECT_TIMEOUT] = "connect-timeout",
	[CODE_CONNECT_REFUSED] = "connect-refused",
	[CODE_CONNECT_UNREACHABLE] = "connect-unreachable",
	[CODE_PORT_IN_USE] = "port-in-use",
	[CODE_SHM_RETAINED] = "shm-retained",
	[CODE_SHM_LEFTOVER] = "shm-leftover",
	[CODE_SHM_FULL] = "shm-full",
	[CODE_SHM_FAULT] = "shm-fault",
	[CODE_SHM_REMOVED] = "shm-removed",
	[CODE_SHM_MISSING] = "shm-missing",
	[CODE_SHM_COLLISION] = "shm-collision",
	[CODE_KERNEL_LIMIT] = "kernel-limit",
	[CODE_OOM_KILL] = "oom-kill",
	[CODE_OOM_OUTSIDE] = "oom-outside",
	[CODE_MEM_OVERASKED] = "mem-overasked",
	[CODE_PROGRAM_ERROR] = "program-error",
	[CODE_CRASH] = "crash",
	[CODE_CANNOT_START] = "cannot-start",
	[CODE_DISK_FULL] = "disk-full",
	[CODE_KILLED] = "killed",
	[CODE_HIDDEN_FAILURE] = "hidden-failure",
	[CODE_HANG] = "hang",
	[CODE_TIME_LIMIT] = "time-limit",
	[CODE_CPU_OVERASKED] = "cpu-overasked",
	[CODE_MEM_THROTTLED] = "mem-throttled",
	[CODE_SWAPPING] = "swapping",
};

const size_t rule_count = ARRAY_SIZE(rules);

void *state_of(const struct job_analysis *job, const struct rule *rule)
{
	size_t i = 0;

	while (rules[i] != rule)
		i++;
	return job->states[i];
}
