// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/privileges.h"

#include "base/files.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CAP(name) (1ULL << CAP_##name)

bool drop_privileges(bool acts_as_users, bool writes_in_others_directory)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
	__u64 last = read_number("/proc/sys/kernel", "cap_last_cap");
	/* To use its maps and programs; to see whose files fill a tmpfs; and who has a port. */
	__u64 keep = (last >= CAP_BPF ? CAP(BPF) : CAP(SYS_ADMIN)) | CAP(DAC_READ_SEARCH) |
		     CAP(SYS_PTRACE);

	keep |= acts_as_users ? CAP(SETUID) | CAP(SETGID) : 0;
	keep |= writes_in_others_directory ? CAP(DAC_OVERRIDE) : 0;
	setgroups(0, NULL);
	/* squeue, which runs as root too, then gets none at all. */
	for (__u64 capability = 0; capability <= min_u64(last, 63); capability++)
		prctl(PR_CAPBSET_DROP, capability, 0, 0, 0);
	if (!syscall(SYS_capget, &header, sets)) {
		for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
			sets[i].effective = sets[i].permitted &= keep >> 32 * i;
			sets[i].inheritable = 0;
		}
		if (!syscall(SYS_capset, &header, sets) && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
			return true;
	}
	return complain(
		"cannot give up root's capabilities (%s); let the daemon call capset and prctl",
		strerror(errno));
}
