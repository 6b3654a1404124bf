// SPDX-License-Identifier: GPL-2.0-only
/*
 * keeper WHAT...: takes hold of each thing, prints its pid, and keeps them until its input ends. A
 * line of input has it touch every page of its mappings. Each segment has 16 pages, of which 4 are
 * touched at first.
 *
 *   map=PATH open=PATH deleted=PATH sem=NAME anon memfd sysv=KEY huge listen connect
 */
#include "workload.h"

#include <arpa/inet.h>
#include <semaphore.h>
#include <sys/shm.h>

#define SIZE (16 * PAGE)
#define HUGE_SIZE (2UL << 20)
#define MOST 16

static char *mappings[MOST];
static int count;

static void keep_mapped(char *at)
{
	mappings[count++ % MOST] = memset(at, 1, SIZE / 4);
}

static int filled(int fd)
{
	CHECK(ftruncate(fd, (off_t)SIZE));
	CHECK(fallocate(fd, 0, 0, (off_t)SIZE / 4));
	return fd;
}

static void keep_file(const char *path, bool mapped, bool deleted)
{
	int fd = filled(CHECK(open(path, O_RDWR | O_CREAT, 0600)));

	if (mapped) {
		keep_mapped(map_shared(fd, SIZE));
		close(fd);
	}
	if (deleted)
		CHECK(unlink(path));
}

/* 10.77.0.9 is the lab's host that never answers. */
static void keep_socket(bool listening)
{
	struct sockaddr_in address = {.sin_family = AF_INET,
				      .sin_port = htons(listening ? 0 : 9009)};
	int fd = CHECK(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0));

	inet_pton(AF_INET, listening ? "127.0.0.1" : "10.77.0.9", &address.sin_addr);
	if (!listening) {
		MUST_FAIL(connect(fd, (struct sockaddr *)&address, sizeof(address)));
		return;
	}
	CHECK(bind(fd, (struct sockaddr *)&address, sizeof(address)));
	CHECK(listen(fd, 1));
}

static void keep(const char *what, const char *value)
{
	int huge = MAP_SHARED | MAP_ANONYMOUS | MAP_HUGETLB;

	if (!strcmp(what, "map") || !strcmp(what, "open") || !strcmp(what, "deleted"))
		keep_file(value, *what != 'o', *what == 'd');
	else if (!strcmp(what, "sem") && sem_open(value, O_CREAT, 0600, 0) != SEM_FAILED)
		return;
	else if (!strcmp(what, "anon"))
		keep_mapped(map_shared(-1, SIZE));
	else if (!strcmp(what, "memfd"))
		filled(CHECK(memfd_create("kept", 0)));
	else if (!strcmp(what, "sysv"))
		keep_mapped(CHECK(
			shmat(shmget((key_t)number_from(value), SIZE, IPC_CREAT | 0600), NULL, 0)));
	else if (!strcmp(what, "huge"))
		keep_mapped(CHECK(mmap(NULL, 2 * HUGE_SIZE - 1, READ_WRITE, huge, -1, 0)));
	else if (!strcmp(what, "listen") || !strcmp(what, "connect"))
		keep_socket(*what == 'l');
	else
		errx(EXIT_FAILURE, "cannot keep %s", what);
}

int main(int argc, char **argv)
{
	char line[16];

	for (int i = 1; i < argc; i++) {
		char *value = strchrnul(argv[i], '=');

		if (*value)
			*value++ = '\0';
		keep(argv[i], value);
	}
	for (;;) {
		printf("%d\n", getpid());
		CHECK(fflush(stdout));
		if (!fgets(line, sizeof(line), stdin))
			return 0;
		for (int i = 0; i < count && i < MOST; i++)
			memset(mappings[i], 1, SIZE);
	}
}
