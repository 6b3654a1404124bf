// SPDX-License-Identifier: GPL-2.0-only
#include "capture/own_cgroup.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool gives_memory_controller(const char *directory)
{
	struct text enabled = {0};
	bool gives;

	read_file(&enabled, directory, "cgroup.subtree_control");
	gives = has_word(text_string(&enabled), "memory", " \n");
	text_free(&enabled);
	return gives;
}

/*
 * On v2 a cgroup that holds processes, as a login shell's does, cannot give its children the memory
 * controller. So use the nearest one above that does, which keeps the most limits in force.
 */
static char *find_v2_parent(const struct mounted_hierarchy *unified, bool needs_memory)
{
	char *path = duplicate(unified->own);

	if (!needs_memory && !gives_memory_controller(unified->mount))
		return path;
	while (!gives_memory_controller(path) && strcmp(path, unified->mount) != 0)
		*strrchr(path, '/') = '\0';
	if (gives_memory_controller(path) || write_file(path, "cgroup.subtree_control", "+memory"))
		return path;
	say("--mem needs the memory controller, which %s cannot give its children (%s); leave out "
	    "--mem, or run shmwatch outside this container",
	    path, strerror(errno));
	free(path);
	return NULL;
}

static char *find_parent(const struct hierarchies *hierarchies, bool needs_memory,
			 enum hierarchy *chosen)
{
	/* A new cpuset has no CPUs, so it is not among these. */
	static const enum hierarchy preferred[] = {HIERARCHY_MEMORY, HIERARCHY_UNIFIED,
						   HIERARCHY_FREEZER, HIERARCHY_CPUACCT};

	for (size_t i = 0; i < (needs_memory ? 2 : ARRAY_SIZE(preferred)); i++) {
		const struct mounted_hierarchy *hierarchy = &hierarchies->of[preferred[i]];

		if (!hierarchy->own)
			continue;
		*chosen = preferred[i];
		return *chosen == HIERARCHY_UNIFIED ? find_v2_parent(hierarchy, needs_memory)
						    : duplicate(hierarchy->own);
	}
	say("no cgroup filesystem%s is mounted where this process's cgroup is; mount one under "
	    "/sys/fs/cgroup",
	    needs_memory ? " with the memory controller" : "");
	return NULL;
}

/* As Slurm's ConstrainSwapSpace does, so that the limit ends in a kill and not in swapping. */
static bool set_limit(const struct own_cgroup *cgroup, __u64 limit)
{
	bool v2 = cgroup->hierarchy == HIERARCHY_UNIFIED;
	char *bytes = formatted("%llu", limit);
	bool set = write_file(cgroup->path, v2 ? "memory.max" : "memory.limit_in_bytes", bytes) &&
		   (write_file(cgroup->path, v2 ? "memory.swap.max" : "memory.memsw.limit_in_bytes",
			       v2 ? "0" : bytes) ||
		    errno == ENOENT);

	if (!set)
		say("cannot set the memory limit of %s (%s); try another --mem, or none",
		    cgroup->path, strerror(errno));
	free(bytes);
	return set;
}

/* Visits the deepest first, and gives the sum of the results. */
static size_t for_each_directory(const struct own_cgroup *cgroup, size_t (*visit)(const char *))
{
	char *roots[] = {cgroup->path, NULL};
	FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	size_t total = 0;
	FTSENT *entry;

	if (!tree)
		return 0;
	while ((entry = fts_read(tree)))
		if (entry->fts_info == FTS_DP)
			total += visit(entry->fts_path);
	fts_close(tree);
	return total;
}

static size_t try_to_remove(const char *directory)
{
	return rmdir(directory) && errno == EBUSY;
}

/* After a SIGKILL the command runs on. Its cgroup goes when it ends. */
static void start_janitor(struct own_cgroup *cgroup)
{
	int lifeline[2];
	char byte;

	if (pipe2(lifeline, O_CLOEXEC))
		return;
	cgroup->janitor = fork();
	if (cgroup->janitor) {
		close(lifeline[0]);
		return;
	}
	/* It keeps no reader of our outputs waiting, and takes no signal meant for the terminal. */
	setsid();
	(void)signal(SIGTERM, SIG_DFL);
	dup2(lifeline[0], STDIN_FILENO);
	for (int fd = STDOUT_FILENO; fd <= lifeline[1]; fd++)
		close(fd);
	while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR)
		continue;
	while (for_each_directory(cgroup, try_to_remove))
		sleep(1);
	_exit(EXIT_SUCCESS);
}

bool own_cgroup_make(struct own_cgroup *cgroup, const struct hierarchies *hierarchies, __u64 limit)
{
	char *parent = find_parent(hierarchies, limit, &cgroup->hierarchy);
	struct stat status;

	cgroup->path = parent ? formatted("%s/shmwatch-XXXXXX", parent) : NULL;
	if (parent && !mkdtemp(cgroup->path)) {
		say("cannot make a cgroup in %s (%s); mount that filesystem writable, or run "
		    "shmwatch outside this container",
		    parent, strerror(errno));
		free(cgroup->path);
		cgroup->path = NULL;
	}
	free(parent);
	if (cgroup->path)
		start_janitor(cgroup);
	/* Runtimes read their own limit from it. */
	if (!cgroup->path || chmod(cgroup->path, 0755) || stat(cgroup->path, &status))
		return false;
	cgroup->key = CGROUP_KEY(hierarchies->of[cgroup->hierarchy].id, status.st_ino);
	return !limit || set_limit(cgroup, limit);
}

bool own_cgroup_enter(const struct own_cgroup *cgroup)
{
	return write_file(cgroup->path, "cgroup.procs", "0");
}

static size_t kill_processes(const char *directory)
{
	__u32 *pids = NULL;
	size_t count = 0;

	cgroup_list_processes(directory, &pids, &count);
	for (size_t i = 0; i < count; i++)
		kill((pid_t)pids[i], SIGKILL);
	free(pids);
	return count;
}

size_t own_cgroup_kill(const struct own_cgroup *cgroup)
{
	return for_each_directory(cgroup, kill_processes);
}

static size_t remove_directory(const char *directory)
{
	if (rmdir(directory))
		say("cannot remove the cgroup %s (%s); rmdir it once its processes have gone",
		    directory, strerror(errno));
	return 0;
}

void own_cgroup_remove(struct own_cgroup *cgroup)
{
	if (cgroup->path)
		for_each_directory(cgroup, remove_directory);
	if (cgroup->janitor > 0 && !kill(cgroup->janitor, SIGKILL))
		waitpid(cgroup->janitor, NULL, 0);
	free(cgroup->path);
	*cgroup = (struct own_cgroup){0};
}
