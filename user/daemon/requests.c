// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/requests.h"

#include "store/ledger.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#define MOST_CLIENTS 1024

struct client {
	int fd;
	struct request request; /* its kind is 0 until it has come */
	__u64 connected;
	struct client *next;
};

void requests_close(struct requests *requests)
{
	if (requests->fd < 0)
		return;
	unlink(requests->address.sun_path);
	close(requests->fd);
	requests->fd = -1;
}

void requests_listen(struct requests *requests, const char *node)
{
	const char *path = requests->address.sun_path;

	requests_close(requests);
	requests->address = daemon_address(node);
	unlink(path);
	requests->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (!bind(requests->fd, (struct sockaddr *)&requests->address, sizeof(requests->address)) &&
	    !chmod(path, 0600) && !listen(requests->fd, MOST_CLIENTS))
		return;
	say("cannot make the socket %s (%s), so the Epilog and `shmwatch clean` will not work",
	    path, strerror(errno));
	requests_close(requests);
}

static void accept_clients(struct requests *requests)
{
	int fd;

	while ((fd = accept4(requests->fd, NULL, NULL, SOCK_CLOEXEC)) >= 0) {
		struct client *client;

		if (requests->count == MOST_CLIENTS) {
			close(fd);
			continue;
		}
		client = allocate(sizeof(*client));
		*client = (struct client){.fd = fd, .connected = now()};
		LL_PREPEND(requests->clients, client);
		requests->count++;
	}
}

struct job_use {
	struct inventory *running;
	__u32 job;
};

static void note_use(void *context, enum row_kind kind, const void *any)
{
	const struct job_use *use = context;
	const struct segment_row *row = any;
	struct item *item = inventory_item(use->running, item_key_of(&row->identity));

	(void)kind;
	if (item->used_by == NO_JOB || row->created != UNKNOWN)
		item->used_by = use->job;
}

static void list_running(struct inventory *running, const struct recorders *recorders)
{
	for (struct recorder *at = recorders->live; at; at = at->hh.next) {
		struct running_job *job = inventory_job(running, at->job);

		job->owner = at->name.owner;
		job->is_seen_whole = at->timeline && !at->has_missed_uses;
		for (const struct opened *file = at->opened; file; file = file->hh.next)
			inventory_item(running, file->key)->used_by = at->job;
	}
	for (struct recorder *at = recorders->live; at; at = at->hh.next)
		if (at->timeline)
			timeline_list_named(at->timeline, note_use,
					    &(struct job_use){running, at->job});
}

/* Gives whether it has been answered. */
static bool answer(const struct requests *requests, struct client *client,
		   struct recorders *recorders)
{
	struct inventory running = {0};

	if (recorders->engine->stream.backlog.length)
		return false;
	if (client->request.kind == REQUEST_SEGMENTS) {
		list_running(&running, recorders);
		leftovers_answer(recorders->leftovers, client->fd, running);
		client->fd = -1;
		return true;
	}
	if (client->request.kind == REQUEST_FROM_EPILOG)
		lifecycle_take_epilog(&recorders->engine->lifecycle, client->request.job, now());
	if (find_recorder(recorders, client->request.job) ||
	    !worker_is_idle(&recorders->disk->worker))
		return false;
	send(client->fd, requests->directories, strlen(requests->directories) + 1,
	     MSG_DONTWAIT | MSG_NOSIGNAL);
	return true;
}

/* One that has only just come waits a turn, in which the ring tells what came before it. */
static bool is_done(const struct requests *requests, struct client *client,
		    struct recorders *recorders)
{
	if (now() > client->connected + LONGEST_REQUEST)
		return true;
	if (client->request.kind)
		return answer(requests, client, recorders);
	return !recv(client->fd, &client->request, sizeof(client->request), MSG_DONTWAIT);
}

bool requests_step(struct requests *requests, struct recorders *recorders)
{
	struct client *client, *next;

	accept_clients(requests);
	LL_FOREACH_SAFE (requests->clients, client, next) {
		if (!is_done(requests, client, recorders))
			continue;
		if (client->fd >= 0)
			close(client->fd);
		LL_DELETE(requests->clients, client);
		requests->count--;
		free(client);
	}
	return requests->clients;
}
