// SPDX-License-Identifier: GPL-2.0-only
/* Ways to run out of a job's 64 MiB, and shapes of memory use for which a limit is suggested. */
#include "case.h"

/* Runs processes that all have their memory at one moment. Gives the worst status. */
static int run_together(int count, size_t size, char *shared)
{
	struct latch all_touched = new_latch();
	pid_t children[count];
	int worst = 0;

	for (int i = 0; i < count; i++) {
		children[i] = CHECK(fork());
		if (children[i])
			continue;
		if (shared)
			touch(shared, size);
		else
			use_private(size);
		await(all_touched);
		_exit(EXIT_SUCCESS);
	}
	await(all_touched);
	for (int i = 0; i < count; i++) {
		int status = status_of(children[i]);

		if (status > worst)
			worst = status;
	}
	return worst;
}

static void run_or_exit(int count, size_t size, char *shared)
{
	int status = run_together(count, size, shared);

	if (status)
		exit(status);
}

/* The twin runs the same four, one after another. */
static void four_programs(void)
{
	int at_once = fails ? 4 : 1;

	for (int done = 0; done < 4; done += at_once)
		run_or_exit(at_once, 20 * MIB, NULL);
}

/* The twin writes as much, but removes each file before the next. */
static void files_in_memory(void)
{
	/* More than slurmstepd has, which a lab without CAP_SYS_RESOURCE cannot shield. */
	use_private(12 * MIB);
	tell("writer=%d\n", getpid());
	for (int i = 0; i < 6; i++) {
		char *path = text_of("/dev/shm/part_%d_%d", getpid(), i);

		write_file(path, 16 * MIB);
		if (!fails)
			CHECK(unlink(path));
	}
}

/* ARGUMENT is in MiB. */
static void hold(void)
{
	use_private((size_t)number_from(argument) * MIB);
	tell("pid=%d\n", getpid());
	wait_at_gate();
}

static void spike(void)
{
	char *memory = use_private(160 * MIB);

	CHECK(munmap(memory, 160 * MIB));
	go_on_working();
}

static void short_processes(void)
{
	for (int wave = 0; wave < 2; wave++)
		run_or_exit(16, 8 * MIB, NULL);
}

static void one_segment(void)
{
	char *path = text_of("/dev/shm/grid_%d", getpid());
	char *grid = create_mapped(path, 96 * MIB);

	CHECK(unlink(path));
	run_or_exit(4, 96 * MIB, grid);
}

static void page_cache(void)
{
	write_file("big", 320 * MIB);
	CHECK(unlink("big"));
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"four-programs", four_programs},
		{"files-in-memory", files_in_memory},
		{"hold", hold},
		{"spike", spike},
		{"short-processes", short_processes},
		{"one-segment", one_segment},
		{"page-cache", page_cache},
	};

	return play(scenarios, COUNT(scenarios), argc, argv);
}
