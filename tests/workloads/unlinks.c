// SPDX-License-Identifier: GPL-2.0-only
/* Every way to name a file for unlinking. Run it in an empty directory on a disk. */
#include "workload.h"

#include <limits.h>
#include <sys/syscall.h>

#define LEVELS 100
#define NAMESAKES 8

static char here[PATH_MAX];

static void try_at(int directory, const char *argument, const char *shown_as, const char *prefix)
{
	const char *error = unlinkat(directory, argument, 0) ? strerrorname_np(errno) : "";

	expect("unlink\tname=%s%s%s\terrno=%s\tsegment=", prefix, *prefix ? "/" : "", shown_as,
	       error);
}

static void remove_here(const char *name, const char *shown_as)
{
	close(create_file(name, 0));
	try_at(AT_FDCWD, name, shown_as, here);
}

static void ordinary(void)
{
	char path[2 * PATH_MAX];
	int directory;

	CHECK(snprintf(path, sizeof(path), "%s/absolute", here));
	close(create_file(path, 0));
	CHECK(unlink(path));
	expect("unlink\tname=%s\terrno=", path);
	MUST_FAIL(unlink("absolute"));
	expect("unlink\tname=%s\terrno=ENOENT", path);

	CHECK(mkdir("sub", 0700));
	CHECK(symlink("sub", "link"));
	remove_here("link/../sub/./file", "link/../sub/./file");
	try_at(AT_FDCWD, "sub", "sub", here);
	directory = CHECK(open("sub", O_PATH));
	CHECK(snprintf(path, sizeof(path), "%s/sub", here));
	try_at(directory, "missing", "missing", path);
	CHECK(unlinkat(AT_FDCWD, "sub", AT_REMOVEDIR));
	expect("rmdir\tname=%s\terrno=", path);
	MUST_FAIL(rename("sub", "other"));
	expect("rename\tname=%s\terrno=ENOENT", path);
}

static void odd_arguments(void)
{
	try_at(999, "nowhere", "nowhere", "");
	try_at(AT_FDCWD, "", "", "");
	MUST_FAIL(syscall(SYS_unlinkat, AT_FDCWD, 8, 0));
	expect("unlink\tname=...\terrno=EFAULT");
	remove_here("a,\"b\"\n\033[31m\\\xff\xc3\xa9", "a,\"b\"\\x0a\\x1b[31m\\\\\\xff\xc3\xa9");
	try_at(999, "=1+1", "\\x3d1+1", "");
}

static void across_mounts(void)
{
	try_at(CHECK(open("/", O_PATH)), "missing", "/missing", "");
	try_at(CHECK(open("/dev/shm", O_PATH)), "missing", "missing", "/dev/shm");
	try_at(CHECK(open("/proc/sys", O_PATH)), "missing", "missing", "/proc/sys");
}

static void deep(void)
{
	for (int level = 0; level < LEVELS; level++) {
		CHECK(mkdir("twenty-letters-long", 0700));
		CHECK(chdir("twenty-letters-long"));
	}
	if (!getcwd(here, sizeof(here)))
		err(EXIT_FAILURE, "getcwd");
	remove_here("deep", "deep");
}

/* More segments of one last name than the kernel's index lists, and a file on disk with it too. */
static void namesakes(void)
{
	char paths[NAMESAKES][32];

	for (int i = 0; i < NAMESAKES; i++) {
		int fd;

		CHECK(snprintf(paths[i], sizeof(paths[i]), "/dev/shm/rank%d", i));
		CHECK(mkdir(paths[i], 0700));
		CHECK(snprintf(paths[i], sizeof(paths[i]), "/dev/shm/rank%d/data", i));
		fd = create_file(paths[i], 0);
		CHECK(write(fd, "x", 1));
		close(fd);
		expect("create\tname=%s", paths[i]);
	}
	remove_here("data", "data");
	for (int i = NAMESAKES - 1; i >= 0; i--) {
		CHECK(unlink(paths[i]));
		expect("unlink\tname=%s\tresident=%zu", paths[i], PAGE);
		expect("free\tname=%s\tresident=%zu", paths[i], PAGE);
		*strrchr(paths[i], '/') = '\0';
		CHECK(rmdir(paths[i]));
		expect("rmdir\tname=%s\terrno=", paths[i]);
	}
}

int main(int argc, char **argv)
{
	(void)argc;
	expect("exec\tname=%s", argv[0]);
	if (!getcwd(here, sizeof(here)))
		err(EXIT_FAILURE, "getcwd");
	ordinary();
	odd_arguments();
	across_mounts();
	namesakes();
	deep();
	expected_exit(0);
}
