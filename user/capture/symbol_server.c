// SPDX-License-Identifier: GPL-2.0-only
#include "capture/symbol_server.h"

#include "base/capabilities.h"
#include "base/files.h"
#include "capture/debug_info.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Readers that a dead filesystem keeps even from being killed count too. */
#define MAX_READERS 32
#define READER_MEMORY (1ULL << 30)
#define KEPT_FD 3

struct packet {
	struct msghdr header;
	struct iovec data;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct cmsghdr *prepare(struct packet *packet, const struct symbol_request *request)
{
	*packet = (struct packet){.data = {(void *)request, sizeof(*request)}};
	packet->header = (struct msghdr){.msg_iov = &packet->data,
					 .msg_iovlen = 1,
					 .msg_control = packet->control,
					 .msg_controllen = sizeof(packet->control)};
	return (struct cmsghdr *)packet->control;
}

void send_symbol_request(int socket, const struct symbol_request *request, int answer_fd)
{
	struct packet packet;
	struct cmsghdr *control = prepare(&packet, request);

	control->cmsg_len = CMSG_LEN(sizeof(int));
	control->cmsg_level = SOL_SOCKET;
	control->cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(control), &answer_fd, sizeof(int));
	sendmsg(socket, &packet.header, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* Gives the descriptor for the answer, or -1 at the end. */
static int receive_request(int socket, struct symbol_request *request)
{
	struct packet packet;
	struct cmsghdr *control = prepare(&packet, request);
	int fd = -1;

	if (recvmsg(socket, &packet.header, 0) == sizeof(*request) && control->cmsg_len)
		memcpy(&fd, CMSG_DATA(control), sizeof(int));
	return fd;
}

/* Makes it KEPT_FD, and the only one. */
static bool keep_only(int fd)
{
	return dup2(fd, KEPT_FD) == KEPT_FD && !syscall(SYS_close_range, 0, KEPT_FD - 1, 0) &&
	       !syscall(SYS_close_range, KEPT_FD + 1, ~0U, 0);
}

/* With SIGKILL, as the user may stop a process that has their uid. */
static bool set_deadline(void)
{
	struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
	struct itimerspec when = {.it_value = timespec_of(SYMBOL_TIMEOUT)};
	timer_t timer;

	return !timer_create(CLOCK_MONOTONIC, &event, &timer) &&
	       !timer_settime(timer, 0, &when, NULL);
}

static bool become(uid_t uid, gid_t gid)
{
	const struct passwd *user = getpwuid(uid);

	return !(user ? initgroups(user->pw_name, gid) : setgroups(0, NULL)) &&
	       become_user(uid, gid) && !prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
}

static bool limit_memory(void)
{
#ifdef __SANITIZE_ADDRESS__ /* whose shadow memory counts as data */
	return true;
#else
	/* EPERM means that the limit is lower already. */
	return !setrlimit(RLIMIT_DATA, &(struct rlimit){READER_MEMORY, READER_MEMORY}) ||
	       errno == EPERM;
#endif
}

static void __attribute__((noreturn)) answer(const struct symbol_request *request, int fd)
{
	const char *path = request->code.path.text;
	struct record_symbol symbol = {0};

	/* Without DEBUGINFOD_URLS, libdw asks no server. */
	if (clearenv() || !keep_only(fd) || !set_deadline() ||
	    !become(request->uid, request->gid) || !limit_memory())
		_exit(EXIT_FAILURE);
	if (find_symbol(formatted("/proc/%u/root%s", request->parent, path), &request->code,
			&symbol) ||
	    find_symbol(path, &request->code, &symbol))
		write_all(KEPT_FD, (const char *)&symbol, sizeof(symbol));
	_exit(EXIT_SUCCESS);
}

void serve_symbols(int socket)
{
	struct symbol_request request = {0};
	size_t readers = 0;
	sigset_t all;

	/* Ctrl-C reaches the whole group, and shmwatch may still have crashes to ask about. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "shmwatch-symbol");
	if (!keep_capabilities(CAP(SETUID) | CAP(SETGID)) || chdir("/") || !keep_only(socket)) {
		say("shmwatch-symbol cannot start, so crashes will have no function and line");
		_exit(EXIT_FAILURE);
	}
	for (;;) {
		int ready = poll(&(struct pollfd){KEPT_FD, POLLIN, 0}, 1, readers ? 1000 : -1), fd;
		pid_t reader;

		while (waitpid(-1, NULL, WNOHANG) > 0)
			readers--;
		if (ready <= 0)
			continue;
		fd = receive_request(KEPT_FD, &request);
		if (fd < 0)
			_exit(EXIT_SUCCESS);
		reader = readers < MAX_READERS ? fork() : -1;
		if (!reader)
			answer(&request, fd);
		readers += reader > 0;
		close(fd);
	}
}
