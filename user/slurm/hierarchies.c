// SPDX-License-Identifier: GPL-2.0-only
#include "slurm/hierarchies.h"

#include "base/files.h"
#include "base/mounts.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* v2's line in /proc/self/cgroup names no controller. */
static const char *const controllers[HIERARCHY_COUNT] = {
	[HIERARCHY_FREEZER] = "freezer", [HIERARCHY_MEMORY] = "memory",
	[HIERARCHY_CPUACCT] = "cpuacct", [HIERARCHY_CPUSET] = "cpuset",
	[HIERARCHY_DEVICES] = "devices", [HIERARCHY_UNIFIED] = "",
};

static bool is_mount_of(const struct mount *mount, enum hierarchy hierarchy)
{
	if (hierarchy == HIERARCHY_UNIFIED)
		return !strcmp(mount->type, "cgroup2");
	return !strcmp(mount->type, "cgroup") &&
	       has_word(mount->options, controllers[hierarchy], ",");
}

/* Lines are "ID:CONTROLLERS:PATH". Gives the path, or NULL. */
static char *find_own_cgroup(enum hierarchy hierarchy, __u32 *id)
{
	struct text content = {0};
	char *path = NULL;
	char *rest, *line;

	read_file(&content, "/proc/self", "cgroup");
	rest = (char *)text_string(&content);
	while (!path && (line = strsep(&rest, "\n"))) {
		const char *number = strsep(&line, ":");
		const char *names = strsep(&line, ":");

		if (line && scan_u32(number, id) &&
		    (*names ? has_word(names, controllers[hierarchy], ",")
			    : hierarchy == HIERARCHY_UNIFIED))
			path = duplicate(line);
	}
	text_free(&content);
	return path;
}

static void take_mount(struct mounted_hierarchy *found, enum hierarchy hierarchy,
		       const struct mount *mount, const struct stat *root)
{
	char *own = find_own_cgroup(hierarchy, &found->id);
	const char *below;

	if (!own)
		return;
	below = strcmp(mount->root, "/") ? after_prefix(own, mount->root) : own;
	found->mount = duplicate(mount->point);
	found->root_key = CGROUP_KEY(found->id, root->st_ino);
	if (below && (!*below || *below == '/') && !after_prefix(below, "/.."))
		found->own = formatted("%s%s", mount->point, strcmp(below, "/") ? below : "");
	free(own);
}

/* A covered mount is still listed, and has the same device as a new mount of its hierarchy. */
static bool is_on_top(const struct mount *mount)
{
	int fd = open(mount->point, O_PATH | O_CLOEXEC);
	struct text about = {0};
	char *name;
	bool is;

	if (fd < 0)
		return false;
	/* statx gives a mount's id only from Linux 5.8, and RHEL 8 has 4.18. */
	name = formatted("%d", fd);
	read_file(&about, "/proc/self/fdinfo", name);
	is = figure_after(text_string(&about), "mnt_id:") == mount->id;
	text_free(&about);
	free(name);
	close(fd);
	return is;
}

static void consider_mount(const struct mount *mount, void *context)
{
	struct hierarchies *hierarchies = context;
	struct stat root;

	for (int hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++) {
		if (!is_mount_of(mount, hierarchy))
			continue;
		if (!hierarchies->of[hierarchy].mount && is_on_top(mount) &&
		    !stat(mount->point, &root))
			take_mount(&hierarchies->of[hierarchy], hierarchy, mount, &root);
		return;
	}
}

bool hierarchies_find(struct hierarchies *hierarchies)
{
	*hierarchies = (struct hierarchies){0};
	for_each_mount("/proc/self", consider_mount, hierarchies);
	for (int hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++)
		if (hierarchies->of[hierarchy].mount)
			return true;
	return complain(
		"no cgroup filesystem is mounted, so jobs cannot be told apart; run shmwatch "
		"on the node itself, or mount /sys/fs/cgroup in this container");
}

void hierarchies_free(struct hierarchies *hierarchies)
{
	for (int hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++) {
		free(hierarchies->of[hierarchy].mount);
		free(hierarchies->of[hierarchy].own);
	}
}

void cgroup_list_processes(const char *directory, __u32 **pids, size_t *count)
{
	struct text content = {0};
	const char *rest;
	__u32 pid;

	read_file(&content, directory, "cgroup.procs");
	/* A process outside our PID namespace is listed as 0. */
	for (rest = text_string(&content); (rest = scan_u32(rest, &pid)) && *rest; rest++)
		if (pid)
			*APPEND(*pids, *count) = pid;
	text_free(&content);
}
