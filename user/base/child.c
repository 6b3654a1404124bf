// SPDX-License-Identifier: GPL-2.0-only
#include "base/child.h"

#include "base/files.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void __attribute__((noreturn)) be_child(const struct child *child, void *result, int output)
{
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(output, STDOUT_FILENO);
	dup2(output, STDERR_FILENO);
	child->work(child->context, result);
	_exit(EXIT_SUCCESS);
}

bool run_child(const struct child *child, void *result, struct text *messages)
{
	void *shared = mmap(NULL, child->result_size, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int ends[2] = {-1, -1}, status = -1;
	pid_t pid = shared == MAP_FAILED || pipe2(ends, O_CLOEXEC) ? -1 : fork();

	if (!pid)
		be_child(child, shared, ends[1]);
	close(ends[1]);
	if (pid > 0 && read_until(messages, ends[0], child->deadline))
		waitpid(pid, &status, 0);
	else if (pid > 0)
		kill(pid, SIGKILL);
	if (!status)
		memcpy(result, shared, child->result_size);
	close(ends[0]);
	munmap(shared, child->result_size);
	return !status;
}
