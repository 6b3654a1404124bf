// SPDX-License-Identifier: GPL-2.0-only
#include "replay/input.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct input {
	const char *path;
	int flags;
	int fd; /* -1 if the file is opened for each read */
	struct stat status;
	off_t offset;
	bool is_stream;
	bool keeps;
	struct text kept;
	char buffer[64 << 10];
};

static int open_same(const char *path, int flags, const struct stat *expected, struct stat *status)
{
	int fd = open(path, flags);

	if (fd < 0 || (!fstat(fd, status) && (!expected || is_same_file(status, expected))))
		return fd;
	close(fd);
	errno = ESTALE;
	return -1;
}

static ssize_t read_regular(const struct input *input, char *to, size_t size)
{
	struct stat status;
	int fd = input->fd >= 0 ? input->fd
				: open_same(input->path, input->flags, &input->status, &status);
	ssize_t got = fd < 0 ? -1 : pread(fd, to, size, input->offset);

	if (fd != input->fd)
		close(fd);
	return got;
}

static ssize_t read_stream(struct input *input, char *to, size_t size)
{
	ssize_t got;

	if ((size_t)input->offset < input->kept.length) {
		size = min_u64(size, input->kept.length - input->offset);
		memcpy(to, input->kept.bytes + input->offset, size);
		return (ssize_t)size;
	}
	got = read(input->fd, to, size);
	if (got > 0 && input->keeps)
		text_add_bytes(&input->kept, to, got);
	return got;
}

static ssize_t read_input(void *context, char *to, size_t size)
{
	struct input *input = context;
	ssize_t got =
		input->is_stream ? read_stream(input, to, size) : read_regular(input, to, size);

	input->offset += got > 0 ? got : 0;
	return got;
}

// NOLINTNEXTLINE(readability-non-const-parameter): fopencookie gives the type
static int seek_input(void *context, off64_t *offset, int whence)
{
	struct input *input = context;

	if (whence != SEEK_SET || (input->is_stream && !input->keeps)) {
		errno = ESPIPE;
		return -1;
	}
	input->offset = *offset;
	return 0;
}

static int close_input(void *context)
{
	struct input *input = context;

	if (input->fd >= 0)
		close(input->fd);
	text_free(&input->kept);
	free(input);
	return 0;
}

FILE *input_open(const char *path, const struct stat *expected, bool may_rewind,
		 struct stat *status)
{
	const cookie_io_functions_t functions = {read_input, NULL, seek_input, close_input};
	int flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | (expected ? O_NOFOLLOW | O_NONBLOCK : 0);
	bool is_standard = !strcmp(path, "-");
	int fd = is_standard ? STDIN_FILENO : open_same(path, flags, expected, status);
	struct input *input;
	FILE *file;

	if (fd < 0 || (is_standard && fstat(fd, status)))
		return NULL;
	input = allocate(sizeof(*input));
	input->path = path;
	input->flags = flags;
	input->fd = fd;
	input->status = *status;
	input->is_stream = is_standard || !S_ISREG(status->st_mode);
	input->keeps = may_rewind;
	/* A file stays open while descriptors are plenty, so that its deletion does no harm. */
	if (!input->is_stream && fd >= sysconf(_SC_OPEN_MAX) / 2) {
		close(fd);
		input->fd = -1;
	}
	file = or_out_of_memory(fopencookie(input, "r", functions));
	(void)setvbuf(file, input->buffer, _IOFBF, sizeof(input->buffer));
	return file;
}
