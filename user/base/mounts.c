// SPDX-License-Identifier: GPL-2.0-only
#include "base/mounts.h"

#include "base/files.h"

#include <string.h>
#include <sys/sysmacros.h>

/* Spaces, tabs, newlines and backslashes are written as \ooo. */
static const char *unescape(char *field)
{
	char *to = field;

	for (const char *from = field; *from; from++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to++ = (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 |
				       (from[3] - '0'));
			from += 3;
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
	return field;
}

/* ID PARENT MAJOR:MINOR ROOT POINT OPTIONS [TAG...] - TYPE SOURCE OPTIONS */
static bool parse_mount(char *line, struct mount *mount)
{
	char *filesystem = strstr(line, " - ");
	const char *rest;
	__u32 major, minor;
	char *fields[5];

	if (!filesystem)
		return false;
	filesystem += strlen(" - ");
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		fields[i] = strsep(&line, " ");
	rest = scan_u32(fields[2], &major);
	if (!line || !scan_u32(fields[0], &mount->id) || !rest || !scan_u32(rest + 1, &minor))
		return false;
	mount->device = makedev(major, minor);
	mount->root = unescape(fields[3]);
	mount->point = unescape(fields[4]);
	mount->type = strsep(&filesystem, " ");
	strsep(&filesystem, " ");
	mount->options = filesystem;
	return filesystem != NULL;
}

void for_each_mount(const char *proc_directory, void (*visit)(const struct mount *, void *),
		    void *context)
{
	struct text content = {0};
	struct mount mount;
	char *rest, *line;

	read_file(&content, proc_directory, "mountinfo");
	rest = (char *)text_string(&content);
	while ((line = strsep(&rest, "\n")))
		if (parse_mount(line, &mount))
			visit(&mount, context);
	text_free(&content);
}
