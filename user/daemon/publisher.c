// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/publisher.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define NO_GROUP 65534

/* These change this thread alone. */
static void act_as(__u32 uid)
{
	struct passwd entry, *user = NULL;
	char buffer[4096];

	if (uid)
		getpwuid_r(uid, &entry, buffer, sizeof(buffer), &user);
	setfsgid(user ? user->pw_gid : uid ? NO_GROUP : 0);
	setfsuid(uid);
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
	int folder = top < 0 ? -1 : open_folder(top, name->owner, 0700), shard = -1;
	struct stat status;

	/* Another user may have made the folder first. Root's own is made by whom it is squashed
	 * to. */
	if (folder >= 0 && !fstat(folder, &status)) {
		errno = EPERM;
		if (status.st_uid == name->owner || (!name->owner && status.st_uid == NO_GROUP))
			shard = open_folder(folder, recording_shard(name), 0700);
	}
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

static bool publish(struct publisher *publisher, const struct recording_name *name)
{
	int source = disk_open_recording(publisher->disk, name, O_RDONLY), shard, error;
	char *file;
	bool done;

	/* It could never be written. */
	if (source < 0)
		return errno == ENOENT;
	file = recording_file_name(name);
	act_as(name->owner);
	shard = open_shard(publisher->path, name);
	done = shard >= 0 && copy_into(shard, file, source);
	error = errno;
	act_as(0);
	if (!done && !publisher->has_complained)
		say("cannot publish job %u in %s/%u (%s), and will try again; the directory needs "
		    "mode "
		    "1777, and each folder in it must be its user's",
		    name->raw_id, publisher->path, name->owner, strerror(error));
	publisher->has_complained |= !done;
	*(done ? &publisher->published : &publisher->failures) += 1;
	close_keeping_errno(shard);
	close(source);
	free(file);
	return done;
}

struct round {
	struct task task;
	struct publisher *publisher;
};

static void publish_all(struct task *task)
{
	struct publisher *publisher = ((struct round *)task)->publisher;
	size_t count;
	struct recording_name *names = disk_list_marked(publisher->disk, UNPUBLISHED_MARK, &count);

	publisher->waiting = count;
	for (size_t i = 0; i < count; i++) {
		char *mark = mark_name(UNPUBLISHED_MARK, &names[i]);

		if (publish(publisher, &names[i]) && !unlinkat(publisher->disk->state_fd, mark, 0))
			publisher->waiting--;
		free(mark);
	}
	publisher->has_complained &= publisher->waiting > 0;
	free(names);
}

void publisher_wake(struct publisher *publisher)
{
	struct round *round = allocate(sizeof(*round));

	/* The queue holds two: one that is running may have listed its work already. */
	*round = (struct round){{.run = publish_all, .size = 1}, publisher};
	worker_add(&publisher->worker, &round->task);
}
