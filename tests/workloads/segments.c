// SPDX-License-Identifier: GPL-2.0-only
/* The lives of segments of each kind, and look-alikes that are none. Run it on a disk. */
#include "workload.h"

#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/shm.h>

static void expect_range(const char *event, const char *name, const char *at, size_t pages,
			 const char *how)
{
	expect("%s\tname=%s\taddress=%p\tbytes=%zu\tdetail=%s", event, name, at, pages * PAGE, how);
}

static void expect_free(const char *name, size_t pages, size_t touched)
{
	expect("free\tname=%s\tbytes=%zu\tresident=%zu", name, pages * PAGE, touched * PAGE);
}

static int create(const char *name, size_t pages)
{
	expect("create\tname=%s\tdetail=posix", name);
	expect("resize\tname=%s\tbytes=%zu", name, pages * PAGE);
	return create_file(name, pages * PAGE);
}

static char *map(const char *name, int fd, size_t pages)
{
	/* The kernel rounds up, and so must the timeline. */
	char *at = map_shared(fd, pages * PAGE - 1);

	expect_range("mmap", name, at, pages, "mmap");
	return at;
}

static void unmap(const char *name, char *at, size_t pages)
{
	CHECK(munmap(at, pages * PAGE));
	expect_range("munmap", name, at, pages, "munmap");
}

static void remove_name(const char *name, size_t touched)
{
	CHECK(unlink(name));
	expect("unlink\tname=%s\terrno=\tresident=%zu", name, touched * PAGE);
}

static char *map_anonymous(size_t pages)
{
	expect("create\tname=anon\tdetail=anon\tbytes=%zu", pages * PAGE);
	return memset(map("anon", -1, pages), 1, pages * PAGE);
}

static void unlinked_while_mapped(void)
{
	const char *name = "/dev/shm/early";
	int fd = create(name, 8);
	char *at = memset(map(name, fd, 8), 1, 3 * PAGE);

	close(fd);
	remove_name(name, 3);
	CHECK(mprotect(at, PAGE, PROT_READ));
	CHECK(madvise(at, 8 * PAGE, MADV_DONTNEED));
	unmap(name, at + 2 * PAGE, 2);
	CHECK(munmap(at, 8 * PAGE));
	expect_range("munmap", name, at, 2, "munmap");
	expect_range("munmap", name, at + 4 * PAGE, 4, "munmap");
	expect_free(name, 8, 3);
}

static void freed_by_its_unlink(void)
{
	const char *name = "/dev/shm/late";
	int fd = create(name, 4);

	unmap(name, memset(map(name, fd, 4), 1, 4 * PAGE), 4);
	close(fd);
	remove_name(name, 4);
	expect_free(name, 4, 4);
}

static void only_written_then_renamed(void)
{
	int fd = create_file("/dev/shm/written", 0);

	expect("create\tname=/dev/shm/written\tbytes=0");
	CHECK(pwrite(fd, "x", 1, (off_t)(2 * PAGE - 1)));
	close(fd);
	CHECK(rename("/dev/shm/written", "/dev/shm/moved"));
	expect("rename\tname=/dev/shm/written\terrno=");
	CHECK(link("/dev/shm/moved", "/dev/shm/linked"));
	remove_name("/dev/shm/moved", 1);
	remove_name("/dev/shm/linked", 1);
	expect_free("/dev/shm/linked", 2, 1);
}

static void never_touched(void)
{
	close(create("/dev/shm/empty", 4));
	remove_name("/dev/shm/empty", 0);
	expect("free\tname=/dev/shm/empty\tresident=0\tdetail=inferred");
}

static void held_by_a_descriptor(void)
{
	const char *name = "memfd:held";
	int fd = CHECK(memfd_create("held", 0));

	expect("create\tname=%s\tdetail=memfd", name);
	CHECK(fallocate(fd, 0, 0, (off_t)(2 * PAGE)));
	expect("resize\tname=%s\tbytes=%zu\tresident=%zu", name, 2 * PAGE, 2 * PAGE);
	unmap(name, map(name, fd, 2), 2);
	MUST_FAIL(unlink("/dev/shm/absent"));
	expect("unlink\tname=/dev/shm/absent\terrno=ENOENT\tsegment=");
	close(fd);
	expect_free(name, 2, 2);
}

static void system_v(void)
{
	const char *name = "sysv:0x00000000";
	int id = CHECK(shmget(IPC_PRIVATE, 3 * PAGE, 0600));
	char *at = memset(CHECK(shmat(id, NULL, 0)), 1, PAGE);

	expect("create\tname=%s\tdetail=sysv\tbytes=%zu", name, 3 * PAGE);
	expect_range("mmap", name, at, 3, "shmat");
	CHECK(shmctl(id, IPC_RMID, NULL));
	expect("unlink\tname=%s", name);
	CHECK(shmdt(at));
	expect_range("munmap", name, at, 3, "shmdt");
	expect_free(name, 3, 1);
}

static void moved_and_replaced(void)
{
	int private = MAP_PRIVATE | MAP_ANONYMOUS;
	char *target = CHECK(mmap(NULL, 2 * PAGE, PROT_NONE, private, -1, 0));
	char *at = map_anonymous(4);

	CHECK(mremap(at, 4 * PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, target));
	expect_range("munmap", "anon", at, 4, "mremap");
	expect_range("mmap", "anon", target, 2, "mremap");
	CHECK(mmap(target, 2 * PAGE, PROT_NONE, private | MAP_FIXED, -1, 0));
	expect_range("munmap", "anon", target, 2, "replaced");
	expect_free("anon", 4, 4);
}

static void *do_nothing(void *argument)
{
	return argument;
}

static pid_t fork_with(const char *at)
{
	pid_t pid = expected_fork();

	if (pid == 0)
		expect_range("mmap", "anon", at, 1, "fork");
	return pid;
}

static void inherited(void)
{
	char *arguments[] = {"true", NULL};
	char *at = map_anonymous(2);
	pthread_t thread;
	pid_t pid;

	CHECK(madvise(at + PAGE, PAGE, MADV_DONTFORK));
	pid = fork_with(at);
	if (pid == 0) {
		expect_range("munmap", "anon", at, 1, "exec");
		expect("exec\tname=/bin/false\tcomm=false");
		expect("exit\tstatus=1");
		CHECK(execl("/bin/false", "false", NULL));
	}
	reap(pid);
	pid = fork_with(at);
	if (pid == 0) {
		expect("signal\tstatus=SIGKILL\tdetail=pid %d (segments)", getpid());
		expect_range("munmap", "anon", at, 1, "exit");
		expect("exit\tstatus=SIGKILL");
		CHECK(raise(SIGKILL));
	}
	reap(pid);

	/* Neither a thread nor a child that borrows our memory gains a mapping. */
	pthread_create(&thread, NULL, do_nothing, NULL);
	pthread_join(thread, NULL);
	posix_spawn(&pid, "/bin/true", NULL, NULL, arguments, environ);
	reap(pid);
	expect_of(pid, "fork");
	expect_of(pid, "exec\tname=/bin/true");
	expect_of(pid, "exit\tstatus=0");

	CHECK(madvise(at + PAGE, PAGE, MADV_DOFORK));
	unmap("anon", at, 2);
	expect_free("anon", 2, 2);
}

static void no_segments(void)
{
	char *private = CHECK(mmap(NULL, PAGE, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	int fd = create_file("on-disk", PAGE);

	CHECK(munmap(memset(map_shared(fd, PAGE), 1, PAGE), PAGE));
	CHECK(munmap(private, PAGE));
	close(fd);
}

int main(int argc, char **argv)
{
	(void)argc;
	expect("exec\tname=%s", argv[0]);
	unlinked_while_mapped();
	freed_by_its_unlink();
	only_written_then_renamed();
	never_touched();
	held_by_a_descriptor();
	system_v();
	moved_and_replaced();
	inherited();
	no_segments();
	expected_exit(0);
}
