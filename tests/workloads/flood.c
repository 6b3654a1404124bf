// SPDX-License-Identifier: GPL-2.0-only
/*
 * flood unlinks COUNT: that many failed unlinks, and nothing else.
 * flood segments COUNT: that many whole lives of a segment.
 * flood mixed: events of every kind, until it is killed.
 */
#include "workload.h"

#include <netinet/in.h>

static void one_of_each(void)
{
	struct sockaddr_in closed = {
		.sin_family = AF_INET, .sin_port = htons(1), .sin_addr = {htonl(INADDR_LOOPBACK)}};
	int fd = create_file("/dev/shm/flood", PAGE);
	char *at = memset(map_shared(fd, PAGE), 1, PAGE);
	pid_t pid;

	close(fd);
	CHECK(unlink("/dev/shm/flood"));
	pid = CHECK(fork());
	if (pid == 0)
		_exit(0);
	reap(pid);
	CHECK(munmap(at, PAGE));
	fd = CHECK(socket(AF_INET, SOCK_STREAM, 0));
	MUST_FAIL(connect(fd, (struct sockaddr *)&closed, sizeof(closed)));
	close(fd);
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "unlinks")) {
		for (long left = number_from(argv[2]); left > 0; left--)
			MUST_FAIL(unlink("/dev/shm/flood-missing"));
		return 0;
	}
	if (argc == 3 && !strcmp(argv[1], "segments")) {
		for (long left = number_from(argv[2]); left > 0; left--)
			CHECK(munmap(memset(map_shared(-1, PAGE), 1, PAGE), PAGE));
		return 0;
	}
	unlink("/dev/shm/flood");
	one_of_each();
	puts("flooding");
	CHECK(fflush(stdout));
	/* Enough to overlap any test, and yet it ends by itself. */
	alarm(300);
	for (;;)
		one_of_each();
}
