// SPDX-License-Identifier: GPL-2.0-only
#include "check/trials.h"

#include "base/files.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define READ_WRITE (PROT_READ | PROT_WRITE)
/* Whole pages of any size, huge ones too, so that all of it is resident once it is touched. */
#define SIZE (2UL << 20)
#define COMM "shmwatch-check"

static int out;
static size_t current;

static void __attribute__((format(printf, 1, 2))) expect(const char *format, ...)
{
	struct text line = {0};
	va_list arguments;

	text_add_format(&line, "%zu\t", current);
	va_start(arguments, format);
	text_add_vformat(&line, format, arguments);
	va_end(arguments);
	text_add(&line, "\t\n");
	write_all(out, line.bytes, line.length);
	text_free(&line);
}

#define EXPECT_OWN(event, format, ...)                                                             \
	expect("event=" event "\tpid=%d\t" format, getpid(), ##__VA_ARGS__)

#define OR_GIVE_UP(function, ...)                                                                  \
	({                                                                                         \
		typeof(function(__VA_ARGS__)) result_ = function(__VA_ARGS__);                     \
                                                                                                   \
		if ((long)result_ == -1) {                                                         \
			expect("!" #function " failed here (%s)", strerror(errno));                \
			_exit(EXIT_FAILURE);                                                       \
		}                                                                                  \
		result_;                                                                           \
	})

static char *map_and_fill(int fd)
{
	int flags = MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0);

	return memset(OR_GIVE_UP(mmap, NULL, SIZE, READ_WRITE, flags, fd, 0), 1, SIZE);
}

static int sized_memfd(void)
{
	int fd = OR_GIVE_UP(memfd_create, COMM, 0);

	OR_GIVE_UP(ftruncate, fd, SIZE);
	return fd;
}

static void try_processes(void)
{
	expect("event=exec\tpid=%d\tuid=0", getppid());
	EXPECT_OWN("fork", "ppid=%d\tcomm=" COMM, getppid());
	EXPECT_OWN("exit", "status=7");
	_exit(7);
}

static void try_posix_memory(void)
{
	char name[64];
	int fd;
	char *at;

	(void)snprintf(name, sizeof(name), "/" COMM "-%llu", now());
	fd = OR_GIVE_UP(shm_open, name, O_RDWR | O_CREAT | O_EXCL, 0600);
	OR_GIVE_UP(shm_unlink, name);
	OR_GIVE_UP(ftruncate, fd, SIZE);
	at = map_and_fill(fd);
	munmap(at, SIZE);
	EXPECT_OWN("create", "name=/dev/shm%s\tdetail=posix", name);
	EXPECT_OWN("unlink", "name=/dev/shm%s\terrno=", name);
	EXPECT_OWN("resize", "bytes=%lu", SIZE);
	EXPECT_OWN("mmap", "address=%p\tbytes=%lu\tdetail=mmap", at, SIZE);
	EXPECT_OWN("munmap", "address=%p\tbytes=%lu\tdetail=munmap", at, SIZE);
}

static void try_other_memory(void)
{
	int id = OR_GIVE_UP(shmget, IPC_PRIVATE, SIZE, IPC_CREAT | 0600);
	char *at = shmat(id, NULL, 0);

	shmctl(id, IPC_RMID, NULL);
	OR_GIVE_UP(shmdt, at);
	EXPECT_OWN("create", "detail=sysv");
	EXPECT_OWN("mmap", "address=%p\tbytes=%lu\tdetail=shmat", at, SIZE);
	EXPECT_OWN("munmap", "address=%p\tdetail=shmdt", at);
	EXPECT_OWN("mmap", "address=%p\tname=memfd:" COMM, map_and_fill(sized_memfd()));
	at = map_and_fill(-1);
	EXPECT_OWN("mmap", "address=%p\tname=anon", at);
	if (OR_GIVE_UP(fork) == 0) {
		EXPECT_OWN("mmap", "address=%p\tdetail=fork", at);
		EXPECT_OWN("munmap", "address=%p\tdetail=exit", at);
		return;
	}
	wait(NULL);
}

static void try_frees(void)
{
	int fd = sized_memfd();

	munmap(map_and_fill(fd), SIZE);
	close(fd);
	EXPECT_OWN("free", "resident=%lu\tdetail=", SIZE);
}

static void try_failed_calls(void)
{
	OR_GIVE_UP(chdir, "/dev/shm");
	unlink(COMM "-missing");
	EXPECT_OWN("unlink", "name=/dev/shm/" COMM "-missing\terrno=ENOENT");
	(void)shm_open("/" COMM "-missing", O_RDONLY, 0);
	EXPECT_OWN("error", "name=/dev/shm/" COMM "-missing\terrno=ENOENT\tdetail=open");
}

static int port_of(int fd)
{
	struct sockaddr_in address = {0};

	OR_GIVE_UP(getsockname, fd, (struct sockaddr *)&address, &(socklen_t){sizeof(address)});
	return ntohs(address.sin_port);
}

static void try_connects(void)
{
	struct sockaddr_in to = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
	int server = OR_GIVE_UP(socket, AF_INET, SOCK_STREAM, 0), client, port;

	OR_GIVE_UP(bind, server, (struct sockaddr *)&to, sizeof(to));
	port = port_of(server);
	to.sin_port = htons(port);
	client = OR_GIVE_UP(socket, AF_INET, SOCK_STREAM, 0);
	if (connect(client, (struct sockaddr *)&to, sizeof(to)) && errno == ECONNREFUSED)
		EXPECT_OWN("connect", "remote=127.0.0.1:%d\terrno=ECONNREFUSED", port);
	OR_GIVE_UP(listen, server, 1);
	EXPECT_OWN("listen", "local=127.0.0.1:%d", port);
	client = OR_GIVE_UP(socket, AF_INET, SOCK_STREAM, 0);
	OR_GIVE_UP(connect, client, (struct sockaddr *)&to, sizeof(to));
	EXPECT_OWN("connect_start", "remote=127.0.0.1:%d", port);
	EXPECT_OWN("connect", "local=127.0.0.1:%d\tremote=127.0.0.1:%d\terrno=\tdetail=lo",
		   port_of(client), port);
}

/* It is caught, so that no core is dumped. */
static void try_signals(void)
{
	int fd = sized_memfd();
	volatile char *at = map_and_fill(fd);

	OR_GIVE_UP(ftruncate, fd, 0);
	OR_GIVE_UP(signal, SIGBUS, _exit);
	EXPECT_OWN("signal", "status=SIGBUS\taddress=%p\tname=memfd:" COMM, (void *)at);
	*at = 1;
}

static void try_oom_kills(void)
{
	/* So that it is the victim, and cannot escape to swap. */
	write_file("/proc/self", "oom_score_adj", "1000");
	OR_GIVE_UP(mlockall, MCL_FUTURE);
	EXPECT_OWN("oom_kill", "bytes=%llu\tdetail=job", TRIAL_MEMORY_LIMIT);
	expect("limit=%llu", TRIAL_MEMORY_LIMIT);
	OR_GIVE_UP(mmap, NULL, 2 * TRIAL_MEMORY_LIMIT, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		   0);
}

static void try_snapshots(void)
{
	int fd = sized_memfd();
	char *at = map_and_fill(fd);
	struct stat file;
	pid_t holder;

	OR_GIVE_UP(fstat, fd, &file);
	holder = OR_GIVE_UP(fork);
	if (holder == 0) {
		close(out);
		/* It is killed at the end; this is in case shmwatch is. */
		sleep(60);
		return;
	}
	expect("how=mapping\tpid=%d\taddress=%p\tlength=%lu", holder, at, SIZE);
	expect("how=descriptor\tpid=%d\tinode=%lu\tresident=%lu", holder, file.st_ino, SIZE);
}

const struct trial trials[] = {
	{"processes", try_processes, HOOK_COUNT, false},
	{"POSIX memory", try_posix_memory, HOOK_COUNT, false},
	{"System V, memfd, anon", try_other_memory, HOOK_COUNT, false},
	{"frees", try_frees, HOOK_FREES, false},
	{"failed calls", try_failed_calls, HOOK_COUNT, false},
	{"connects", try_connects, HOOK_CONNECTS, false},
	{"signals", try_signals, HOOK_SIGNALS, false},
	{"OOM kills", try_oom_kills, HOOK_OOM_KILLS, true},
	{"snapshots", try_snapshots, HOOK_COUNT, false},
};
const size_t trial_count = ARRAY_SIZE(trials);

void make_trials(int expectations_fd, bool is_limited)
{
	out = expectations_fd;
	prctl(PR_SET_NAME, COMM);
	for (current = 0; current < trial_count; current++) {
		if (trials[current].needs_limit && !is_limited) {
			expect("!no memory limit could be set");
		} else if (OR_GIVE_UP(fork) == 0) {
			trials[current].make();
			_exit(EXIT_SUCCESS);
		}
		wait(NULL);
	}
}
