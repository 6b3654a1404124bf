// SPDX-License-Identifier: GPL-2.0-only
#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_in(const char *directory, const char *name, int flags)
{
	char *path = formatted("%s/%s", directory, name);
	int fd = open(path, flags | O_CLOEXEC);

	free(path);
	return fd;
}

static bool close_after(int fd, bool succeeded)
{
	int error = errno;

	close(fd);
	errno = error;
	return succeeded;
}

bool read_file(struct text *content, const char *directory, const char *name)
{
	int fd = open_in(directory, name, O_RDONLY);
	char buffer[16384];
	ssize_t length;

	content->length = 0;
	if (fd < 0)
		return false;
	while ((length = read(fd, buffer, sizeof(buffer))) > 0)
		text_add_bytes(content, buffer, length);
	if (length < 0)
		content->length = 0;
	return close_after(fd, length == 0);
}

bool write_file(const char *directory, const char *name, const char *content)
{
	int fd = open_in(directory, name, O_WRONLY);

	return fd >= 0 && close_after(fd, write(fd, content, strlen(content)) >= 0);
}

bool has_word(const char *list, const char *word, const char *separators)
{
	while (*list) {
		size_t length = strcspn(list, separators);

		if (length == strlen(word) && !strncmp(list, word, length))
			return true;
		list += length + (list[length] != '\0');
	}
	return false;
}

__u64 figure_after(const char *lines, const char *label)
{
	for (; *lines; lines += *lines == '\n') {
		const char *figure = after_prefix(lines, label);

		if (figure) {
			char *end;
			__u64 number = strtoull(figure, &end, 10);

			return end == figure ? UNKNOWN : number;
		}
		lines = strchrnul(lines, '\n');
	}
	return UNKNOWN;
}

__u64 read_number(const char *directory, const char *name)
{
	struct text content = {0};
	__u64 number;

	read_file(&content, directory, name);
	number = figure_after(text_string(&content), "");
	text_free(&content);
	return number;
}

bool read_until(struct text *content, int fd, __u64 deadline)
{
	const size_t piece = 16384;
	ssize_t length = -1;

	while (length) {
		struct timespec left = timespec_of(deadline - min_u64(deadline, now()));

		if (!ppoll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, &left, NULL) ||
		    now() > deadline) {
			errno = ETIMEDOUT;
			return false;
		}
		length = read(fd, text_make_room(content, piece), piece);
		if (length < 0 && errno != EINTR && errno != EAGAIN)
			return false;
		content->length += length > 0 ? length : 0;
	}
	return true;
}

bool write_all(int fd, const char *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, bytes + done, size - done);

		if (written >= 0)
			done += written;
		else if (errno == EAGAIN) /* a command of ours may make the terminal non-blocking */
			poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
		else if (errno != EINTR)
			return false;
	}
	return true;
}

bool replace_file(const char *path, const char *bytes, size_t size, unsigned int mode)
{
	char *partial =
		formatted("%.*s.%s.XXXXXX", (int)(basename(path) - path), path, basename(path));
	int fd = mkostemp(partial, O_CLOEXEC);
	bool done = fd >= 0 && write_all(fd, bytes, size) && !fchmod(fd, mode) &&
		    !rename(partial, path);
	int error = errno;

	if (fd >= 0)
		close(fd);
	if (fd >= 0 && !done)
		unlink(partial);
	free(partial);
	errno = error;
	return done;
}

int only_if_roots(int fd)
{
	struct stat status;

	if (fd < 0 ||
	    (!fstat(fd, &status) && !status.st_uid && !(status.st_mode & (S_IWGRP | S_IWOTH))))
		return fd;
	close(fd);
	errno = EPERM;
	return -1;
}

bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

void make_directories(const char *path)
{
	for (const char *end = path; *end;) {
		char *start;

		end = strchrnul(end + 1, '/');
		start = formatted("%.*s", (int)(end - path), path);
		mkdir(start, 0755);
		free(start);
	}
}

void allow_many_files(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

__u64 namespace_of(const char *proc_directory, const char *type)
{
	char *path = formatted("%s/ns/%s", proc_directory, type);
	struct stat status;
	__u64 number = stat(path, &status) ? 0 : status.st_ino;

	free(path);
	return number;
}

const char *boot_id(void)
{
	static struct text id;

	if (!id.length && read_file(&id, "/proc/sys/kernel/random", "boot_id"))
		id.length = strcspn(text_string(&id), "\n");
	return text_string(&id);
}
