// SPDX-License-Identifier: GPL-2.0-only
/* Things that look like trouble, and that healthy jobs do all the time. Run it with 64 MiB. */
#include "case.h"

#include <semaphore.h>
#include <sys/shm.h>
#include <sys/un.h>

static char *name_for(const char *purpose)
{
	return text_of("/dev/shm/%s_%d", purpose, getpid());
}

static void map_after_unlink(void)
{
	int fd = create_file(name_for("ucx_shm_posix"), PAGE);
	char *by_descriptor = text_of("/proc/%d/fd/%d", getpid(), fd);
	int id = CHECK(shmget(IPC_PRIVATE, PAGE, 0600));
	pid_t peer;

	CHECK(unlink(name_for("ucx_shm_posix")));
	touch(map_shared(fd, PAGE), PAGE);
	CHECK(shmat(id, NULL, 0));
	CHECK(shmctl(id, IPC_RMID, NULL));
	peer = CHECK(fork());
	if (peer == 0) {
		open_mapped(by_descriptor, PAGE);
		CHECK(shmat(id, NULL, 0));
		_exit(EXIT_SUCCESS);
	}
	exit_unless_well(peer);
}

static void unlink_by_last_peer(void)
{
	char *path = name_for("nccl");
	char *inherited = create_mapped(path, 4 * PAGE);
	pid_t peer = CHECK(fork());

	if (peer == 0) {
		open_mapped(path, 4 * PAGE);
		CHECK(unlink(path));
		CHECK(munmap(inherited + PAGE, PAGE));
		CHECK(execlp("true", "true", NULL));
	}
	exit_unless_well(peer);
	MUST_FAIL(unlink(path));
}

static void use_semaphore(void)
{
	char *name = text_of("/mp-%d", getpid());
	sem_t *semaphore = sem_open(name, O_CREAT, 0600, 1);

	if (semaphore == SEM_FAILED)
		err(EXIT_FAILURE, "sem_open");
	CHECK(sem_unlink(name));
	CHECK(sem_close(semaphore));
}

static void probe_names(void)
{
	char *path = name_for("probe");

	MUST_FAIL(unlink("stale.lock"));
	MUST_FAIL(unlink(path));
	close(create_file(path, PAGE));
	MUST_FAIL(open(path, O_RDWR | O_CREAT | O_EXCL, 0600));
	open_mapped(path, PAGE);
	open_mapped(path, PAGE);
	CHECK(unlink(path));
	close(create_file(name_for("PostgreSQL"), 0));
	CHECK(unlink(name_for("PostgreSQL")));
}

/* Either probe works on a machine that has huge pages. */
static void probe_huge_pages(void)
{
	int flags = MAP_SHARED | MAP_ANONYMOUS | MAP_HUGETLB;
	int id = shmget(IPC_PRIVATE, 2 * MIB, SHM_HUGETLB | 0600);

	if (id < 0)
		id = CHECK(shmget(IPC_PRIVATE, 2 * MIB, 0600));
	CHECK(shmctl(id, IPC_RMID, NULL));
	if (mmap(NULL, 2 * MIB, READ_WRITE, flags, -1, 0) == MAP_FAILED)
		map_shared(-1, 2 * MIB);
}

static void map_more_than_the_limit(void)
{
	touch(create_mapped(name_for("plasma"), 1024 * MIB), MIB);
	CHECK(unlink(name_for("plasma")));
}

static void churn_segments(void)
{
	for (int batch = 0; batch < 1000; batch++) {
		char *path = text_of("/dev/shm/torch_%d_1714636915_%d", getpid(), batch);
		char *memory = create_mapped(path, 4 * PAGE);

		CHECK(unlink(path));
		CHECK(munmap(touch(memory, 4 * PAGE), 4 * PAGE));
	}
}

static void fill_the_limit_with_cache(void)
{
	write_file("database", 80 * MIB);
	CHECK(munmap(touch(open_mapped("database", MIB), MIB), MIB));
	CHECK(unlink("database"));
}

static void try_connect(int type, const void *address, socklen_t size)
{
	const struct sockaddr *any = address;
	int fd = CHECK(socket(any->sa_family, type, 0));

	if (connect(fd, any, size) == 0 && type == SOCK_DGRAM)
		CHECK(connect(fd, &(struct sockaddr){.sa_family = AF_UNSPEC}, sizeof(*any)));
	close(fd);
}

static void find_a_way_to_the_server(void)
{
	int server = CHECK(bind_to(LOOPBACK, 0)), port = port_of(server);
	struct sockaddr_in6 v6 = {AF_INET6, htons(port), 0, IN6ADDR_LOOPBACK_INIT, 0};
	struct sockaddr_un cache_daemon = {AF_UNIX, "no-nscd"};
	struct sockaddr_in v4 = endpoint(LOOPBACK, port);

	try_connect(SOCK_STREAM, &cache_daemon, sizeof(cache_daemon));
	try_connect(SOCK_DGRAM, &v4, sizeof(v4));
	for (int attempt = 0; attempt < 3; attempt++)
		MUST_FAIL(connect_to(LOOPBACK, port));
	CHECK(listen(server, SOMAXCONN));
	try_connect(SOCK_STREAM, &v6, sizeof(v6));
	CHECK(connect_to(LOOPBACK, port));
	CHECK(inet_pton(AF_INET6, "::ffff:" LOOPBACK, &v6.sin6_addr));
	try_connect(SOCK_STREAM, &v6, sizeof(v6));
	while (listen_at(LOOPBACK, port) < 0 && errno == EADDRINUSE)
		port++;
}

static void idle(void)
{
	pause();
}

static void stop_helper(int signal_number)
{
	pid_t helper = start(idle);

	CHECK(kill(helper, signal_number));
	reap(helper);
}

static void everything(void)
{
	char *whole_run = name_for("vader_segment");

	touch(create_mapped(whole_run, 4 * MIB), 4 * MIB);
	/* A leftover too small to matter, as OpenMP's often is. */
	touch(create_mapped(name_for("__KMP_REGISTERED_LIB"), 1024), 1024);
	map_after_unlink();
	unlink_by_last_peer();
	use_semaphore();
	probe_names();
	probe_huge_pages();
	map_more_than_the_limit();
	churn_segments();
	fill_the_limit_with_cache();
	find_a_way_to_the_server();
	stop_helper(SIGTERM);
	stop_helper(SIGKILL);
	CHECK(unlink(whole_run));
	MUST_FAIL(unlink(whole_run));
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {{"everything", everything}};

	return play(scenarios, COUNT(scenarios), argc, argv);
}
