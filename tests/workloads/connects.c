// SPDX-License-Identifier: GPL-2.0-only
/* Every outcome of a TCP connect. It needs the network of tests/lab/slurm.sh. */
#include "workload.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>

#define SILENT_PORT 9009

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

struct peer {
	const char *host;
	const char *shown_as;
	const char *source;
	const char *interface;
};

static const struct peer loopback4 = {"127.0.0.1", "127.0.0.1", "127.0.0.1", "lo"};
static const struct peer loopback6 = {"::1", "[::1]", "[::1]", "lo"};
static const struct peer mapped = {"::ffff:127.0.0.1", "127.0.0.1", "127.0.0.1", "lo"};
static const struct peer silent4 = {"10.77.0.9", "10.77.0.9", "10.77.0.1", "eth0"};
static const struct peer silent6 = {"fd77::9", "[fd77::9]", "[fd77::1]", "eth0"};
static const struct peer unroutable4 = {"10.99.0.1", "10.99.0.1", NULL, ""};
static const struct peer unroutable6 = {"fd99::1", "[fd99::1]", NULL, ""};

static union address address_of(const struct peer *peer, int port)
{
	union address address = {.v4 = {.sin_family = AF_INET, .sin_port = htons(port)}};

	if (!inet_pton(AF_INET, peer->host, &address.v4.sin_addr)) {
		address.any.sa_family = AF_INET6;
		inet_pton(AF_INET6, peer->host, &address.v6.sin6_addr);
	}
	return address;
}

static int port_of(int fd)
{
	union address address = {0};
	socklen_t size = sizeof(address);

	CHECK(getsockname(fd, &address.any, &size));
	return ntohs(address.v4.sin_port);
}

static int socket_for(const struct peer *peer, int type)
{
	return CHECK(socket(address_of(peer, 0).any.sa_family, type, 0));
}

/* A port of our own, which refuses unless it listens. */
static int open_port(const struct peer *peer, bool listens)
{
	union address address = address_of(peer, 0);
	int fd = socket_for(peer, SOCK_STREAM);

	CHECK(bind(fd, &address.any, sizeof(address)));
	if (listens) {
		CHECK(listen(fd, 8));
		CHECK(listen(fd, 16));
		expect("listen\tlocal=%s:%d\terrno=", peer->shown_as, port_of(fd));
	}
	return port_of(fd);
}

static int call_connect(int fd, const struct peer *peer, int port)
{
	union address address = address_of(peer, port);

	return connect(fd, &address.any, sizeof(address)) ? errno : 0;
}

enum manner { BLOCKING, POLLING, ASKING_AGAIN, GIVING_UP, SHUTTING_DOWN, SPINNING };

/* Away from the CPU that has the socket's timer, so that it takes the error as soon as that is set.
 */
static int spin_for_error(int fd)
{
	socklen_t size = sizeof(int);
	cpu_set_t all, others;
	int error = 0;

	CHECK(sched_getaffinity(0, sizeof(all), &all));
	others = all;
	CPU_CLR(sched_getcpu(), &others);
	if (CPU_COUNT(&others))
		CHECK(sched_setaffinity(0, sizeof(others), &others));
	while (!error)
		CHECK(getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size));
	CHECK(sched_setaffinity(0, sizeof(all), &all));
	return error;
}

static void attempt(const struct peer *peer, int port, enum manner manner, int wanted)
{
	int fd = socket_for(peer, SOCK_STREAM | (manner == BLOCKING ? 0 : SOCK_NONBLOCK));
	socklen_t size = sizeof(int);
	char local[64] = "";
	int timeout_ms = 200;
	int error;

	if (wanted == ETIMEDOUT)
		CHECK(setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &timeout_ms, size));
	error = call_connect(fd, peer, port);
	if (peer->source)
		CHECK(snprintf(local, sizeof(local), "%s:%d", peer->source, port_of(fd)));
	if (error == EINPROGRESS && manner == GIVING_UP) {
		error = ECANCELED;
	} else if (error == EINPROGRESS && manner == SHUTTING_DOWN) {
		CHECK(shutdown(fd, SHUT_RDWR));
		error = ECANCELED;
	} else if (error == EINPROGRESS && manner == SPINNING) {
		error = spin_for_error(fd);
	} else if (error == EINPROGRESS) {
		CHECK(poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1));
		if (manner == POLLING)
			CHECK(getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size));
		else
			error = call_connect(fd, peer, port);
	}
	close(fd);
	if (error != wanted)
		errx(EXIT_FAILURE, "%s: %s, not %s", peer->host, strerror(error), strerror(wanted));
	expect("connect_start\tremote=%s:%d", peer->shown_as, port);
	expect("connect\tlocal=%s\tremote=%s:%d\terrno=%s\tdetail=%s", local, peer->shown_as, port,
	       error ? strerrorname_np(error) : "", peer->interface);
}

static void port_in_use(const struct peer *peer)
{
	int port = open_port(peer, true);
	union address address = address_of(peer, port);

	MUST_FAIL(bind(socket_for(peer, SOCK_STREAM), &address.any, sizeof(address)));
	expect("listen\tlocal=%s:%d\terrno=EADDRINUSE\tdetail=bind", peer->shown_as, port);
}

static void no_tcp(void)
{
	struct sockaddr nowhere = {.sa_family = AF_UNIX, .sa_data = "/missing"};

	call_connect(socket_for(&loopback4, SOCK_DGRAM), &loopback4, SILENT_PORT);
	call_connect(socket_for(&unroutable4, SOCK_DGRAM), &unroutable4, SILENT_PORT);
	MUST_FAIL(connect(CHECK(socket(AF_UNIX, SOCK_STREAM, 0)), &nowhere, sizeof(nowhere)));
	call_connect(STDOUT_FILENO, &loopback4, SILENT_PORT);
}

int main(int argc, char **argv)
{
	const struct peer *near[] = {&loopback4, &loopback6, &mapped};

	(void)argc;
	expect("exec\tname=%s", argv[0]);
	for (int i = 0; i < 3; i++) {
		for (enum manner manner = BLOCKING; manner <= ASKING_AGAIN; manner++) {
			attempt(near[i], open_port(near[i], true), manner, 0);
			attempt(near[i], open_port(near[i], false), manner, ECONNREFUSED);
		}
	}
	attempt(&unroutable4, SILENT_PORT, BLOCKING, ENETUNREACH);
	attempt(&unroutable6, SILENT_PORT, POLLING, ENETUNREACH);
	attempt(&silent4, SILENT_PORT, POLLING, ETIMEDOUT);
	attempt(&silent6, SILENT_PORT, BLOCKING, ETIMEDOUT);
	for (int i = 0; i < 3; i++)
		attempt(&silent4, SILENT_PORT, SPINNING, ETIMEDOUT);
	attempt(&silent4, SILENT_PORT, SHUTTING_DOWN, ECANCELED);
	attempt(&silent4, SILENT_PORT, GIVING_UP, ECANCELED);
	attempt(&silent6, SILENT_PORT, GIVING_UP, ECANCELED);
	port_in_use(&loopback4);
	port_in_use(&loopback6);
	no_tcp();
	expected_exit(0);
}
