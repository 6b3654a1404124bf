/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A workload prints each event that it should cause, as tab-separated column=value pairs of the
 * CSV. The test compares the two, so pids, addresses and ports need no stored answers.
 */
#pragma once

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE ((size_t)sysconf(_SC_PAGESIZE))
#define READ_WRITE (PROT_READ | PROT_WRITE)

#define CHECK(call)                                                                                \
	({                                                                                         \
		typeof(call) result_ = (call);                                                     \
		if ((long)result_ == -1)                                                           \
			err(EXIT_FAILURE, "%s:%d: %s", __FILE__, __LINE__, #call);                 \
		result_;                                                                           \
	})

#define MUST_FAIL(call)                                                                            \
	((call) == -1 ? (void)0 : errx(EXIT_FAILURE, "%s:%d: %s worked", __FILE__, __LINE__, #call))

static inline void __attribute__((format(printf, 2, 3)))
expect_of(pid_t pid, const char *format, ...)
{
	va_list arguments;

	printf("pid=%d\tevent=", pid);
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	putchar('\n');
	CHECK(fflush(stdout));
}

#define expect(...) expect_of(getpid(), __VA_ARGS__)

static inline pid_t expected_fork(void)
{
	pid_t pid = CHECK(fork());

	if (pid == 0)
		expect("fork\tppid=%d", getppid());
	return pid;
}

static inline void __attribute__((noreturn)) expected_exit(int status)
{
	expect("exit\tstatus=%d", status);
	_exit(status);
}

static inline void reap(pid_t pid)
{
	CHECK(waitpid(pid, NULL, 0));
}

static inline int create_file(const char *path, size_t size)
{
	int fd = CHECK(open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));

	if (size)
		CHECK(ftruncate(fd, (off_t)size));
	return fd;
}

static inline char *map_shared(int fd, size_t size)
{
	return CHECK(
		mmap(NULL, size, READ_WRITE, MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0));
}

static inline long number_from(const char *text)
{
	return strtol(text, NULL, 10);
}
