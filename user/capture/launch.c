// SPDX-License-Identifier: GPL-2.0-only
#include "capture/launch.h"

#include "base/capabilities.h"
#include "base/users.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

static void check(bool succeeded, const char *action)
{
	if (succeeded)
		return;
	say("cannot %s (%s), so the command was not run", action, strerror(errno));
	_exit(EXIT_CANNOT_RUN);
}

/* sudo has made these root's. */
static void take_groups_and_environment(uid_t uid, gid_t gid)
{
	const struct passwd *user = getpwuid(uid);

	check(!user || (!setenv("HOME", user->pw_dir, true) &&
			!setenv("USER", user->pw_name, true) &&
			!setenv("LOGNAME", user->pw_name, true)),
	      "set HOME, USER and LOGNAME");
	check(take_groups(user, gid), "take the groups of the user who called sudo");
}

__u32 launch_uid(void)
{
	__u32 uid;

	return scan_u32(getenv("SUDO_UID"), &uid) ? uid : 0;
}

static void __attribute__((noreturn))
become(char *const command[], const struct own_cgroup *cgroup, bool keep_off_stdout)
{
	__u32 uid = launch_uid(), gid;
	bool by_sudo = uid;
	int error;

	if (!scan_u32(getenv("SUDO_GID"), &gid))
		gid = uid;
	/* Before the move, as asking a directory server is none of the command's doing. */
	if (by_sudo)
		take_groups_and_environment(uid, gid);
	check(own_cgroup_enter(cgroup), "enter the new cgroup");
	check(!by_sudo || become_user(uid, gid), "become the user who called sudo");
	if (keep_off_stdout)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	execvp(command[0], command);
	error = errno;
	say("cannot run %s (%s); check its path and permissions", escaped(command[0]),
	    strerror(error));
	_exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

pid_t launch(char *const command[], const struct own_cgroup *cgroup, bool keep_off_stdout)
{
	pid_t pid = fork();

	if (pid == 0)
		become(command, cgroup, keep_off_stdout);
	if (pid < 0)
		say("cannot start a process (%s); try again when the node is less busy",
		    strerror(errno));
	return pid;
}
