// SPDX-License-Identifier: GPL-2.0-only
#include "base/capabilities.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

bool keep_capabilities(__u64 keep)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	/* A program that we run as root, such as squeue, then gets none at all. */
	for (__u64 capability = 0; capability < 64; capability++)
		prctl(PR_CAPBSET_DROP, capability, 0, 0, 0);
	if (syscall(SYS_capget, &header, sets))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
		sets[i].effective = sets[i].permitted &= keep >> 32 * i;
		sets[i].inheritable = 0;
	}
	return !syscall(SYS_capset, &header, sets) && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
}
