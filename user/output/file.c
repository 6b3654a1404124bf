// SPDX-License-Identifier: GPL-2.0-only
#include "output/file.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FULL (64 << 10)

static bool is_standard_output(const char *path)
{
	return !strcmp(path, "-");
}

bool output_file_open(struct output_file *file, const char *path)
{
	int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY;
	int fd = STDOUT_FILENO;
	bool created = false;

	if (!is_standard_output(path)) {
		fd = open(path, flags | O_EXCL, 0666);
		created = fd >= 0;
		if (fd < 0 && errno == EEXIST)
			fd = open(path, flags, 0666);
	}
	if (fd < 0) {
		int error = errno;

		return complain("cannot write %s (%s); %s", path, strerror(error),
				error == EACCES
					? "root may have no rights on a network filesystem, "
					  "so give a file on a local disk"
					: "give a file in a directory that exists and is "
					  "writable");
	}
	*file = (struct output_file){.path = path, .fd = fd, .created = created};
	return true;
}

bool output_file_make_private(const struct output_file *file)
{
	struct stat status;
	__u32 uid;

	if (is_standard_output(file->path) || fstat(file->fd, &status) || !S_ISREG(status.st_mode))
		return true;
	return (!fchmod(file->fd, S_IRUSR | S_IWUSR) &&
		(!file->created || geteuid() || !scan_u32(getenv("SUDO_UID"), &uid) ||
		 !fchown(file->fd, uid, -1))) ||
	       complain("cannot make %s private (%s), and it may hold a job's messages; give a new "
			"file on a local disk",
			file->path, strerror(errno));
}

bool output_file_is_same(const struct output_file *a, const struct output_file *b)
{
	struct stat first, second;

	return a->path && b->path && !fstat(a->fd, &first) && !fstat(b->fd, &second) &&
	       is_same_file(&first, &second) && !S_ISCHR(first.st_mode);
}

static void fail(struct output_file *file)
{
	file->stopped = true;
	/* `| head` has seen enough. */
	if (errno == EPIPE)
		return;
	file->failed = true;
	say("cannot write %s (%s), so it is incomplete; make room, or write elsewhere",
	    is_standard_output(file->path) ? "standard output" : file->path, strerror(errno));
}

void output_file_start(struct output_file *file)
{
	file->started = true;
	/* EINVAL: a pipe or a device. */
	if (!is_standard_output(file->path) && ftruncate(file->fd, 0) && errno != EINVAL)
		fail(file);
}

void output_file_flush(struct output_file *file)
{
	if (!file->stopped && !write_all(file->fd, file->pending.bytes, file->pending.length))
		fail(file);
	file->pending.length = 0;
}

void output_file_flush_if_full(struct output_file *file)
{
	if (file->pending.length >= FULL)
		output_file_flush(file);
}

bool output_file_close(struct output_file *file)
{
	if (!file->path)
		return true;
	if (file->started)
		output_file_flush(file);
	else if (file->created)
		unlink(file->path);
	if (!is_standard_output(file->path) && close(file->fd) && !file->stopped)
		fail(file);
	text_free(&file->pending);
	file->path = NULL;
	return !file->failed;
}
