// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/privileges.h"

#include "base/capabilities.h"
#include "base/files.h"

#include <errno.h>
#include <grp.h>

bool drop_privileges(bool acts_as_users, bool writes_in_others_directory)
{
	__u64 last = read_number("/proc/sys/kernel", "cap_last_cap");
	/* To use its maps and programs; to see whose files fill a tmpfs; and who has a port. */
	__u64 keep = (last >= CAP_BPF ? CAP(BPF) : CAP(SYS_ADMIN)) | CAP(DAC_READ_SEARCH) |
		     CAP(SYS_PTRACE);

	keep |= acts_as_users ? CAP(SETUID) | CAP(SETGID) : 0;
	keep |= writes_in_others_directory ? CAP(DAC_OVERRIDE) : 0;
	setgroups(0, NULL);
	return keep_capabilities(keep) || complain("cannot give up root's capabilities (%s); let "
						   "the daemon call capset and prctl",
						   strerror(errno));
}
