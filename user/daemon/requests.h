/* SPDX-License-Identifier: GPL-2.0-only */
/* Answers the Epilog, `ls` and `clean`: see store/requests.h. Only root can connect. */
#pragma once

#include "daemon/recorder.h"
#include "store/requests.h"

struct requests {
	int fd; /* readable when one comes; -1 if there is no socket */
	struct sockaddr_un address;
	char *directories; /* the answer about a recording */
	struct client *clients;
	size_t count;
};

/* May be called again, for another name of the node. A failure is logged, and the daemon goes on.
 */
void requests_listen(struct requests *requests, const char *node);

void requests_close(struct requests *requests);

/* Between the engine's turns, once ended recordings are closed. Says whether any has to wait. */
bool requests_step(struct requests *requests, struct recorders *recorders);
