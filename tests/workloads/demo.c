// SPDX-License-Identifier: GPL-2.0-only
/* A small job that goes wrong in the usual ways. It ends when its memory limit kills it. */
#include "workload.h"

#include <netinet/in.h>

#define MIB (1 << 20)
#define ROUND_SIZE ((size_t)16 * MIB)

/* Four times the demo's limit, in case there is none. */
#define MAX_ROUNDS 16

/* So that the table can be seen to stream. */
static void pause_for_the_reader(void)
{
	usleep(200000);
}

static char *name_of(const char *what, int number)
{
	char *name;

	CHECK(asprintf(&name, "/dev/shm/demo-%d-%s%.0d", getpid(), what, number));
	return name;
}

/* Both clean up, and the worker is first. */
static void share_and_lose_the_unlink(void)
{
	char *name = name_of("shared", 0);
	int fd = create_file(name, MIB);
	pid_t worker = CHECK(fork());

	if (worker == 0) {
		memset(map_shared(fd, MIB), 1, MIB);
		_exit(unlink(name) != 0);
	}
	reap(worker);
	CHECK(munmap(map_shared(fd, MIB), MIB));
	close(fd);
	unlink(name);
	free(name);
}

/* The port is ours, so nothing else can be listening on it. */
static void connect_too_early(void)
{
	struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
	int server = CHECK(socket(AF_INET, SOCK_STREAM, 0));
	int client = CHECK(socket(AF_INET, SOCK_STREAM, 0));
	socklen_t size = sizeof(address);

	CHECK(bind(server, (struct sockaddr *)&address, size));
	CHECK(getsockname(server, (struct sockaddr *)&address, &size));
	MUST_FAIL(connect(client, (struct sockaddr *)&address, size));
	close(client);
	close(server);
}

/* The name goes but the mapping stays, so `ls /dev/shm` shows nothing while memory fills. */
static void leak(int round)
{
	char *name = name_of("round", round);
	int fd = create_file(name, ROUND_SIZE);
	char *at = map_shared(fd, ROUND_SIZE);

	close(fd);
	CHECK(unlink(name));
	free(name);
	memset(at, 1, ROUND_SIZE);
}

int main(void)
{
	share_and_lose_the_unlink();
	pause_for_the_reader();
	connect_too_early();
	for (int round = 1; round <= MAX_ROUNDS; round++) {
		pause_for_the_reader();
		leak(round);
	}
	return 0;
}
