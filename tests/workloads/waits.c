// SPDX-License-Identifier: GPL-2.0-only
/*
 * waits [DEAD_DIRECTORY]: starts a process for each way of waiting, named for it, and prints each
 * name and pid. With a directory, they are those that use it, once a line of input says that its
 * server has died.
 */
#include "workload.h"

#include <arpa/inet.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/vfs.h>

static char buffer[1 << 20];

/* True in the child. */
static bool start(const char *name)
{
	pid_t pid = CHECK(fork());

	if (pid)
		printf("%s %d\n", name, pid);
	else
		prctl(PR_SET_NAME, name);
	CHECK(fflush(stdout));
	return !pid;
}

#define WAIT_IN(name, ...)                                                                         \
	do {                                                                                       \
		if (start(name)) {                                                                 \
			(void)!(__VA_ARGS__);                                                      \
			_exit(1);                                                                  \
		}                                                                                  \
	} while (0)

static void *write_much(void *fd)
{
	while (write(*(int *)fd, buffer, sizeof(buffer)) > 0)
		;
	return NULL;
}

static int join_writer(int fd)
{
	pthread_t thread;

	pthread_create(&thread, NULL, write_much, &fd);
	return pthread_join(thread, NULL);
}

static int select_on(int fd)
{
	fd_set readable;

	FD_ZERO(&readable);
	FD_SET(fd, &readable);
	return select(fd + 1, &readable, NULL, NULL, NULL);
}

/* Each end stays open in one process alone. */
static void wait_on_pipes(void)
{
	int ends[2];

	CHECK(pipe(ends));
	WAIT_IN("thread_writes", close(ends[0]), join_writer(ends[1]));
	close(ends[1]);
	WAIT_IN("sleeps", sleep(3600));
	close(ends[0]);
	CHECK(pipe(ends));
	WAIT_IN("selects_pipe", close(ends[1]), select_on(ends[0]));
	close(ends[0]);
	WAIT_IN("pauses", pause());
	close(ends[1]);
	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	WAIT_IN("reads_unix", close(ends[1]), recv(ends[0], buffer, 1, 0));
	close(ends[0]);
	WAIT_IN("polls_nothing", poll(NULL, 0, 3600000));
	close(ends[1]);
	CHECK(mkfifo("fifo", 0600));
	WAIT_IN("opens_fifo", open("fifo", O_RDONLY));
}

static int connect_to(const struct sockaddr_in *address)
{
	int fd = CHECK(socket(AF_INET, SOCK_STREAM, 0));

	CHECK(connect(fd, (const void *)address, sizeof(*address)));
	return fd;
}

static void wait_on_tcp(void)
{
	struct sockaddr_in address = {.sin_family = AF_INET,
				      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	int listener = CHECK(socket(AF_INET, SOCK_STREAM, 0)), client, served;

	CHECK(bind(listener, (void *)&address, sizeof(address)));
	CHECK(listen(listener, 1));
	CHECK(getsockname(listener, (void *)&address, &(socklen_t){sizeof(address)}));
	printf("port %d\n", ntohs(address.sin_port));
	CHECK(fflush(stdout));
	client = connect_to(&address);
	served = CHECK(accept(listener, NULL, NULL));
	WAIT_IN("reads_tcp", recv(client, buffer, 1, 0));
	WAIT_IN("polls_tcp",
		poll((struct pollfd[]){{listener, POLLIN, 0}, {served, POLLIN, 0}}, 2, -1));
	WAIT_IN("accepts", accept(listener, NULL, NULL));
}

static int lock_range(const char *path)
{
	return fcntl(open(path, O_RDWR | O_CREAT, 0600), F_SETLKW,
		     &(struct flock){.l_type = F_WRLCK});
}

static void wait_on_locks(void)
{
	int fd = create_file("inherited.lock", 0);
	pid_t taker = CHECK(fork());

	if (!taker)
		_exit(flock(fd, LOCK_EX));
	reap(taker);
	WAIT_IN("is_stopped", raise(SIGSTOP));
	close(fd);
	WAIT_IN("flocks", flock(open("inherited.lock", O_RDONLY), LOCK_EX));
	CHECK(lock_range("range.lock"));
	WAIT_IN("locks_range", lock_range("range.lock"));
	WAIT_IN("locks_outside", flock(open("outside.lock", O_RDONLY), LOCK_EX));
}

static int lock_twice(void)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&mutex);
	return pthread_mutex_lock(&mutex);
}

static int read_terminal(void)
{
	int master = CHECK(posix_openpt(O_RDWR | O_NOCTTY));

	CHECK(unlockpt(master));
	return (int)read(open(ptsname(master), O_RDWR | O_NOCTTY), buffer, 1);
}

static int run_for_ever(bool yields)
{
	for (volatile unsigned int count = nice(19);; count++)
		if (yields)
			sched_yield();
	return 0;
}

static int read_device(void)
{
	int fd = CHECK(open("/dev/kmsg", O_RDONLY));

	CHECK(lseek(fd, 0, SEEK_END));
	while (read(fd, buffer, sizeof(buffer)) > 0)
		;
	return 0;
}

static void wait_on_the_rest(void)
{
	int semaphore = CHECK(semget(IPC_PRIVATE, 1, 0600));

	WAIT_IN("deadlocks", lock_twice());
	WAIT_IN("takes_semaphore", semop(semaphore, &(struct sembuf){.sem_op = -1}, 1));
	WAIT_IN("epolls", epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1));
	WAIT_IN("reads_terminal", read_terminal());
	WAIT_IN("reads_device", read_device());
	WAIT_IN("yields", run_for_ever(true));
	WAIT_IN("computes", run_for_ever(false));
}

static void wait_on_filesystem(const char *directory)
{
	int fd;

	CHECK(chdir(directory));
	fd = CHECK(open("file", O_RDONLY));
	puts("open 0");
	CHECK(fflush(stdout));
	(void)getchar();
	WAIT_IN("looks_up", open("data/input", O_RDONLY));
	WAIT_IN("reads_file", read(fd, buffer, 1));
	WAIT_IN("asks_for_room", statfs(directory, &(struct statfs){0}));
}

int main(int argc, char **argv)
{
	pid_t last;

	if (argc > 1) {
		wait_on_filesystem(argv[1]);
	} else {
		wait_on_pipes();
		wait_on_tcp();
		wait_on_locks();
		wait_on_the_rest();
	}
	last = CHECK(fork());
	if (!last)
		return pause();
	printf("last %d\nparent %d\n", last, getpid());
	CHECK(fflush(stdout));
	reap(last);
	return 0;
}
