/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The frame of a casebook workload: PROGRAM CASE VARIANT [ARGUMENT]. The variants are
 *
 *   fails      the failure itself
 *   healthy    its twin, which does as nearly the same as a healthy program would
 *   unrelated  that twin, which then works on and exits 1 for no reason that the kernel sees
 *
 * A workload prints what the report should name, as key=value lines.
 */
#pragma once

#include "workload.h"

#include <arpa/inet.h>
#include <limits.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>

#define MIB ((size_t)1 << 20)
#define LOOPBACK "127.0.0.1"
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

struct scenario {
	const char *name;
	void (*play)(void);
};

static bool fails;
static const char *argument;

static inline void __attribute__((format(printf, 1, 2))) tell(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	CHECK(vdprintf(STDOUT_FILENO, format, arguments));
	va_end(arguments);
}

/* The text is never freed. */
static inline char *__attribute__((format(printf, 1, 2))) text_of(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	CHECK(vasprintf(&text, format, arguments));
	va_end(arguments);
	return text;
}

static inline void await_end_of(int fd)
{
	char byte;

	while (read(fd, &byte, 1) > 0)
		;
	close(fd);
}

/* Waits until the test opens the job's gate. */
static inline void wait_at_gate(void)
{
	const char *path = getenv("GATE");

	if (!path)
		errx(EXIT_FAILURE, "GATE is not set");
	await_end_of(CHECK(open(path, O_RDONLY)));
}

/* A latch opens once every process that has it has arrived at it, awaits it, or has died. */
struct latch {
	int ends[2];
};

static inline struct latch new_latch(void)
{
	struct latch latch;

	CHECK(pipe(latch.ends));
	return latch;
}

static inline void arrive_at(struct latch latch)
{
	close(latch.ends[1]);
}

static inline void await(struct latch latch)
{
	arrive_at(latch);
	await_end_of(latch.ends[0]);
}

static inline pid_t start(void (*work)(void))
{
	pid_t pid = CHECK(fork());

	if (pid == 0) {
		work();
		_exit(EXIT_SUCCESS);
	}
	return pid;
}

/* As a shell would give it. */
static inline int status_of(pid_t pid)
{
	int status;

	CHECK(waitpid(pid, &status, 0));
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static inline void exit_unless_well(pid_t pid)
{
	if (status_of(pid))
		errx(EXIT_FAILURE, "process %d ended badly", pid);
}

static inline char *touch(char *memory, size_t size)
{
	for (size_t offset = 0, page = PAGE; offset < size; offset += page)
		((volatile char *)memory)[offset] = 1;
	return memory;
}

static inline char *use_private(size_t size)
{
	return touch(CHECK(mmap(NULL, size, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)), size);
}

static inline char *map_and_close(int fd, size_t size)
{
	char *memory = map_shared(fd, size);

	close(fd);
	return memory;
}

static inline char *create_mapped(const char *path, size_t size)
{
	return map_and_close(create_file(path, size), size);
}

static inline char *open_mapped(const char *path, size_t size)
{
	return map_and_close(CHECK(open(path, O_RDWR)), size);
}

static inline void write_file(const char *path, size_t size)
{
	static const char block[64 << 10] = {1};
	int fd = create_file(path, 0);

	for (size_t done = 0; done < size; done += sizeof(block))
		CHECK(write(fd, block, sizeof(block)));
	close(fd);
}

static inline struct sockaddr_in endpoint(const char *host, int port)
{
	return (struct sockaddr_in){AF_INET, htons(port), {inet_addr(host)}, {0}};
}

/* Gives a socket after `call` (bind or connect) on it, or -1 with the call's errno. */
#define SOCKET_AFTER(call, host, port)                                                             \
	({                                                                                         \
		struct sockaddr_in address_ = endpoint(host, port);                                \
		int fd_ = CHECK(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));                   \
		if (call(fd_, (struct sockaddr *)&address_, sizeof(address_))) {                   \
			close(fd_);                                                                \
			fd_ = -1;                                                                  \
		}                                                                                  \
		fd_;                                                                               \
	})

static inline int connect_to(const char *host, int port)
{
	return SOCKET_AFTER(connect, host, port);
}

static inline int bind_to(const char *host, int port)
{
	return SOCKET_AFTER(bind, host, port);
}

static inline int listen_at(const char *host, int port)
{
	int fd = bind_to(host, port);

	return fd < 0 || listen(fd, SOMAXCONN) ? -1 : fd;
}

static inline int port_of(int fd)
{
	struct sockaddr_in address = {0};
	socklen_t size = sizeof(address);

	CHECK(getsockname(fd, (struct sockaddr *)&address, &size));
	return ntohs(address.sin_port);
}

/* Work that the kernel sees, and that has nothing to do with the case. */
static inline void go_on_working(void)
{
	int listener = CHECK(listen_at(LOOPBACK, 0));
	char *results = map_shared(-1, PAGE);
	pid_t child = CHECK(fork());

	if (child == 0) {
		touch(results, PAGE);
		_exit(EXIT_SUCCESS);
	}
	exit_unless_well(child);
	close(CHECK(connect_to(LOOPBACK, port_of(listener))));
	close(listener);
	CHECK(munmap(results, PAGE));
}

static inline int play(const struct scenario *scenarios, size_t count, int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: %s CASE fails|healthy|unrelated [ARGUMENT]", argv[0]);
	fails = strcmp(argv[2], "fails") == 0;
	argument = argc > 3 ? argv[3] : "";
	CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}));
	for (size_t i = 0; i < count; i++) {
		if (strcmp(scenarios[i].name, argv[1]) != 0)
			continue;
		scenarios[i].play();
		if (strcmp(argv[2], "unrelated") != 0)
			return EXIT_SUCCESS;
		go_on_working();
		/* Tells this exit from one that a CHECK made. */
		tell("ending=unrelated\n");
		return EXIT_FAILURE;
	}
	errx(2, "there is no case '%s'", argv[1]);
}
