// SPDX-License-Identifier: GPL-2.0-only
#include "base/capabilities.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* With none inheritable, the kernel empties the ambient set too. */
static bool limit_to(__u64 keep)
{
	cap_t sets = cap_get_proc();
	bool done = sets && !cap_clear_flag(sets, CAP_INHERITABLE);

	for (cap_value_t one = 0; done && one < cap_max_bits(); one++)
		if (!(keep >> one & 1))
			done = !cap_set_flag(sets, CAP_PERMITTED, 1, &one, CAP_CLEAR) &&
			       !cap_set_flag(sets, CAP_EFFECTIVE, 1, &one, CAP_CLEAR);
	done = done && !cap_set_proc(sets);
	cap_free(sets);
	return done;
}

bool keep_capabilities(__u64 keep)
{
	/* A program that we run as root, such as squeue, then gets none at all. */
	for (cap_value_t one = 0; one < cap_max_bits(); one++)
		if (cap_get_bound(one) && cap_drop_bound(one))
			return complain("cannot empty the capability bounding set (%s); start "
					"shmwatch with CAP_SETPCAP",
					strerror(errno));
	if (!limit_to(keep))
		return complain("cannot give up root's capabilities (%s); let shmwatch call capset",
				strerror(errno));
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		return complain("cannot set no_new_privs (%s); let shmwatch call prctl",
				strerror(errno));
	return true;
}

bool become_user(uid_t uid, gid_t gid)
{
	/* Under SECBIT_NO_SETUID_FIXUP, a change of uid drops nothing. */
	return !setgid(gid) && !setuid(uid) && limit_to(0);
}
