// SPDX-License-Identifier: GPL-2.0-only
/* Files and segments that are gone, or there, when the job expects otherwise. */
#include "case.h"

#include <glob.h>

static const char *segment;

static void remove_or_fail(const char *path)
{
	if (unlink(path) == 0 || !fails)
		return;
	tell("file=%s\n", path);
	err(EXIT_FAILURE, "unlink %s", path);
}

/* ARGUMENT is a directory that other jobs are clearing too. */
static void clear_outputs(void)
{
	glob_t found;

	CHECK(chdir(argument));
	if (glob("job*.out", 0, NULL, &found))
		errx(EXIT_FAILURE, "there is nothing to clear");
	wait_at_gate();
	for (size_t i = 0; i < found.gl_pathc; i++)
		remove_or_fail(found.gl_pathv[i]);
	globfree(&found);
}

/* ARGUMENT is a file that cannot be removed. */
static void busy(void)
{
	close(create_file("scratch", 0));
	remove_or_fail("scratch");
	remove_or_fail(argument);
}

/* Like Python's resource tracker, the helper cleans up after a program that only attached. */
static void attach_with_tracker(void)
{
	struct latch program_ended = new_latch();

	if (CHECK(fork()) == 0) {
		await(program_ended);
		tell("tracker=%d\n", getpid());
		if (fails)
			CHECK(unlink(segment));
		return;
	}
	touch(open_mapped(segment, PAGE), PAGE);
}

static void attach(void)
{
	tell("user=%d\n", getpid());
	touch(open_mapped(segment, PAGE), PAGE);
}

/* The programs are siblings, so that none inherits the creator's mapping. */
static void tracker(void)
{
	struct latch created = new_latch(), finished = new_latch(), tracker_ended;
	pid_t creator;
	int status;

	segment = text_of("/dev/shm/psm_%08x", getpid());
	tell("file=%s\n", segment);
	creator = CHECK(fork());
	if (creator == 0) {
		touch(create_mapped(segment, PAGE), PAGE);
		arrive_at(created);
		await(finished);
		unlink(segment);
		_exit(EXIT_SUCCESS);
	}
	await(created);
	tracker_ended = new_latch();
	exit_unless_well(start(attach_with_tracker));
	await(tracker_ended);
	status = status_of(start(attach));
	arrive_at(finished);
	exit_unless_well(creator);
	if (status)
		exit(status);
}

/* The test removes the segment meanwhile. The twin needs only the mapping. */
static void removed_from_outside(void)
{
	char *memory;

	segment = text_of("/dev/shm/torch_%d_1804289383_0", getpid());
	memory = create_mapped(segment, PAGE);
	tell("file=%s\n", segment);
	wait_at_gate();
	touch(memory, PAGE);
	if (unlink(segment) && fails)
		abort();
	CHECK(munmap(memory, PAGE));
}

/* ARGUMENT is a fixed name. If it is taken, the twin picks another. */
static void fixed_name(void)
{
	int fd;

	segment = argument;
	fd = open(segment, O_RDWR | O_CREAT | O_EXCL, 0600);
	if (fd < 0 && fails)
		err(EXIT_FAILURE, "%s", segment);
	if (fd < 0) {
		segment = text_of("%s.%d", argument, getpid());
		fd = create_file(segment, 0);
	}
	CHECK(ftruncate(fd, (off_t)PAGE));
	touch(map_and_close(fd, PAGE), PAGE);
	if (fails)
		CHECK(raise(SIGKILL));
	CHECK(unlink(segment));
}

/* The twin makes the segment that it does not find. */
static void missing(void)
{
	segment = text_of("/dev/shm/index_%d", getpid());
	tell("file=%s\n", segment);
	MUST_FAIL(open(segment, O_RDWR));
	if (fails)
		err(EXIT_FAILURE, "%s", segment);
	touch(create_mapped(segment, PAGE), PAGE);
	CHECK(unlink(segment));
}

static void shrink(void)
{
	int fd = CHECK(open(segment, O_RDWR));

	CHECK(ftruncate(fd, (off_t)PAGE));
}

/* The twin keeps within what is left. */
static void truncated(void)
{
	char *memory;

	segment = text_of("/dev/shm/table_%d", getpid());
	tell("mapper=%d\nfile=%s\n", getpid(), segment);
	memory = touch(create_mapped(segment, 16 * PAGE), 16 * PAGE);
	exit_unless_well(start(shrink));
	CHECK(unlink(segment));
	touch(memory, fails ? 16 * PAGE : PAGE);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"clear-outputs", clear_outputs},
		{"busy", busy},
		{"tracker", tracker},
		{"removed-from-outside", removed_from_outside},
		{"fixed-name", fixed_name},
		{"missing", missing},
		{"truncated", truncated},
	};

	return play(scenarios, COUNT(scenarios), argc, argv);
}
