// SPDX-License-Identifier: GPL-2.0-only
/*
 * chaos SEED WORKER: has several workers do random things with shared memory, one at a time. For
 * each number on its input it has that many done, and then prints the workers' pids. A negative
 * number means to go on until more input comes.
 */
#include "chaos.h"

#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

static pid_t workers[SLOTS];
static int commands[SLOTS], replies;
static uint64_t seed;

static pid_t next_reply(void)
{
	pid_t pid = 0;

	CHECK(read(replies, &pid, sizeof(pid)));
	return pid;
}

static void tell(int slot, enum action action, int child_slot)
{
	struct command command = {action, child_slot, (uint64_t)below(&seed, 1U << 31) << 16};

	CHECK(write(commands[slot], &command, sizeof(command)));
}

static void have_done(int slot, enum action action)
{
	tell(slot, action, 0);
	next_reply();
}

/* Until its last thread has exited. RHEL 8 has no pidfd_open to wait with. */
static bool is_alive(pid_t pid)
{
	char path[32], status[4096] = "";
	ssize_t length;
	int fd;

	(void)snprintf(path, sizeof(path), "/proc/%d/status", pid);
	fd = open(path, O_RDONLY);
	if (fd < 0)
		return false;
	length = read(fd, status, sizeof(status) - 1);
	close(fd);
	return length > 0 && !(strstr(status, "State:\tZ") && strstr(status, "Threads:\t1\n"));
}

static void end_worker(int slot)
{
	if (below(&seed, 2))
		kill(workers[slot], SIGKILL);
	else
		tell(slot, EXIT, 0);
	while (is_alive(workers[slot]))
		usleep(100);
	workers[slot] = 0;
}

static int some_worker(void)
{
	int slot;

	do
		slot = (int)below(&seed, SLOTS);
	while (!workers[slot]);
	return slot;
}

/* Another slot's worker ends, or if there is none, this one's child takes the slot. */
static void fork_or_end(int slot)
{
	int other = (int)(slot + 1 + below(&seed, SLOTS - 1)) % SLOTS;
	pid_t first, second;

	if (workers[other]) {
		end_worker(other);
		return;
	}
	tell(slot, FORK, other);
	first = next_reply();
	second = next_reply();
	workers[other] = first == workers[slot] ? second : first;
}

static void do_one(void)
{
	uint32_t choice = below(&seed, 200);
	int slot = some_worker();

	if (choice < 6) {
		fork_or_end(slot);
	} else if (choice < 7) {
		have_done(slot, EXEC);
	} else if (choice < 8) {
		have_done(slot, LEADER_EXIT);
	} else if (choice < 14) {
		have_done(slot, SEND_FD);
		have_done(some_worker(), RECEIVE_FD);
	} else {
		have_done(slot, ACT);
	}
}

/* Unpaced, every mapping would be gone again in less time than shmwatch takes to start. */
static bool has_input(void)
{
	struct timespec pace = {.tv_nsec = 50000};

	return ppoll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, &pace, NULL);
}

/* Gives the end that we keep, and puts the other where the workers look for it. */
static int make_channel(int their_fd)
{
	int ends[2];

	CHECK(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends));
	CHECK(dup2(ends[1], their_fd));
	close(ends[1]);
	return ends[0];
}

int main(int argc, char **argv)
{
	char line[32];

	if (argc != 3 || signal(SIGCHLD, SIG_IGN) == SIG_ERR || setvbuf(stdin, NULL, _IONBF, 0))
		errx(EXIT_FAILURE, "usage: chaos SEED WORKER");
	seed = number_from(argv[1]);
	/* The workers count on a huge mremap failing, for which arm64 has the addresses. */
	CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){1UL << 40, 1UL << 40}));
	CHECK(mkdir("a", 0700));
	CHECK(mkdir("b", 0700));
	for (int slot = 0; slot < SLOTS; slot++)
		commands[slot] = make_channel(COMMAND_FD(slot));
	replies = make_channel(REPLY_FD);
	CHECK(dup2(make_channel(PASS_IN_FD), PASS_OUT_FD));
	CHECK(dup2(open("/dev/zero", O_RDWR | O_CLOEXEC), ZERO_FD));
	if (CHECK(fork()) == 0)
		CHECK(execl(argv[2], argv[2], "0", NULL));
	workers[0] = next_reply();
	while (fgets(line, sizeof(line), stdin)) {
		long wanted = number_from(line), done = 0;

		for (; wanted < 0 ? !has_input() : done < wanted; done++)
			do_one();
		printf("done %ld:", done);
		for (int slot = 0; slot < SLOTS; slot++)
			if (workers[slot])
				printf(" %d", workers[slot]);
		putchar('\n');
		CHECK(fflush(stdout));
	}
	return 0;
}
