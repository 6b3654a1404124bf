// SPDX-License-Identifier: GPL-2.0-only
/* stuck_fsync COMMAND...: runs it with every fsync() waiting until the process ends. */
#include "workload.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/syscall.h>

int main(int argc, char **argv)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fsync, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = {sizeof(steps) / sizeof(*steps), steps};
	int listener;

	if (argc < 2)
		errx(EXIT_FAILURE, "give it a command");
	listener = CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
				 SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter));
	/* The call waits for an answer as long as the listener is open. */
	CHECK(fcntl(listener, F_SETFD, 0));
	return CHECK(execvp(argv[1], argv + 1));
}
