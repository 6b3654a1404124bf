// SPDX-License-Identifier: GPL-2.0-only
/* Connects and listeners that fail. It needs the other host of tests/live/casebook.py. */
#include "case.h"

#include <poll.h>

/* The other host's addresses. */
#define SILENT "10.78.1.2"
#define FABRIC "10.78.2.2"
#define UNROUTED "10.78.4.2"

#define OWN_BRIDGE "172.17.0.1"
#define RANK_PORT 1024
#define FIRST_WORKER_PORT 9000
#define WORKERS 6
#define RENDEZVOUS_PORT 29500

/* The other host. The kernel completes each handshake, so it need not accept. */
static void serve(void)
{
	CHECK(listen_at("0.0.0.0", RANK_PORT));
	CHECK(listen_at("0.0.0.0", RENDEZVOUS_PORT));
	for (int i = 0; i < WORKERS; i++)
		CHECK(listen_at("0.0.0.0", FIRST_WORKER_PORT + i));
	tell("listening\n");
	await_end_of(STDIN_FILENO);
}

static int begin_connect(const char *host, int port)
{
	struct sockaddr_in address = endpoint(host, port);
	int fd = CHECK(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0));

	if (connect(fd, (struct sockaddr *)&address, sizeof(address)) && errno != EINPROGRESS)
		err(EXIT_FAILURE, "connect");
	return fd;
}

static int outcome_of(int fd)
{
	socklen_t size = sizeof(int);
	int error;

	CHECK(poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1));
	CHECK(getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size));
	return error;
}

/* Most workers advertise the silent address. The twin then tries their other one. */
static void wrong_network(void)
{
	int sockets[WORKERS], errors[WORKERS];

	for (int i = 0; i < WORKERS; i++)
		sockets[i] = begin_connect(i < 2 ? FABRIC : SILENT, FIRST_WORKER_PORT + i);
	for (int i = 0; i < WORKERS; i++)
		errors[i] = outcome_of(sockets[i]);
	for (int i = 0; i < WORKERS; i++) {
		if (errors[i] && fails)
			errx(EXIT_FAILURE, "worker %d: %s", i, strerror(errors[i]));
		if (errors[i])
			CHECK(connect_to(FABRIC, FIRST_WORKER_PORT + i));
	}
}

/* The failure hangs. The twin goes on to the peer's next address. */
static void own_bridge(void)
{
	MUST_FAIL(connect_to(OWN_BRIDGE, RANK_PORT));
	if (fails)
		wait_at_gate();
	CHECK(connect_to(FABRIC, RANK_PORT));
}

static void unreachable(void)
{
	CHECK(connect_to(FABRIC, RENDEZVOUS_PORT));
	for (int attempt = 0; attempt < 10; attempt++)
		MUST_FAIL(connect_to(UNROUTED, FIRST_WORKER_PORT));
	if (fails)
		err(EXIT_FAILURE, "%s", UNROUTED);
	CHECK(connect_to(FABRIC, FIRST_WORKER_PORT));
}

/* The twin searches upward for a free port. */
static void take_port(int port)
{
	tell("port=%d\n", port);
	MUST_FAIL(listen_at(LOOPBACK, port));
	if (fails)
		err(EXIT_FAILURE, "port %d", port);
	while (listen_at(LOOPBACK, ++port) < 0)
		if (errno != EADDRINUSE)
			err(EXIT_FAILURE, "port %d", port);
}

/* The holder lives as long as this process does. */
static void take_port_of_child(int (*open_socket)(void))
{
	struct latch parent_ended = new_latch();
	int *port = (int *)map_shared(-1, PAGE);
	struct latch held = new_latch();

	if (CHECK(fork()) == 0) {
		*port = port_of(CHECK(open_socket()));
		tell("holder=%d\n", getpid());
		arrive_at(held);
		await(parent_ended);
		_exit(EXIT_SUCCESS);
	}
	await(held);
	take_port(*port);
}

static int open_listener(void)
{
	return listen_at(LOOPBACK, 0);
}

static int open_connection(void)
{
	return connect_to(LOOPBACK, port_of(CHECK(open_listener())));
}

static void port_of_listener(void)
{
	take_port_of_child(open_listener);
}

static void port_of_connection(void)
{
	take_port_of_child(open_connection);
}

static void port_given(void)
{
	take_port((int)number_from(argument));
}

/* Binding keeps others off the port. The twin's server comes up halfway through. */
static void no_server(void)
{
	int server = CHECK(bind_to(LOOPBACK, 0)), port = port_of(server);

	tell("port=%d\n", port);
	for (int attempt = 0; attempt < 60; attempt++) {
		if (attempt == 30 && !fails)
			CHECK(listen(server, 1));
		if (connect_to(LOOPBACK, port) >= 0)
			return;
	}
	err(EXIT_FAILURE, "port %d", port);
}

/* The server aborts after its first client, and only therefore is the client refused. */
static void server_crash(void)
{
	int *port = (int *)map_shared(-1, PAGE);
	struct latch listening = new_latch();
	pid_t server = CHECK(fork());

	if (server == 0) {
		int listener = CHECK(open_listener());

		*port = port_of(listener);
		arrive_at(listening);
		CHECK(accept(listener, NULL, NULL));
		abort();
	}
	await(listening);
	CHECK(connect_to(LOOPBACK, *port));
	reap(server);
	for (int attempt = 0; attempt < 5; attempt++)
		MUST_FAIL(connect_to(LOOPBACK, *port));
	err(EXIT_FAILURE, "port %d", *port);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"serve", serve},
		{"wrong-network", wrong_network},
		{"own-bridge", own_bridge},
		{"unreachable", unreachable},
		{"port-of-listener", port_of_listener},
		{"port-of-connection", port_of_connection},
		{"port-given", port_given},
		{"no-server", no_server},
		{"server-crash", server_crash},
	};

	return play(scenarios, COUNT(scenarios), argc, argv);
}
