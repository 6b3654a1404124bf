// SPDX-License-Identifier: GPL-2.0-only
#include "base/users.h"

#include <grp.h>
#include <string.h>

/* Asking a directory server is slow, and a node has few owners. */
char *user_name(__u32 uid)
{
	static struct {
		bool known;
		__u32 uid;
		char name[64];
	} recent[64];
	typeof(&recent[0]) entry = &recent[uid % ARRAY_SIZE(recent)];

	if (!entry->known || entry->uid != uid) {
		const struct passwd *user = getpwuid(uid);

		*entry = (typeof(*entry)){.known = true, .uid = uid};
		strncpy(entry->name, user ? user->pw_name : "", sizeof(entry->name) - 1);
	}
	return *entry->name ? duplicate(entry->name) : formatted("%u", uid);
}

bool take_groups(const struct passwd *user, gid_t gid)
{
	return !(user ? initgroups(user->pw_name, gid) : setgroups(1, &gid));
}
