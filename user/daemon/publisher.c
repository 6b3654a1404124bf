// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/publisher.h"

#include "base/tables.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/sendfile.h>
#include <unistd.h>

/* Each keeps a file open. */
#define MOST_UNSYNCED 256

/* A copy that can be read already, but that a crash of the node could still lose. */
struct unsynced {
	struct publisher *publisher;
	struct recording_name name;
	int fd;
	atomic_bool is_done;
	struct unsynced *next;
};

struct sync_task {
	struct task task;
	struct unsynced *copy;
};

/* These calls change this thread alone. They report no error, but give the id that was in force. */
static bool act_as(__u32 uid)
{
	struct passwd entry, *user = NULL;
	char buffer[4096];
	gid_t gid;

	if (uid)
		getpwuid_r(uid, &entry, buffer, sizeof(buffer), &user);
	gid = user ? user->pw_gid : uid ? NOBODY : 0;
	setfsgid(gid);
	setfsuid(uid);
	errno = EPERM;
	return (gid_t)setfsgid(-1) == gid && (uid_t)setfsuid(-1) == uid;
}

static void close_keeping_errno(int fd)
{
	int error = errno;

	if (fd >= 0)
		close(fd);
	errno = error;
}

static int open_shard(const char *path, const struct recording_name *name)
{
	int top = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int folder = top < 0 ? -1 : open_published_folder(top, name->owner);
	int shard = folder < 0 ? -1 : open_folder(folder, recording_shard(name), 0700);

	close_keeping_errno(folder);
	close_keeping_errno(top);
	return shard;
}

/*
 * Under another name until it is whole, and with its time, by which overlapping jobs are found.
 * Gives the open copy, or -1.
 */
static int copy_into(int shard, const char *file, int source)
{
	char *partial = formatted(".%s.part", file);
	struct stat status;
	ssize_t copied = -1;
	bool done;
	int fd;

	unlinkat(shard, partial, 0);
	fd = openat(shard, partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400);
	while (fd >= 0 && (copied = sendfile(fd, source, NULL, 1 << 20)) > 0)
		;
	/* Any close sends the bytes to an NFS server, and tells whether they had room. */
	done = !copied && !close(dup(fd)) && !fstat(source, &status) &&
	       !futimens(fd, (struct timespec[]){status.st_atim, status.st_mtim}) &&
	       !renameat(shard, partial, shard, file);
	if (!done)
		close_keeping_errno(fd);
	free(partial);
	return done ? fd : -1;
}

static int copy_as_owner(const char *path, const struct recording_name *name, int source)
{
	char *file = recording_file_name(name);
	int shard, fd, error;

	shard = act_as(name->owner) ? open_shard(path, name) : -1;
	fd = shard < 0 ? -1 : copy_into(shard, file, source);
	error = errno;
	close_keeping_errno(shard);
	act_as(0);
	free(file);
	errno = error;
	return fd;
}

static void note_failure(struct publisher *publisher, const struct recording_name *name)
{
	if (!atomic_exchange(&publisher->has_complained, true))
		say("cannot publish job %u in %s (%s), and will try again; the directory needs "
		    "mode 1777, and room for uid %u",
		    name->raw_id, publisher->path, strerror(errno), name->owner);
	publisher->failures++;
}

/* While the mark stays, a later round or the next daemon makes the copy again. */
static void sync_copy(struct unsynced *copy)
{
	if (fsync(copy->fd))
		note_failure(copy->publisher, &copy->name);
	else
		directory_unmark(copy->publisher->directory, UNPUBLISHED_MARK, &copy->name);
	close(copy->fd);
	copy->is_done = true;
}

static void run_sync(struct task *task)
{
	sync_copy(((struct sync_task *)task)->copy);
}

/* On a busy disk fsync takes seconds, which the Epilog of this job or the next cannot wait. */
static void sync_later(struct publisher *publisher, const struct recording_name *name, int fd)
{
	struct unsynced *copy = allocate(sizeof(*copy));
	struct sync_task *work = allocate(sizeof(*work));

	*copy = (struct unsynced){.publisher = publisher, .name = *name, .fd = fd};
	*work = (struct sync_task){{.run = run_sync, .size = 1}, copy};
	LL_PREPEND(publisher->unsynced, copy);
	if (!worker_add(&publisher->syncer, &work->task))
		sync_copy(copy);
}

static void forget_synced(struct publisher *publisher)
{
	for (struct unsynced **link = &publisher->unsynced, *copy; (copy = *link);) {
		if (copy->is_done) {
			*link = copy->next;
			free(copy);
		} else {
			link = &copy->next;
		}
	}
}

static bool is_being_synced(const struct publisher *publisher, const struct recording_name *name)
{
	for (const struct unsynced *copy = publisher->unsynced; copy; copy = copy->next)
		if (copy->name.raw_id == name->raw_id && copy->name.run == name->run &&
		    copy->name.start == name->start && !strcmp(copy->name.node, name->node))
			return true;
	return false;
}

static void publish(struct publisher *publisher, const struct recording_name *name)
{
	int source = directory_open_recording(publisher->directory, name, O_RDONLY);
	int copy;

	if (source < 0 && errno == ENOENT) {
		say("the recording of job %u was deleted before it could be published",
		    name->raw_id);
		publisher->failures++;
		directory_unmark(publisher->directory, UNPUBLISHED_MARK, name);
		return;
	}
	copy = source < 0 ? -1 : copy_as_owner(publisher->path, name, source);
	close_keeping_errno(source);
	if (copy < 0)
		return note_failure(publisher, name);
	publisher->published++;
	sync_later(publisher, name, copy);
}

struct round {
	struct task task;
	struct publisher *publisher;
};

static void publish_all(struct task *task)
{
	struct publisher *publisher = ((struct round *)task)->publisher;
	struct recording_name *names;
	bool any_waits = false;
	size_t count;

	/* Before the marks are listed, or a copy that is synced in between would be made again. */
	forget_synced(publisher);
	names = directory_list_marked(publisher->directory, UNPUBLISHED_MARK, &count);
	for (size_t i = 0; i < count; i++) {
		if (!directory_is_for(publisher->directory, names[i].node))
			continue;
		any_waits = true;
		publisher->copier.busy_since = now();
		if (!is_being_synced(publisher, &names[i]))
			publish(publisher, &names[i]);
	}
	if (!any_waits)
		publisher->has_complained = false;
	free(names);
}

bool publisher_start(struct publisher *publisher)
{
	/* Two rounds, as one that is running may have listed its work already. */
	return worker_start(&publisher->copier, 2) &&
	       worker_start(&publisher->syncer, MOST_UNSYNCED);
}

void publisher_wake(struct publisher *publisher)
{
	struct round *round = allocate(sizeof(*round));

	*round = (struct round){{.run = publish_all, .size = 1}, publisher};
	worker_add(&publisher->copier, &round->task);
}

__u64 publisher_busy_time(const struct publisher *publisher)
{
	return max_u64(worker_busy_time(&publisher->copier), worker_busy_time(&publisher->syncer));
}

void publisher_await(struct publisher *publisher, __u64 ns)
{
	if (worker_await(&publisher->copier, ns))
		worker_await(&publisher->syncer, ns);
}
