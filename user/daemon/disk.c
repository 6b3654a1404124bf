// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/disk.h"

#include "base/files.h"
#include "daemon/publisher.h"

#include <dirent.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define BETWEEN_COMPLAINTS (60 * SECOND)

/* Root alone may write, and one user may read. An owner could change the mode, and then write. */
static bool let_read(int fd, __u32 uid, bool is_directory)
{
	__u16 reading = ACL_READ | (is_directory ? ACL_EXECUTE : 0);
	const struct {
		__u32 version;
		struct posix_acl_xattr_entry entries[5];
	} acl = {htole32(POSIX_ACL_XATTR_VERSION),
		 {{htole16(ACL_USER_OBJ), htole16(reading | ACL_WRITE), ~0U},
		  {htole16(ACL_USER), htole16(reading), htole32(uid)},
		  {htole16(ACL_GROUP_OBJ), 0, ~0U},
		  {htole16(ACL_MASK), htole16(reading), ~0U},
		  {htole16(ACL_OTHER), 0, ~0U}}};

	return !fsetxattr(fd, "system.posix_acl_access", &acl, sizeof(acl), 0);
}

/* Closes it, and sets errno, unless it is root's and nobody else can write to it. */
static int only_if_roots(int fd)
{
	struct stat status;

	if (fd < 0 ||
	    (!fstat(fd, &status) && !status.st_uid && !(status.st_mode & (S_IWGRP | S_IWOTH))))
		return fd;
	close(fd);
	errno = EPERM;
	return -1;
}

static bool lock(struct disk *disk)
{
	char *name = formatted("lock@%s", disk->node);
	int fd = openat(disk->state_fd, name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

	free(name);
	if (fd < 0)
		return complain("cannot write in %s (%s); give --dir a directory on a local disk",
				disk->path, strerror(errno));
	if (flock(fd, LOCK_EX | LOCK_NB))
		return complain("another daemon records %s in %s; stop it, or give another --dir",
				disk->node, disk->path);
	if (!let_read(fd, 0, false))
		return complain(
			"%s has no POSIX ACLs (%s), by which each user reads only their own "
			"recordings; give --dir a directory on a local disk",
			disk->path, strerror(errno));
	return true;
}

bool disk_open(struct disk *disk, const char *path, const char *node, struct disk_limits limits)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	struct stat status;

	*disk = (struct disk){.path = path, .node = node, .limits = limits};
	umask(S_IWGRP | S_IWOTH);
	make_directories(path);
	disk->fd = open(path, flags);
	if (disk->fd < 0)
		return complain("cannot use %s (%s); give --dir a directory, and not a link to one",
				path, strerror(errno));
	if (!fstat(disk->fd, &status) && (status.st_uid || status.st_mode & (S_IWGRP | S_IWOTH)))
		say("others than root can write to %s, and so can keep jobs from being recorded; "
		    "run "
		    "chown root and chmod 755 on it",
		    path);
	mkdirat(disk->fd, STATE_FOLDER, 0700);
	disk->state_fd = only_if_roots(openat(disk->fd, STATE_FOLDER, flags));
	if (disk->state_fd < 0)
		return complain("cannot use %s/" STATE_FOLDER
				" (%s); it must be a directory that is root's alone",
				path, strerror(errno));
	return lock(disk);
}

char *mark_name(const char *mark, const struct recording_name *name)
{
	char *file = recording_file_name(name);
	char *marked = formatted("%s.%u.%s", mark, name->owner, file);

	free(file);
	return marked;
}

struct recording_name *disk_list_marked(const struct disk *disk, const char *mark, size_t *count)
{
	DIR *stream = fdopendir(openat(disk->state_fd, ".", O_RDONLY | O_CLOEXEC));
	struct recording_name *names = NULL, name;
	const struct dirent *entry;

	*count = 0;
	while (stream && (entry = readdir(stream))) {
		const char *rest = after_prefix(entry->d_name, mark);

		rest = rest && *rest ? scan_u32(rest + 1, &name.owner) : NULL;
		if (rest && *rest && parse_recording_name(rest + 1, &name) &&
		    !strcmp(name.node, disk->node))
			*APPEND(names, *count) = name;
	}
	if (stream)
		closedir(stream);
	return names;
}

/* Takes the parent over, unless it is the top. */
static int enter(const struct disk *disk, int parent, __u32 number, __u32 owner, bool make)
{
	int fd = parent < 0 ? -1 : only_if_roots(open_folder(parent, number, make ? 0700 : 0));
	int error = errno;

	if (fd >= 0 && make && !let_read(fd, owner, true)) {
		error = errno;
		close(fd);
		fd = -1;
	}
	if (parent >= 0 && parent != disk->fd)
		close(parent);
	errno = error;
	return fd;
}

static int open_shard(const struct disk *disk, const struct recording_name *name, bool make)
{
	int folder = enter(disk, disk->fd, name->owner, name->owner, make);

	return enter(disk, folder, recording_shard(name), name->owner, make);
}

int disk_open_recording(const struct disk *disk, const struct recording_name *name, int flags)
{
	int shard = open_shard(disk, name, flags & O_CREAT), fd, error;
	char *file;

	if (shard < 0)
		return -1;
	file = recording_file_name(name);
	fd = openat(shard, file, flags | O_NOFOLLOW | O_CLOEXEC, 0600);
	error = errno;
	free(file);
	close(shard);
	errno = error;
	return fd;
}

static bool write_counted(struct disk_file *file, const char *bytes, size_t size)
{
	file->disk->used += size;
	return write_all(file->fd, bytes, size);
}

static bool mark_open(const struct disk *disk, const struct recording_name *name)
{
	char *mark = mark_name(OPEN_MARK, name);
	bool made = !mknodat(disk->state_fd, mark, S_IFREG | 0600, 0) || errno == EEXIST;

	free(mark);
	return made;
}

static void unmark_open(const struct disk *disk, const struct recording_name *name)
{
	char *mark = mark_name(OPEN_MARK, name);

	unlinkat(disk->state_fd, mark, 0);
	free(mark);
}

/* Tried at each write until it works, as room may have been made. */
static bool make_file(struct disk_file *file)
{
	bool made = mark_open(file->disk, &file->name);
	int error;

	file->fd =
		made ? disk_open_recording(file->disk, &file->name, O_WRONLY | O_APPEND | O_CREAT)
		     : -1;
	if (file->fd < 0)
		return false;
	if (lseek(file->fd, 0, SEEK_END) >= (off_t)FILE_HEADER_SIZE ||
	    (!ftruncate(file->fd, 0) && let_read(file->fd, file->name.owner, false) &&
	     write_counted(file, file->header, FILE_HEADER_SIZE)))
		return true;
	error = errno;
	close(file->fd);
	file->fd = -1;
	errno = error;
	return false;
}

static void note_drop(struct disk_file *file, __u64 *complained, const char *why)
{
	file->has_gap = true;
	file->disk->dropped_blocks++;
	if (*complained && now() < *complained + BETWEEN_COMPLAINTS)
		return;
	*complained = now();
	say("the recording of job %u is losing events, as others may be: %s: %s", file->name.raw_id,
	    file->disk->path, why);
}

struct file_task {
	struct task task;
	struct disk_file *file;
	bool is_finished;
	struct job_id id;
	char bytes[];
};

static void append(struct task *task)
{
	struct file_task *work = (struct file_task *)task;
	struct disk_file *file = work->file;
	struct disk *disk = file->disk;

	if (disk->used + task->size > disk->limits.bytes && now() >= disk->swept_in_vain + SECOND)
		enforce_limits(disk, task->size);
	if (disk->used + task->size > disk->limits.bytes)
		note_drop(file, &disk->complained, "running jobs alone fill --max-disk");
	else if ((file->fd < 0 && !make_file(file)) ||
		 !write_counted(file, work->bytes, task->size))
		note_drop(file, &disk->complained, strerror(errno));
}

/* A file that is yet to be made counts as moved. */
static bool move(const struct disk *disk, const struct recording_name *from,
		 const struct recording_name *to)
{
	int shards[] = {open_shard(disk, from, true), open_shard(disk, to, true)};
	char *files[] = {recording_file_name(from), recording_file_name(to)};
	bool moved = shards[0] >= 0 && shards[1] >= 0 &&
		     (!renameat(shards[0], files[0], shards[1], files[1]) || errno == ENOENT);
	int error = errno;

	for (int i = 0; i < 2; i++) {
		if (shards[i] >= 0)
			close(shards[i]);
		free(files[i]);
	}
	errno = error;
	return moved;
}

/* Both names are marked meanwhile, so that the next daemon finds it whenever this one dies. */
static void set_id(struct task *task)
{
	struct file_task *work = (struct file_task *)task;
	struct disk_file *file = work->file;
	struct recording_name name = file->name;

	name.id = work->id;
	if (mark_open(file->disk, &name) && move(file->disk, &file->name, &name)) {
		unmark_open(file->disk, &file->name);
		file->name.id = name.id;
	} else {
		say("the recording of job %u cannot be renamed (%s), so only that id finds it",
		    name.raw_id, strerror(errno));
		unmark_open(file->disk, &name);
	}
}

static void end(struct task *task)
{
	struct file_task *work = (struct file_task *)task;
	struct disk_file *file = work->file;
	struct disk *disk = file->disk;

	if (file->fd >= 0)
		close(file->fd);
	if (work->is_finished && disk->publisher) {
		char *open = mark_name(OPEN_MARK, &file->name),
		     *unpublished = mark_name(UNPUBLISHED_MARK, &file->name);

		renameat(disk->state_fd, open, disk->state_fd, unpublished);
		publisher_wake(disk->publisher);
		free(open);
		free(unpublished);
	} else if (work->is_finished) {
		unmark_open(disk, &file->name);
	}
	free(file);
}

struct disk_file *disk_begin(struct disk *disk, const struct recording_name *name,
			     const char *header)
{
	struct disk_file *file = allocate(sizeof(*file));

	file->disk = disk;
	file->name = *name;
	file->fd = -1;
	memcpy(file->header, header, FILE_HEADER_SIZE);
	return file;
}

void disk_append(struct disk_file *file, const char *blocks, size_t size)
{
	static __u64 complained;
	struct file_task *work = allocate(sizeof(*work) + size);

	work->task = (struct task){.run = append, .size = size};
	work->file = file;
	memcpy(work->bytes, blocks, size);
	if (!worker_add(&file->disk->worker, &work->task))
		note_drop(file, &complained, "the disk is too slow, or hangs");
}

void disk_set_id(struct disk_file *file, const struct job_id *id)
{
	struct file_task *work = allocate(sizeof(*work));

	work->task.run = set_id;
	work->file = file;
	work->id = *id;
	worker_add(&file->disk->worker, &work->task);
}

void disk_end(struct disk_file *file, bool is_finished)
{
	struct file_task *work = allocate(sizeof(*work));

	work->task.run = end;
	work->file = file;
	work->is_finished = is_finished;
	worker_add(&file->disk->worker, &work->task);
}
