// SPDX-License-Identifier: GPL-2.0-only
/* without_bpf COMMAND...: runs it with every bpf() failing as it does under SELinux, with EACCES.
 */
#include "workload.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

int main(int argc, char **argv)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_bpf, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = {sizeof(steps) / sizeof(*steps), steps};

	if (argc < 2)
		errx(EXIT_FAILURE, "give it a command");
	CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
	return CHECK(execvp(argv[1], argv + 1));
}
