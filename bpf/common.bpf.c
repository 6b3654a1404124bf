// SPDX-License-Identifier: GPL-2.0-only
#include "common.h"

char LICENSE[] SEC("license") = "GPL";

const volatile struct settings settings = {};
__u64 losses[LOSS_COUNT] = {};
__u32 pid_level = 0;

/* Never attached: shmwatch runs it once, to learn how deep its own PID namespace lies. */
SEC("raw_tp")
int learn_pid_level(void *context __attribute__((unused)))
{
	struct task_struct *task = current_task();

	pid_level = BPF_CORE_READ(task, thread_pid, level);
	return 0;
}
