// SPDX-License-Identifier: GPL-2.0-only
/*
 * Linked into the static build only. There, glibc would load the node's NSS modules, which are
 * built for another glibc and crash it. The node's own getent asks them instead, and so LDAP works
 * too.
 */
#include "slurm/command.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>

static bool getent(struct command *command, const char *database, const char *key)
{
	command_start(command, (const char *[]){"/usr/bin/getent", database, "--", key, NULL});
	command_wait(command);
	return command->succeeded && command->output.length;
}

static int find_user(const char *key, struct passwd *entry, char *buffer, size_t size,
		     struct passwd **found)
{
	struct command command;
	FILE *lines = getent(&command, "passwd", key)
			      ? fmemopen(command.output.bytes, command.output.length, "r")
			      : NULL;
	int error = lines ? fgetpwent_r(lines, entry, buffer, size, found) : ENOENT;

	if (error)
		*found = NULL;
	if (lines)
		(void)fclose(lines);
	command_free(&command);
	return error;
}

static struct passwd last_entry;
static char last_buffer[4096];

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved
int getpwuid_r(uid_t uid, struct passwd *entry, char *buffer, size_t size, struct passwd **found)
{
	char *key = formatted("%u", uid);
	int error = find_user(key, entry, buffer, size, found);

	if (!error && entry->pw_uid != uid)
		*found = NULL;
	free(key);
	return error;
}

struct passwd *getpwuid(uid_t uid)
{
	struct passwd *found;

	getpwuid_r(uid, &last_entry, last_buffer, sizeof(last_buffer), &found);
	return found;
}

struct passwd *getpwnam(const char *name)
{
	struct passwd *found;

	find_user(name, &last_entry, last_buffer, sizeof(last_buffer), &found);
	return found;
}

/* getent prints the name, and then the ids of the other groups. */
int initgroups(const char *user, gid_t gid)
{
	struct command command;
	const char *rest = getent(&command, "initgroups", user)
				   ? strstr(text_string(&command.output), user)
				   : NULL;
	gid_t *groups = NULL, next;
	size_t count = 0;
	int result = -1;

	*APPEND(groups, count) = gid;
	errno = EIO;
	if (rest) {
		for (rest += strlen(user); (rest = scan_u32(rest + strspn(rest, " "), &next));)
			if (next != gid)
				*APPEND(groups, count) = next;
		result = setgroups(count, groups);
	}
	command_free(&command);
	free(groups);
	return result;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/* libdw would load the node's libdebuginfod. The linker sends its dlopen here. */
void *load_no_library(const char *path, int flags) __asm__("__wrap_dlopen");
__attribute__((used)) void *load_no_library(const char *path, int flags)
{
	(void)path;
	(void)flags;
	return NULL;
}
