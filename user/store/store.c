// SPDX-License-Identifier: GPL-2.0-only
#include "store/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/random.h>
#include <unistd.h>

#define SUFFIX ".shmwatch"
#define JOBS_IN_A_SHARD 1000
#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

char *recording_file_name(const struct recording_name *name)
{
	struct text text = {0};

	text_add_format(&text, "%u.%u.%llu.", name->raw_id, name->run, name->start);
	text_add_job_id(&text, &name->id);
	text_add_format(&text, "@%s" SUFFIX, name->node);
	return (char *)text_string(&text);
}

char *node_link_path(const char *node)
{
	return formatted(LINK_DIRECTORY "/%s", node);
}

__u32 recording_shard(const struct recording_name *name)
{
	return name->id.number / JOBS_IN_A_SHARD;
}

char *recording_path(const struct recording_name *name)
{
	char *file = recording_file_name(name);
	char *path = formatted("%u/%u/%s", name->owner, recording_shard(name), file);

	free(file);
	return path;
}

static const char *scan_part(const char *text, __u32 *number)
{
	text = scan_u32(text, number);
	return text && *text == '.' ? text + 1 : NULL;
}

bool parse_recording_name(const char *file_name, struct recording_name *name)
{
	__u32 start = 0;
	const char *id =
		scan_part(scan_part(scan_part(file_name, &name->raw_id), &name->run), &start);
	const char *at = id ? strchr(id, '@') : NULL;
	const char *suffix = at ? strrchr(at, '.') : NULL;
	char id_text[32];

	if (!suffix || strcmp(suffix, SUFFIX) != 0 || suffix - at > NODE_NAME_SIZE)
		return false;
	name->start = start;
	(void)snprintf(id_text, sizeof(id_text), "%.*s", (int)(at - id), id);
	(void)snprintf(name->node, sizeof(name->node), "%.*s", (int)(suffix - at - 1), at + 1);
	return job_id_parse(id_text, &name->id);
}

int open_folder(int parent, __u32 number, unsigned int mode)
{
	char name[16];

	(void)snprintf(name, sizeof(name), "%u", number);
	if (mode)
		mkdirat(parent, name, mode);
	return openat(parent, name, FOLDER_FLAGS);
}

static DIR *list_folder(int parent, const char *name)
{
	int fd = openat(parent, name, FOLDER_FLAGS);

	return fd < 0 ? NULL : or_out_of_memory(fdopendir(fd));
}

/* The next entry that is named NUMBER or NUMBER.ANYTHING, for that number or, with NO_JOB, any. */
static const char *next_numbered(DIR *stream, __u32 wanted, __u32 *number)
{
	const struct dirent *entry;

	while (stream && (entry = readdir(stream))) {
		const char *rest = scan_u32(entry->d_name, number);

		if (rest && (!*rest || *rest == '.') && (wanted == NO_JOB || wanted == *number))
			return entry->d_name;
	}
	return NULL;
}

static bool belongs_to(const struct stat *status, __u32 owner)
{
	return status->st_uid == owner || (!owner && status->st_uid == NOBODY);
}

struct walk {
	const struct store_search *search;
	__u32 top_owner;
	struct recording_name name;
};

static bool is_trusted(const struct walk *walk, const struct stat *status)
{
	return !status->st_uid || status->st_uid == walk->top_owner ||
	       (belongs_to(status, walk->name.owner) &&
		(walk->search->is_across_users || !geteuid() || geteuid() == walk->name.owner));
}

static DIR *list_if_trusted(const struct walk *walk, DIR *parent, const char *name)
{
	DIR *stream = list_folder(dirfd(parent), name);
	struct stat status;

	if (!stream || (!fstat(dirfd(stream), &status) && is_trusted(walk, &status)))
		return stream;
	closedir(stream);
	return NULL;
}

static void visit_shard(struct walk *walk, DIR *parent, const char *folder, const char *shard)
{
	const struct store_search *search = walk->search;
	DIR *stream = list_if_trusted(walk, parent, shard);
	const struct dirent *entry;
	struct stat status;
	bool is_old;

	if (!stream)
		return;
	/* Root's recordings grow in place, which leaves their folder's time alone. */
	is_old = !fstat(dirfd(stream), &status) && status.st_uid &&
		 (__u64)status.st_mtime < search->published_since;
	while (!is_old && (entry = readdir(stream))) {
		char *path;

		if (!parse_recording_name(entry->d_name, &walk->name) ||
		    (search->wants && !search->wants(&walk->name, search->context)) ||
		    fstatat(dirfd(stream), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) ||
		    !S_ISREG(status.st_mode) || !is_trusted(walk, &status))
			continue;
		path = formatted("%s/%s/%s", folder, shard, entry->d_name);
		search->visit(&walk->name, path, &status, search->context);
		free(path);
	}
	closedir(stream);
	if (search->after_shard)
		search->after_shard(search->context);
}

/* False if it cannot be read. */
static bool visit_folder(struct walk *walk, DIR *top, const char *folder)
{
	const char *shard;
	__u32 number;
	DIR *shards;

	errno = 0;
	shards = list_if_trusted(walk, top, folder);
	if (!shards)
		return errno != EACCES;
	while ((shard = next_numbered(shards, walk->search->shard, &number)))
		visit_shard(walk, shards, folder, shard);
	closedir(shards);
	return true;
}

static bool visit_as_owner(struct walk *walk, DIR *top, const char *folder)
{
	bool was_read;

	setfsuid(walk->name.owner);
	was_read = visit_folder(walk, top, folder);
	setfsuid(0);
	return was_read;
}

size_t for_each_recording(int directory, const struct store_search *search)
{
	struct walk walk = {.search = search};
	DIR *top = list_folder(directory, ".");
	const char *folder;
	struct stat status;
	size_t closed = 0;

	if (!top)
		return 0;
	if (!fstat(directory, &status))
		walk.top_owner = status.st_uid;
	while ((folder = next_numbered(top, search->owner, &walk.name.owner)))
		closed += !visit_folder(&walk, top, folder) &&
			  !(search->is_across_users && !geteuid() &&
			    visit_as_owner(&walk, top, folder));
	closedir(top);
	return closed;
}

/* One that others can write in may have been moved here by them. */
static int open_if_private(int directory, const char *name, __u32 owner)
{
	int fd = openat(directory, name, FOLDER_FLAGS);
	struct stat status;

	if (fd < 0 || (!fstat(fd, &status) && belongs_to(&status, owner) &&
		       !(status.st_mode & (S_IWGRP | S_IWOTH))))
		return fd;
	close(fd);
	errno = EPERM;
	return -1;
}

static int make_private(int directory, const char *name, __u32 owner)
{
	bool is_new = !mkdirat(directory, name, 0700);
	int fd = is_new || errno == EEXIST ? open_if_private(directory, name, owner) : -1;

	/* A filesystem that keeps no owners would otherwise get a folder at each attempt. */
	if (fd < 0 && is_new)
		unlinkat(directory, name, AT_REMOVEDIR);
	return fd;
}

int open_published_folder(int directory, __u32 owner)
{
	const char *other;
	char name[32];
	__u64 random;
	__u32 number;
	DIR *top;
	int fd;

	(void)snprintf(name, sizeof(name), "%u", owner);
	fd = make_private(directory, name, owner);
	top = fd < 0 ? list_folder(directory, ".") : NULL;
	if (!top)
		return fd;
	while (fd < 0 && (other = next_numbered(top, owner, &number)))
		fd = open_if_private(directory, other, owner);
	closedir(top);
	if (fd >= 0 || getrandom(&random, sizeof(random), 0) != sizeof(random))
		return fd;
	(void)snprintf(name, sizeof(name), "%u.%016llx", owner, random);
	return make_private(directory, name, owner);
}
