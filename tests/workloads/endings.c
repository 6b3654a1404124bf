// SPDX-License-Identifier: GPL-2.0-only
/* The ways in which a process writes its last words, and in which it crashes. */
#include "case.h"

#include <pthread.h>
#include <sys/uio.h>

#define FLOOD_LINES 200000

static void put(int fd, const char *text)
{
	CHECK(write(fd, text, strlen(text)));
}

static void by_duplicate(void)
{
	put(CHECK(dup(STDERR_FILENO)), argument);
	exit(EXIT_FAILURE);
}

static void by_vectors(void)
{
	size_t half = strlen(argument) / 2;
	struct iovec parts[] = {{(void *)argument, half},
				{"", 0},
				{(void *)(argument + half), strlen(argument) - half}};

	CHECK(writev(STDERR_FILENO, parts, COUNT(parts)));
	exit(EXIT_FAILURE);
}

static void in_pieces(void)
{
	for (const char *at = argument; *at; at++)
		CHECK(write(STDERR_FILENO, at, 1));
	exit(EXIT_FAILURE);
}

static int open_null(void)
{
	return CHECK(open("/dev/null", O_WRONLY));
}

static void discard_errors(void)
{
	int null = open_null();

	CHECK(dup2(null, STDERR_FILENO));
}

/* The same file, but opened again. */
static void elsewhere(void)
{
	discard_errors();
	put(open_null(), argument);
	exit(EXIT_FAILURE);
}

static void succeed(void)
{
	put(STDERR_FILENO, argument);
}

static void flood(void)
{
	discard_errors();
	for (int line = 1; line <= FLOOD_LINES; line++)
		CHECK(dprintf(STDERR_FILENO, "error %d\n", line));
	exit(EXIT_FAILURE);
}

static void leave_quietly(int number)
{
	(void)number;
	_exit(EXIT_SUCCESS);
}

static void until_stopped(void)
{
	(void)signal(SIGTERM, leave_quietly);
	put(STDERR_FILENO, argument);
	tell("ready\n");
	pause();
}

static char *volatile page;

static void __attribute__((noinline)) write_to_page(void)
{
	*page = 1; /* the faulting line */
}

static void unprotect(int number)
{
	(void)number;
	mprotect(page, 1, READ_WRITE); /* NOLINT: as a garbage collector does */
}

static void handled_fault(void)
{
	page = CHECK(mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	(void)signal(SIGSEGV, unprotect);
	write_to_page();
	exit(EXIT_FAILURE);
}

/* It waits for the end of its input, so that a test can change the program's file meanwhile. */
static void raise_again(int number)
{
	char byte;

	(void)!write(STDOUT_FILENO, "caught\n", strlen("caught\n"));
	while (read(STDIN_FILENO, &byte, 1) > 0)
		;
	(void)signal(number, SIG_DFL);
	(void)raise(number);
}

static void caught_fault(void)
{
	(void)signal(SIGSEGV, raise_again);
	write_to_page();
}

/* A child has none of the program's pages mapped until it touches them. */
static void fault_in_child(void)
{
	exit(status_of(start(write_to_page)));
}

static void __attribute__((noinline)) give_up(void)
{
	abort();
}

static void __attribute__((noinline)) call_library(void)
{
	volatile char depth[64];

	depth[0] = (char)getppid();
	depth[1] = depth[0];
}

/* The first call leaves its return address in the stack, where the second's frames will lie. */
static void abort_after_call(void)
{
	call_library();
	give_up();
}

static void fault_in_library(void)
{
	exit((int)strlen(page));
}

static void overflow_stack(void)
{
	volatile size_t size = 64 * MIB;

	CHECK(setrlimit(RLIMIT_STACK, &(struct rlimit){MIB, MIB}));
	touch(alloca(size), size);
}

static void *wait_for_ever(void *unused)
{
	pause();
	return unused;
}

static void many_threads(void)
{
	pthread_t thread;
	int error;

	while (!(error = pthread_create(&thread, NULL, wait_for_ever, NULL)))
		;
	errx(EXIT_FAILURE, "%s", strerror(error));
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"duplicate", by_duplicate},
		{"vectors", by_vectors},
		{"pieces", in_pieces},
		{"elsewhere", elsewhere},
		{"succeed", succeed},
		{"flood", flood},
		{"until-stopped", until_stopped},
		{"null", write_to_page},
		{"handled", handled_fault},
		{"caught", caught_fault},
		{"child", fault_in_child},
		{"abort", abort_after_call},
		{"library", fault_in_library},
		{"stack", overflow_stack},
		{"threads", many_threads},
	};

	return play(scenarios, COUNT(scenarios), argc, argv);
}
