// SPDX-License-Identifier: GPL-2.0-only
/*
 * free_at_oom CGROUP MIB: holds that much, says so, and frees it as soon as that memory cgroup
 * calls the OOM killer. Its idle children make the killer slow, as it looks at each and logs it.
 */
#include "workload.h"

#include <sys/eventfd.h>

#define CHILDREN 150

static void await_oom_on_v1(int control)
{
	int event = CHECK(eventfd(0, 0));
	int requests = CHECK(open("cgroup.event_control", O_WRONLY));
	eventfd_t count;

	CHECK(dprintf(requests, "%d %d", event, control));
	CHECK(dprintf(STDOUT_FILENO, "ready\n"));
	CHECK(eventfd_read(event, &count));
}

/* Its notification would come too late. */
static void await_oom_on_v2(int events)
{
	char text[256] = "";

	CHECK(dprintf(STDOUT_FILENO, "ready\n"));
	do
		CHECK(pread(events, text, sizeof(text) - 1, 0));
	while (strstr(text, "\noom 0\n"));
}

int main(int argc, char **argv)
{
	size_t size = argc == 3 ? (size_t)number_from(argv[2]) << 20 : 0;
	char *memory = CHECK(mmap(NULL, size, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));

	CHECK(chdir(argv[1]));
	for (int i = 0; i < CHILDREN; i++)
		if (!CHECK(fork()))
			return pause();
	/* Huge pages, where there are any, are freed faster. */
	(void)madvise(memory, size, MADV_HUGEPAGE);
	memset(memory, 1, size);
	if (access("memory.events", F_OK))
		await_oom_on_v1(CHECK(open("memory.oom_control", O_RDONLY)));
	else
		await_oom_on_v2(CHECK(open("memory.events", O_RDONLY)));
	/* Any sooner, and the killer would find room and give up. */
	usleep(100);
	return CHECK(munmap(memory, size));
}
