// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/privileges.h"

#include "base/capabilities.h"

#include <errno.h>
#include <grp.h>
#include <string.h>
#include <unistd.h>

bool drop_privileges(bool acts_as_users, bool writes_in_others_directory)
{
	/*
	 * To use its maps and programs; to see whose files fill a tmpfs; and who has a port. An old
	 * kernel has no CAP_BPF, and an old systemd does not grant it.
	 */
	__u64 keep = (cap_get_bound(CAP_BPF) > 0 ? CAP(BPF) : CAP(SYS_ADMIN)) |
		     CAP(DAC_READ_SEARCH) | CAP(SYS_PTRACE);

	keep |= acts_as_users ? CAP(SETUID) | CAP(SETGID) : 0;
	keep |= writes_in_others_directory ? CAP(DAC_OVERRIDE) : 0;
	if (getgroups(0, NULL) && setgroups(0, NULL))
		return complain("cannot leave root's groups (%s); start the daemon with CAP_SETGID",
				strerror(errno));
	return keep_capabilities(keep);
}
