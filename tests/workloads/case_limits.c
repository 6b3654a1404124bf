// SPDX-License-Identifier: GPL-2.0-only
/* A full tmpfs, what jobs leave behind, and the kernel's limits. ARGUMENT is a tmpfs of 8 MiB. */
#include "case.h"

#include <sys/shm.h>

/* The twin's segment is as oversized, but size is not use. */
static void load_batch(void)
{
	char *path = text_of("%s/torch_%d_846930886_0", argument, getpid());
	char *batch = create_mapped(path, 32 * MIB);

	tell("worker=%d\n", getpid());
	CHECK(unlink(path));
	touch(batch, fails ? 32 * MIB : 4 * MIB);
}

static void bus_error(void)
{
	exit_unless_well(start(load_batch));
}

/* The twin makes do with the buffers that it got. */
static void preallocate(void)
{
	const size_t size = 3 * MIB;
	int count = 0, error = 0;

	while (!error) {
		int fd = create_file(text_of("%s/nccl-Buf%03d", argument, count++), 0);

		error = posix_fallocate(fd, 0, (off_t)size);
		if (!error)
			map_shared(fd, size);
		close(fd);
	}
	if (fails)
		errx(EXIT_FAILURE, "fallocate: %s", strerror(error));
	while (count--)
		CHECK(unlink(text_of("%s/nccl-Buf%03d", argument, count)));
}

/* Fills its file with write and never maps it, as joblib does. */
static void fill(void)
{
	char *path = text_of("%s/joblib_memmapping_%d.pkl", argument, getpid());

	write_file(path, 6 * MIB);
	tell("pid=%d\nfile=%s\n", getpid(), path);
	if (fails)
		wait_at_gate();
	CHECK(unlink(path));
}

/* The twin fits in what `fill` left free. */
static void modest(void)
{
	char *path = text_of("%s/samples_%d", argument, getpid());
	size_t size = fails ? 3 * MIB : MIB / 2;
	char *memory = create_mapped(path, size);

	CHECK(unlink(path));
	CHECK(munmap(touch(memory, size), size));
}

static void many_segments(void)
{
	for (int round = 0; round < 64; round++) {
		int id = CHECK(shmget(IPC_PRIVATE, PAGE, IPC_CREAT | 0600));
		char *memory = touch(CHECK(shmat(id, NULL, 0)), PAGE);

		CHECK(shmctl(id, IPC_RMID, NULL));
		if (!fails)
			CHECK(shmdt(memory));
	}
}

/* Mappings of the same page cannot merge. */
static void many_mappings(void)
{
	char *path = text_of("/dev/shm/torch_%d_1681692777_0", getpid());
	int fd = create_file(path, PAGE);

	tell("pid=%d\n", getpid());
	CHECK(unlink(path));
	for (int round = 0; fails || round < 1000; round++) {
		char *memory = map_shared(fd, 72);

		if (!fails)
			CHECK(munmap(memory, 72));
	}
}

static void keep_loaded(void)
{
	int id = CHECK(shmget(0x5e000000 + getpid(), 4 * MIB, IPC_CREAT | IPC_EXCL | 0600));

	tell("id=%d\n", id);
	touch(CHECK(shmat(id, NULL, 0)), 4 * MIB);
	if (!fails)
		CHECK(shmctl(id, IPC_RMID, NULL));
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"bus-error", bus_error},
		{"preallocate", preallocate},
		{"fill", fill},
		{"modest", modest},
		{"many-segments", many_segments},
		{"many-mappings", many_mappings},
		{"keep-loaded", keep_loaded},
	};

	return play(scenarios, COUNT(scenarios), argc, argv);
}
