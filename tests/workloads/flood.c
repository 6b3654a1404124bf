// SPDX-License-Identifier: GPL-2.0-only
/*
 * flood unlinks COUNT: that many failed unlinks, and nothing else.
 * flood segments COUNT: that many whole lives of a segment.
 * flood threads COUNT: the same, shared among four threads that run at once.
 * flood connects COUNT: that many connections on loopback, shared among four threads.
 * flood empty COUNT: that many whole lives of a named segment that never has a page.
 * flood processes COUNT: that many children, which exit at once.
 * flood held COUNT: that many segments at once, or as many as the kernel lets it map. Prints how
 * many. flood mixed: events of every kind, until it is killed.
 */
#include "workload.h"

#include <netinet/in.h>
#include <pthread.h>

#define THREADS 4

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

static bool fail_to_unlink(void)
{
	return unlink("/dev/shm/flood-missing") < 0;
}

static bool map_and_unmap(void)
{
	return !munmap(memset(map_shared(-1, PAGE), 1, PAGE), PAGE);
}

static bool create_and_unlink(void)
{
	close(create_file("/dev/shm/flood-empty", PAGE));
	return !unlink("/dev/shm/flood-empty");
}

/* On a busy machine each wait costs a time slice, so children are reaped in batches. */
static long fork_children(long count)
{
	long reaped = 0;

	for (long born = 1; born <= count; born++) {
		if (CHECK(fork()) == 0)
			_exit(0);
		if (born % 200 == 0 || born == count)
			while (wait(NULL) > 0)
				reaped++;
	}
	return reaped;
}

static bool map_and_keep(void)
{
	return mmap(NULL, PAGE, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

static long repeat(bool (*action)(void), long count)
{
	long done = 0;

	while (done < count && action())
		done++;
	return done;
}

static void *map_in_a_thread(void *count)
{
	for (long done = 0; done < *(long *)count; done++)
		CHECK(munmap(map_shared(-1, PAGE), PAGE));
	return NULL;
}

static struct sockaddr_in server;
static int listener;

static void listen_on_loopback(void)
{
	socklen_t size = sizeof(server);

	server = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
	listener = CHECK(socket(AF_INET, SOCK_STREAM, 0));
	CHECK(bind(listener, (struct sockaddr *)&server, size));
	CHECK(getsockname(listener, (struct sockaddr *)&server, &size));
	CHECK(listen(listener, SOMAXCONN));
}

/* A thread may accept another's connection, so that timers, too, come to change TCP's states. */
static void *connect_in_a_thread(void *count)
{
	for (long done = 0; done < *(long *)count; done++) {
		int fd = CHECK(socket(AF_INET, SOCK_STREAM, 0)), accepted;

		CHECK(connect(fd, (struct sockaddr *)&server, sizeof(server)));
		accepted = CHECK(accept(listener, NULL, NULL));
		close(fd);
		close(accepted);
	}
	return NULL;
}

static int run_in_threads(void *(*work)(void *), long count_each)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, work, &count_each))
			errx(EXIT_FAILURE, "cannot start a thread");
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}

int main(int argc, char **argv)
{
	long count = argc == 3 ? number_from(argv[2]) : 0;

	if (count && !strcmp(argv[1], "unlinks"))
		return repeat(fail_to_unlink, count) != count;
	if (count && !strcmp(argv[1], "segments"))
		return repeat(map_and_unmap, count) != count;
	if (count && !strcmp(argv[1], "threads"))
		return run_in_threads(map_in_a_thread, count / THREADS);
	if (count && !strcmp(argv[1], "connects")) {
		listen_on_loopback();
		return run_in_threads(connect_in_a_thread, count / THREADS);
	}
	if (count && !strcmp(argv[1], "empty"))
		return repeat(create_and_unlink, count) != count;
	if (count && !strcmp(argv[1], "processes"))
		return fork_children(count) != count;
	if (count && !strcmp(argv[1], "held"))
		return fprintf(stderr, "held=%ld\n", repeat(map_and_keep, count)) < 0;
	unlink("/dev/shm/flood");
	one_of_each();
	puts("flooding");
	CHECK(fflush(stdout));
	/* Enough to overlap any test, and yet it ends by itself. */
	alarm(300);
	for (;;)
		one_of_each();
}
