// SPDX-License-Identifier: GPL-2.0-only
#include "capture/port_holder.h"

#include "base/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <unistd.h>

enum { FIELD_LOCAL = 1, FIELD_STATE = 3, FIELD_INODE = 9, FIELD_COUNT };

/* A listener is preferred, as the connections that it accepted have its port too. */
static void search_table(const char *table, __u16 port, struct port_holder *best)
{
	struct text content = {0};

	read_file(&content, "/proc/net", table);
	for (char *rest = (char *)text_string(&content); rest && !best->listens;) {
		char *line = strsep(&rest, "\n"), *fields[FIELD_COUNT], *place;
		const char *colon;

		for (int i = 0; i < FIELD_COUNT; i++)
			fields[i] = strtok_r(i ? NULL : line, " ", &place);
		colon = fields[FIELD_INODE] ? strchr(fields[FIELD_LOCAL], ':') : NULL;
		if (!colon || strtoul(colon + 1, NULL, 16) != port)
			continue;
		best->found = true;
		best->listens = strtoul(fields[FIELD_STATE], NULL, 16) == TCP_LISTEN;
		if (best->listens || !best->inode)
			best->inode = strtoull(fields[FIELD_INODE], NULL, 10);
	}
	text_free(&content);
}

/* readlink asks no filesystem, and so cannot hang on a dead one. */
static bool has_descriptor(DIR *proc, const char *pid, const char *target)
{
	char *path = formatted("%s/fd", pid);
	DIR *descriptors = fdopendir(openat(dirfd(proc), path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	const struct dirent *entry;
	bool found = false;

	while (descriptors && !found && (entry = readdir(descriptors))) {
		char link[64] = "";

		found = readlinkat(dirfd(descriptors), entry->d_name, link, sizeof(link) - 1) > 0 &&
			!strcmp(link, target);
	}
	if (descriptors)
		closedir(descriptors);
	free(path);
	return found;
}

static __u32 find_process(__u64 inode)
{
	char *target = formatted("socket:[%llu]", inode);
	DIR *proc = opendir("/proc");
	const struct dirent *entry;
	__u32 pid = 0;

	while (proc && !pid && (entry = readdir(proc)))
		if (!scan_u32(entry->d_name, &pid) || !has_descriptor(proc, entry->d_name, target))
			pid = 0;
	if (proc)
		closedir(proc);
	free(target);
	return pid;
}

struct port_holder find_port_holder(__u32 network, __u16 port)
{
	struct port_holder holder = {0};

	if (namespace_of("/proc/self", "net") != network)
		return holder;
	search_table("tcp", port, &holder);
	search_table("tcp6", port, &holder);
	if (holder.inode)
		holder.pid = find_process(holder.inode);
	return holder;
}
