// SPDX-License-Identifier: GPL-2.0-only
#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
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
