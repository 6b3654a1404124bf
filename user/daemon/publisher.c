// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/publisher.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/sendfile.h>
#include <unistd.h>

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

/* Under another name until it is whole, and with its time, by which overlapping jobs are found. */
static bool copy_into(int shard, const char *file, int source)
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
	done = !copied && !fsync(fd) && !fstat(source, &status) &&
	       !futimens(fd, (struct timespec[]){status.st_atim, status.st_mtim}) &&
	       !renameat(shard, partial, shard, file);
	close_keeping_errno(fd);
	free(partial);
	return done;
}

static bool copy_as_owner(const char *path, const struct recording_name *name, int source)
{
	char *file = recording_file_name(name);
	int shard, error;
	bool done;

	shard = act_as(name->owner) ? open_shard(path, name) : -1;
	done = shard >= 0 && copy_into(shard, file, source);
	error = errno;
	close_keeping_errno(shard);
	act_as(0);
	free(file);
	errno = error;
	return done;
}

/* False if it is to be tried again. */
static bool publish(struct publisher *publisher, const struct recording_name *name)
{
	int source = directory_open_recording(publisher->directory, name, O_RDONLY);
	bool is_gone = source < 0 && errno == ENOENT;
	bool done = source >= 0 && copy_as_owner(publisher->path, name, source);

	if (is_gone)
		say("the recording of job %u was deleted before it could be published",
		    name->raw_id);
	else if (!done && !publisher->has_complained)
		say("cannot publish job %u in %s (%s), and will try again; the directory needs "
		    "mode 1777, and room for uid %u",
		    name->raw_id, publisher->path, strerror(errno), name->owner);
	publisher->has_complained |= !done;
	*(done ? &publisher->published : &publisher->failures) += 1;
	close_keeping_errno(source);
	return done || is_gone;
}

struct round {
	struct task task;
	struct publisher *publisher;
};

static void publish_all(struct task *task)
{
	struct publisher *publisher = ((struct round *)task)->publisher;
	size_t count;
	struct recording_name *names =
		directory_list_marked(publisher->directory, UNPUBLISHED_MARK, &count);
	bool any_waits = false;

	for (size_t i = 0; i < count; i++) {
		if (!directory_is_for(publisher->directory, names[i].node))
			continue;
		publisher->worker.busy_since = now();
		if (publish(publisher, &names[i]))
			directory_unmark(publisher->directory, UNPUBLISHED_MARK, &names[i]);
		else
			any_waits = true;
	}
	publisher->has_complained &= any_waits;
	free(names);
}

void publisher_wake(struct publisher *publisher)
{
	struct round *round = allocate(sizeof(*round));

	/* The queue holds two: one that is running may have listed its work already. */
	*round = (struct round){{.run = publish_all, .size = 1}, publisher};
	worker_add(&publisher->worker, &round->task);
}
