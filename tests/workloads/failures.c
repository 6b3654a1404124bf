// SPDX-License-Identifier: GPL-2.0-only
/* Calls on segments that fail, and SIGBUS. It mounts a small tmpfs of its own, so it needs root. */
#include "workload.h"

#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/shm.h>

#define TMPFS_PAGES 16
#define KEY 0x5eed

static sigjmp_buf recovery;

#define EXPECT_ERROR(call, name, what)                                                             \
	(MUST_FAIL((long)(call)),                                                                  \
	 expect("error\tname=%s\terrno=%s\tdetail=%s", name, strerrorname_np(errno), what))

static void recover(int number)
{
	siglongjmp(recovery, number);
}

static void fault_at(char *at, const char *name, size_t free_pages)
{
	if (signal(SIGBUS, recover) == SIG_ERR || !sigsetjmp(recovery, true)) {
		*(volatile char *)at = 1;
		errx(EXIT_FAILURE, "no SIGBUS");
	}
	expect("signal\tstatus=SIGBUS\tname=%s\taddress=%p\tdetail=kernel; tmpfs has %zu of %zu "
	       "bytes free",
	       name, at, free_pages * PAGE, TMPFS_PAGES * PAGE);
}

static void opens(void)
{
	int shm = CHECK(open("/dev/shm", O_PATH));

	EXPECT_ERROR(shm_open("/missing", O_RDWR, 0), "/dev/shm/missing", "open");
	EXPECT_ERROR(openat(shm, "missing", O_RDONLY), "/dev/shm/missing", "open");
	/* These are under no tmpfs. */
	MUST_FAIL(open("/dev/missing", O_RDONLY));
	MUST_FAIL(open("/dev/shmissing", O_RDONLY));
	MUST_FAIL(open("/mnt/missing", O_RDONLY));
	MUST_FAIL(open("missing", O_RDONLY));
	CHECK(unshare(CLONE_NEWNS | CLONE_NEWIPC));
	CHECK(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
}

static void full_tmpfs(void)
{
	const char *name = "/mnt/full";
	char options[32], *at;
	int fd;

	CHECK(snprintf(options, sizeof(options), "size=%zu", TMPFS_PAGES * PAGE));
	CHECK(mount("small", "/mnt", "tmpfs", 0, options));
	fd = create_file(name, 20 * PAGE);
	expect("create\tname=%s", name);
	expect("resize");
	EXPECT_ERROR(open(name, O_RDWR | O_CREAT | O_EXCL, 0600), name, "open");
	EXPECT_ERROR(fallocate(fd, 0, 0, (off_t)(20 * PAGE)), name, "fallocate");
	EXPECT_ERROR(ftruncate(fd, -1), name, "ftruncate");
	EXPECT_ERROR(mmap(NULL, 0, READ_WRITE, MAP_SHARED, fd, 0), name, "mmap");
	at = map_shared(fd, 21 * PAGE);
	expect("mmap");
	memset(at, 1, 3 * PAGE);
	fault_at(at + 20 * PAGE, name, TMPFS_PAGES - 3);
	memset(at, 1, TMPFS_PAGES * PAGE);
	fault_at(at + TMPFS_PAGES * PAGE + 5, name, 0);
	EXPECT_ERROR(pwrite(fd, "x", 1, (off_t)(18 * PAGE)), name, "write");
	close(fd);
	CHECK(munmap(at, 21 * PAGE));
	expect("munmap");
	CHECK(umount("/mnt"));
	expect("free\tname=%s\tresident=%zu", name, TMPFS_PAGES * PAGE);
}

static void without_a_file(void)
{
	const char *name = "sysv:0x00005eed";
	int id;

	EXPECT_ERROR(mmap(NULL, 1UL << 62, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), "anon",
		     "mmap");
	MUST_FAIL((long)mmap(NULL, 1UL << 62, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	EXPECT_ERROR(shmget(KEY, PAGE, 0), name, "shmget");
	EXPECT_ERROR(shmat(12345, NULL, 0), "sysv:id=12345", "shmat");
	id = CHECK(shmget(KEY, PAGE, IPC_CREAT | 0600));
	expect("create\tname=%s", name);
	EXPECT_ERROR(shmat(id, (void *)1, 0), name, "shmat");
	CHECK(shmdt(memset(shmat(id, NULL, 0), 1, 1)));
	expect("mmap");
	expect("munmap");
	CHECK(shmctl(id, IPC_RMID, NULL));
	expect("unlink\tname=%s", name);
	expect("free\tname=%s", name);
}

int main(int argc, char **argv)
{
	(void)argc;
	expect("exec\tname=%s", argv[0]);
	opens();
	full_tmpfs();
	without_a_file();
	if (signal(SIGTERM, SIG_IGN) != SIG_ERR)
		CHECK(kill(getpid(), SIGTERM));
	expect("signal\tstatus=SIGTERM\tdetail=pid %d (failures)", getpid());
	expected_exit(0);
}
