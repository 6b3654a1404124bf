// SPDX-License-Identifier: GPL-2.0-only
/* An NSS module that stands for a site's LDAP. It has one user, uid 1, who is in two groups. */
#include <nss.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#define NAME "ldap-user"

enum nss_status _nss_directory_getpwuid_r(uid_t uid, struct passwd *entry, char *buffer,
					  size_t size, int *error)
{
	if (uid != 1)
		return NSS_STATUS_NOTFOUND;
	/* A real module uses its own glibc's heap too. */
	*entry = (struct passwd){strdup(NAME), "x", uid, 4242, "", "/home/" NAME, "/bin/sh"};
	return NSS_STATUS_SUCCESS;
}

enum nss_status _nss_directory_getpwnam_r(const char *name, struct passwd *entry, char *buffer,
					  size_t size, int *error)
{
	if (strcmp(name, NAME) != 0)
		return NSS_STATUS_NOTFOUND;
	return _nss_directory_getpwuid_r(1, entry, buffer, size, error);
}

enum nss_status _nss_directory_initgroups_dyn(const char *user, gid_t gid, long *count, long *room,
					      gid_t **groups, long limit, int *error)
{
	if (strcmp(user, NAME) != 0)
		return NSS_STATUS_NOTFOUND;
	*groups = realloc(*groups, ++*room * sizeof(gid_t));
	(*groups)[(*count)++] = 4343;
	return NSS_STATUS_SUCCESS;
}
