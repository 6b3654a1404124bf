// SPDX-License-Identifier: GPL-2.0-only
/* A master and its workers share arrays, with the calls and the names of Julia's SharedArrays. */
#include "case.h"

#define WORKERS 2
#define ARRAY_SIZE (4 * MIB)
#define ROUNDS 24

struct order {
	enum { CREATE, MAP, UNMAP, UNLINK } verb;
	size_t size;
	char path[64];
};

static int workers[WORKERS];

/* Announces its port, as a Julia worker does, and obeys until the master hangs up. */
static void worker(void)
{
	int listener = CHECK(listen_at(LOOPBACK, 0)), master;
	struct order order;
	char *array = NULL;

	tell("%d %d\n", port_of(listener), getpid());
	master = CHECK(accept(listener, NULL, NULL));
	while (recv(master, &order, sizeof(order), MSG_WAITALL) == sizeof(order)) {
		if (order.verb == CREATE)
			close(create_file(order.path, order.size));
		else if (order.verb == MAP)
			array = touch(open_mapped(order.path, order.size), order.size);
		else if (order.verb == UNMAP)
			CHECK(munmap(array, order.size));
		else
			CHECK(unlink(order.path));
		CHECK(write(master, "", 1));
	}
}

static void worker_step(void)
{
	char self[PATH_MAX] = "";

	CHECK(readlink("/proc/self/exe", self, sizeof(self) - 1));
	CHECK(execlp("srun", "srun", "-n", text_of("%d", WORKERS), self, "worker", "healthy",
		     NULL));
}

/* Starts `launch` that many times, and connects to the workers that come of it. */
static void add_workers(void (*launch)(void), int times)
{
	int announcements[2], output = CHECK(dup(STDOUT_FILENO));
	char line[64], *pid;
	FILE *lines;

	CHECK(pipe(announcements));
	CHECK(dup2(announcements[1], STDOUT_FILENO));
	close(announcements[1]);
	while (times--)
		start(launch);
	CHECK(dup2(output, STDOUT_FILENO));
	lines = fdopen(announcements[0], "r");
	for (int i = 0; i < WORKERS; i++) {
		if (!lines || !fgets(line, sizeof(line), lines))
			errx(EXIT_FAILURE, "a worker did not start");
		workers[i] = CHECK(connect_to(LOOPBACK, (int)strtol(line, &pid, 10)));
		tell("worker%d=%ld\n", i, number_from(pid));
	}
}

static void dismiss_workers(void)
{
	for (int i = 0; i < WORKERS; i++)
		close(workers[i]);
	while (wait(NULL) > 0)
		;
}

static void order_one(int index, struct order order, int verb)
{
	char done;

	order.verb = verb;
	CHECK(send(workers[index], &order, sizeof(order), MSG_NOSIGNAL));
	if (read(workers[index], &done, 1) == 1)
		return;
	unlink(order.path);
	errx(EXIT_FAILURE, "worker %d has died", index);
}

static void order_all(struct order order, int verb)
{
	for (int i = 0; i < WORKERS; i++)
		order_one(i, order, verb);
}

static struct order new_array(size_t size)
{
	static int serial;
	struct order array = {.size = size};

	CHECK(snprintf(array.path, sizeof(array.path), "/dev/shm/jl%06dArray%015d",
		       getpid() % 1000000, serial++));
	return array;
}

static void not_shared(void)
{
	struct order output = new_array(80);

	add_workers(worker_step, 1);
	/* The workers do share arrays among themselves: only the master's is amiss. */
	for (int i = 0; i < WORKERS; i++) {
		struct order own = new_array(16);

		order_one(i, own, CREATE);
		order_all(own, MAP);
		order_one(i, own, UNLINK);
	}
	tell("master=%d\nfile=%s\n", getpid(), output.path);
	touch(create_mapped(output.path, output.size), output.size);
	if (fails)
		open_mapped(output.path, output.size);
	else
		order_all(output, MAP);
	CHECK(unlink(output.path));
	dismiss_workers();
	if (fails)
		errx(EXIT_FAILURE, "the workers' array is empty");
}

static void retained(void)
{
	add_workers(worker, WORKERS);
	for (int round = 0; round < ROUNDS; round++) {
		struct order array = new_array(ARRAY_SIZE);
		char *memory = create_mapped(array.path, array.size);

		order_all(array, MAP);
		CHECK(unlink(array.path));
		CHECK(munmap(memory, array.size));
		if (!fails)
			order_all(array, UNMAP);
	}
	dismiss_workers();
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"not-shared", not_shared},
		{"retained", retained},
		{"worker", worker},
	};

	return play(scenarios, COUNT(scenarios), argc, argv);
}
