// SPDX-License-Identifier: GPL-2.0-only
/*
 * chaos_worker SLOT: does what chaos.c tells it, in the current directory. It keeps no books: each
 * call takes random arguments, and many fail. What came of them is for the kernel to say.
 */
#include "chaos.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/syscall.h>

/* Far from where the kernel puts anything by itself. System V memory has the second. */
#define ARENA ((char *)0x200000000000)
#define SYSV_ARENA ((char *)0x200001000000)
#define ARENA_PAGES 48
#define MOST_PAGES 6
#define NAMES 6
#define KEYS 4

static int slot;
static uint64_t seed;
static char **arguments;

static size_t some_length(void)
{
	return (1 + below(&seed, MOST_PAGES)) * PAGE;
}

static char *somewhere_in(char *arena)
{
	return arena + below(&seed, ARENA_PAGES) * PAGE;
}

static char *somewhere(void)
{
	return somewhere_in(below(&seed, 4) ? ARENA : SYSV_ARENA);
}

static int some_fd(void)
{
	return FIRST_POOL_FD + (int)below(&seed, POOL_SIZE);
}

/* The same last names in two directories. */
static const char *some_name(char name[8])
{
	CHECK(snprintf(name, 8, "%c/%c", 'a' + below(&seed, 2), 'p' + below(&seed, NAMES)));
	return name;
}

static void keep(int fd)
{
	if (fd < 0)
		return;
	dup3(fd, some_fd(), below(&seed, 3) ? 0 : O_CLOEXEC);
	close(fd);
}

static void open_something(void)
{
	char name[8];

	switch (below(&seed, 6)) {
	case 0:
		return keep(memfd_create("chaos", 0));
	case 1:
		return keep(open("a", O_RDWR | O_TMPFILE, 0600));
	default:
		return keep(open(some_name(name), O_RDWR | O_CREAT, 0600));
	}
}

static void change_names(void)
{
	char from[32], to[8];

	some_name(from);
	some_name(to);
	switch (below(&seed, 7)) {
	case 0:
		return (void)!link(from, to);
	case 1:
		return (void)!rename(from, to);
	case 2:
		return (void)!renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_EXCHANGE);
	case 3:
		CHECK(snprintf(from, sizeof(from), "/proc/self/fd/%d", some_fd()));
		return (void)!linkat(AT_FDCWD, from, AT_FDCWD, to, AT_SYMLINK_FOLLOW);
	default:
		unlink(from);
	}
}

static void change_size(void)
{
	int fd = some_fd();
	off_t length = (off_t)some_length();

	switch (below(&seed, 4)) {
	case 0:
		return (void)!fallocate(fd, 0, 0, length);
	case 1:
		return (void)!pwrite(fd, "x", 1, length);
	case 2:
		return (void)!fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, length);
	default:
		(void)!ftruncate(fd, 2 * length);
	}
}

static void map_something(void)
{
	static const int kinds[] = {MAP_SHARED, MAP_SHARED, MAP_SHARED, MAP_SHARED | MAP_ANONYMOUS,
				    MAP_PRIVATE | MAP_ANONYMOUS};
	int flags = kinds[below(&seed, 5)] | (below(&seed, 2) ? MAP_FIXED : 0);
	int fd = below(&seed, 16) ? some_fd() : ZERO_FD;
	off_t offset = flags & MAP_ANONYMOUS || fd == ZERO_FD ? 0 : (off_t)(below(&seed, 3) * PAGE);
	char *wanted = somewhere();
	size_t length = some_length();
	char *got = mmap(wanted, length - 7, READ_WRITE, flags, fd, offset);

	if (got != MAP_FAILED && got != wanted)
		munmap(got, length);
}

static void remap_something(void)
{
	char *arena = below(&seed, 4) ? ARENA : SYSV_ARENA;
	char *from = somewhere_in(arena), *to = somewhere_in(arena);
	size_t length = (1 + below(&seed, 3)) * PAGE;
	/* What shmdt does with an attachment grown past its segment depends on VMA boundaries. */
	size_t new_length = arena == ARENA ? some_length() : length;

	/*
	 * Only a rescan follows a move of several mappings at once, and this test is of the events.
	 * So first see that the source is one mapping, by failing to grow it for the right reason.
	 */
	if (below(&seed, 2) || mremap(from, length, length + (1UL << 46), 0) != MAP_FAILED ||
	    errno != ENOMEM)
		(void)!mremap(from, length, new_length, 0);
	else if (below(&seed, 4) || arena != ARENA)
		(void)!mremap(from, length, new_length, MREMAP_MAYMOVE | MREMAP_FIXED, to);
	else
		(void)!mremap(from, 0, new_length, MREMAP_MAYMOVE | MREMAP_FIXED, to);
}

static void use_system_v(void)
{
	key_t key = (key_t)(1 + below(&seed, KEYS));
	/* At few places, so that shmdt often names one. */
	char *at = SYSV_ARENA + below(&seed, ARENA_PAGES / 4) * 4 * PAGE;

	switch (below(&seed, 5)) {
	case 0:
		shmctl(shmget(key, 0, 0), IPC_RMID, NULL);
		return;
	case 1:
	case 2:
		shmdt(at);
		return;
	default:
		(void)!shmat(shmget(key, (key + 1) * PAGE, IPC_CREAT | 0600), at,
			     below(&seed, 2) ? SHM_REMAP : 0);
	}
}

/* These change no mapping. Reading into a page touches it, with no fear of a signal. */
static void leave_mappings_alone(void)
{
	char *at = somewhere();
	size_t length = some_length();

	switch (below(&seed, 6)) {
	case 0:
		mprotect(at, length, below(&seed, 3) ? READ_WRITE : PROT_READ);
		return;
	case 1:
		madvise(at, length, MADV_DONTNEED);
		return;
	case 2:
		madvise(at, length, below(&seed, 2) ? MADV_DONTFORK : MADV_DOFORK);
		return;
	default:
		(void)!read(ZERO_FD, at, length);
	}
}

/* Threads are given each other's freed addresses, and the last of each one's mappings is moved in.
 */
static void *churn(void *argument)
{
	char *target = argument;

	for (int round = 0; round < 12; round++) {
		int flags = MAP_ANONYMOUS | (round % 2 ? MAP_SHARED : MAP_PRIVATE);
		char *at = CHECK(mmap(NULL, PAGE, READ_WRITE, flags, -1, 0));

		*at = 1;
		if (round < 11)
			munmap(at, PAGE);
		else
			(void)!mremap(at, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, target);
	}
	return NULL;
}

static void race_threads(void)
{
	char *at = somewhere_in(ARENA);
	pthread_t threads[2];

	for (size_t i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, churn, at + i * PAGE);
	for (size_t i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
}

static int unmap_and_leave(void *address)
{
	return munmap(address, PAGE);
}

/* As vfork does, but with a stack of its own. What the child unmaps, its parent loses. */
static void borrow_memory(void)
{
	static char stack[65536] __attribute__((aligned(16)));
	pid_t child = CHECK(clone(unmap_and_leave, stack + sizeof(stack),
				  CLONE_VM | CLONE_VFORK | SIGCHLD, somewhere()));

	waitpid(child, NULL, 0); /* SIGCHLD is ignored, so this returns once it has quite gone */
}

static void act(void)
{
	uint32_t choice = below(&seed, 100);
	char *at = somewhere();

	if (choice < 10)
		open_something();
	else if (choice < 13)
		close(some_fd());
	else if (choice < 23)
		change_names();
	else if (choice < 33)
		change_size();
	else if (choice < 53)
		map_something();
	else if (choice < 62)
		munmap(at, some_length() * (below(&seed, 8) ? 1 : 4) - 1);
	else if (choice < 70)
		remap_something();
	else if (choice < 80)
		use_system_v();
	else if (choice < 98)
		leave_mappings_alone();
	else if (choice < 99)
		race_threads();
	else
		borrow_memory();
}

static void pass_fd(bool sending)
{
	char space[CMSG_SPACE(sizeof(int))] __attribute__((aligned(8))) = {0}, byte = 0;
	struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
				 .msg_iovlen = 1,
				 .msg_control = space,
				 .msg_controllen = sizeof(space)};
	struct cmsghdr *control = (struct cmsghdr *)space;
	int fd = some_fd();

	if (sending) {
		*control = (struct cmsghdr){CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS};
		memcpy(CMSG_DATA(control), &fd, sizeof(fd));
		if (sendmsg(PASS_OUT_FD, &message, 0) > 0 && below(&seed, 2))
			close(fd);
	} else if (recvmsg(PASS_IN_FD, &message, MSG_DONTWAIT) > 0) {
		memcpy(&fd, CMSG_DATA(control), sizeof(fd));
		keep(fd);
	}
}

/* Answers once at its start, for the fork, exec or leader's exit that brought it here. */
static void *serve(void *leader)
{
	struct command command;
	pthread_t thread;

	if (leader)
		pthread_join(*(pthread_t *)leader, NULL);
	for (;;) {
		pid_t pid = getpid();

		CHECK(write(REPLY_FD, &pid, sizeof(pid)));
		if (read(COMMAND_FD(slot), &command, sizeof(command)) != sizeof(command))
			_exit(0);
		seed = command.seed;
		if (command.action == ACT) {
			act();
		} else if (command.action == FORK && CHECK(fork()) == 0) {
			slot = command.slot;
		} else if (command.action == EXEC) {
			CHECK(execl(arguments[0], arguments[0], (char[]){(char)('0' + slot), 0},
				    NULL));
		} else if (command.action == EXIT) {
			_exit(0);
		} else if (command.action == LEADER_EXIT && gettid() == getpid()) {
			static pthread_t self;

			self = pthread_self();
			pthread_create(&thread, NULL, serve, &self);
			syscall(SYS_exit, 0);
		} else if (command.action == SEND_FD || command.action == RECEIVE_FD) {
			pass_fd(command.action == SEND_FD);
		}
	}
}

int main(int argc, char **argv)
{
	(void)argc;
	arguments = argv;
	slot = (int)number_from(argv[1]);
	if (signal(SIGCHLD, SIG_IGN) == SIG_ERR)
		err(EXIT_FAILURE, "signal");
	serve(NULL);
}
