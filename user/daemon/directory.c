// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/directory.h"

#include "base/files.h"

#include <dirent.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/xattr.h>
#include <unistd.h>

#define LOCK_PREFIX "lock@"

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

/* Gives the cause and the remedy, to be freed; NULL if it worked. */
static char *open_and_lock(struct directory *directory)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	const char *path = directory->path;
	char lock[sizeof(LOCK_PREFIX) + NODE_NAME_SIZE];

	directory->state_fd = directory->lock_fd = -1;
	make_directories(path);
	directory->fd = open(path, flags);
	if (directory->fd < 0)
		return formatted(
			"cannot use %s (%s); give --dir a directory, and not a link to one", path,
			strerror(errno));
	mkdirat(directory->fd, STATE_FOLDER, 0700);
	directory->state_fd = only_if_roots(openat(directory->fd, STATE_FOLDER, flags));
	if (directory->state_fd < 0)
		return formatted("cannot use %s/" STATE_FOLDER
				 " (%s); it must be a directory that is root's alone",
				 path, strerror(errno));
	(void)snprintf(lock, sizeof(lock), LOCK_PREFIX "%s", directory->node);
	directory->lock_fd =
		openat(directory->state_fd, lock, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (directory->lock_fd < 0)
		return formatted("cannot write in %s (%s); give --dir a directory on a local disk",
				 path, strerror(errno));
	if (flock(directory->lock_fd, LOCK_EX | LOCK_NB))
		return formatted("another daemon records %s in %s; stop it, or give another --dir",
				 directory->node, path);
	if (!let_read(directory->lock_fd, 0, false))
		return formatted(
			"%s has no POSIX ACLs (%s), by which each user reads only their own "
			"recordings; give --dir a directory on a local disk",
			path, strerror(errno));
	return NULL;
}

static void warn_if_shared(const struct directory *directory)
{
	struct stat status;

	if (!fstat(directory->fd, &status) &&
	    (status.st_uid || status.st_mode & (S_IWGRP | S_IWOTH)))
		say("others than root can write to %s, and so can keep jobs from being recorded; "
		    "run chown root and chmod 755 on it",
		    directory->path);
}

bool directory_open(struct directory *directory, const char *path, const char *node)
{
	char *fault;
	bool opened;

	*directory = (struct directory){.path = path, .node = node};
	umask(S_IWGRP | S_IWOTH);
	fault = open_and_lock(directory);
	warn_if_shared(directory);
	opened = !fault || complain("%s", fault);
	free(fault);
	return opened;
}

/* Frees the path. */
static bool is_at(int fd, char *path)
{
	struct stat open, named;
	bool same = !fstat(fd, &open) && !lstat(path, &named) && is_same_file(&open, &named);

	free(path);
	return same;
}

static void hand_over(int fd, int to, bool is_wanted)
{
	if (is_wanted)
		dup3(fd, to, O_CLOEXEC);
	if (fd >= 0)
		close(fd);
}

bool directory_restore(struct directory *directory)
{
	struct directory fresh = *directory;
	char *fault;
	int error;

	if (is_at(directory->lock_fd, formatted("%s/" STATE_FOLDER "/" LOCK_PREFIX "%s",
						directory->path, directory->node))) {
		directory->is_missing = false;
		return true;
	}
	fault = open_and_lock(&fresh);
	error = errno;
	if (!fault) {
		say("%s or its " STATE_FOLDER
		    " folder was deleted or replaced, and has been made again",
		    directory->path);
		warn_if_shared(&fresh);
	} else if (!directory->is_missing) {
		say("%s was deleted or replaced, and no job is recorded until it is back or the "
		    "daemon is restarted: %s",
		    directory->path, fault);
	}
	directory->is_missing = fault;
	hand_over(fresh.fd, directory->fd, !fault);
	hand_over(fresh.state_fd, directory->state_fd, !fault);
	hand_over(fresh.lock_fd, directory->lock_fd, !fault);
	free(fault);
	errno = error;
	return !directory->is_missing;
}

/* Takes the parent over, unless it is the top. */
static int enter(const struct directory *directory, int parent, __u32 number, __u32 owner,
		 bool make)
{
	int fd = parent < 0 ? -1 : only_if_roots(open_folder(parent, number, make ? 0700 : 0));
	int error = errno;

	if (fd >= 0 && make && !let_read(fd, owner, true)) {
		error = errno;
		close(fd);
		fd = -1;
	}
	if (parent >= 0 && parent != directory->fd)
		close(parent);
	errno = error;
	return fd;
}

static int open_shard(const struct directory *directory, const struct recording_name *name,
		      bool make)
{
	int folder = enter(directory, directory->fd, name->owner, name->owner, make);

	return enter(directory, folder, recording_shard(name), name->owner, make);
}

int directory_open_recording(const struct directory *directory, const struct recording_name *name,
			     int flags)
{
	int shard = open_shard(directory, name, flags & O_CREAT), fd, error;
	char *file;

	if (shard < 0)
		return -1;
	file = recording_file_name(name);
	fd = openat(shard, file, flags | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (fd >= 0 && flags & O_CREAT && !let_read(fd, name->owner, false)) {
		close(fd);
		fd = -1;
	}
	error = errno;
	free(file);
	close(shard);
	errno = error;
	return fd;
}

bool directory_has(const struct directory *directory, const struct recording_name *name, int fd)
{
	char *within = recording_path(name);
	bool has = is_at(fd, formatted("%s/%s", directory->path, within));

	free(within);
	return has;
}

bool directory_move(const struct directory *directory, const struct recording_name *from,
		    const struct recording_name *to)
{
	int shards[] = {open_shard(directory, from, true), open_shard(directory, to, true)};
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

bool directory_delete(const struct directory *directory, const struct recording_name *name)
{
	char *path = recording_path(name), *slash;
	bool deleted = !unlinkat(directory->fd, path, 0);

	while ((slash = strrchr(path, '/'))) {
		*slash = '\0';
		unlinkat(directory->fd, path, AT_REMOVEDIR);
	}
	free(path);
	return deleted;
}

static char *mark_name(const char *mark, const struct recording_name *name)
{
	char *file = recording_file_name(name);
	char *marked = formatted("%s.%u.%s", mark, name->owner, file);

	free(file);
	return marked;
}

bool directory_mark(const struct directory *directory, const char *mark,
		    const struct recording_name *name)
{
	char *marked = mark_name(mark, name);
	bool made = !mknodat(directory->state_fd, marked, S_IFREG | 0600, 0) || errno == EEXIST;

	free(marked);
	return made;
}

bool directory_unmark(const struct directory *directory, const char *mark,
		      const struct recording_name *name)
{
	char *marked = mark_name(mark, name);
	bool removed = !unlinkat(directory->state_fd, marked, 0);

	free(marked);
	return removed;
}

bool directory_is_marked(const struct directory *directory, const char *mark,
			 const struct recording_name *name)
{
	char *marked = mark_name(mark, name);
	bool exists = !faccessat(directory->state_fd, marked, F_OK, 0);

	free(marked);
	return exists;
}

struct recording_name *directory_list_marked(const struct directory *directory, const char *mark,
					     size_t *count)
{
	DIR *stream = fdopendir(openat(directory->state_fd, ".", O_RDONLY | O_CLOEXEC));
	struct recording_name *names = NULL, name;
	const struct dirent *entry;

	*count = 0;
	while (stream && (entry = readdir(stream))) {
		const char *rest = after_prefix(entry->d_name, mark);

		rest = rest && *rest ? scan_u32(rest + 1, &name.owner) : NULL;
		if (rest && *rest && parse_recording_name(rest + 1, &name))
			*APPEND(names, *count) = name;
	}
	if (stream)
		closedir(stream);
	return names;
}

bool directory_is_for(const struct directory *directory, const char *node)
{
	const char *other = directory->other_name;

	return !strcmp(node, directory->node) || (other && !strcmp(node, other));
}
