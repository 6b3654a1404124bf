// SPDX-License-Identifier: GPL-2.0-only
#include "store/store.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX ".shmwatch"
#define JOBS_IN_A_SHARD 1000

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
	return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Gives `only`, or else the numbers that the directory's entries are named by. */
static __u32 *list_numbers(int directory, __u32 only, size_t *count)
{
	DIR *stream =
		only == NO_JOB ? fdopendir(openat(directory, ".", O_RDONLY | O_CLOEXEC)) : NULL;
	const struct dirent *entry;
	__u32 *numbers = NULL, number;

	*count = 0;
	if (only != NO_JOB)
		*APPEND(numbers, *count) = only;
	while (stream && (entry = readdir(stream))) {
		const char *rest = scan_u32(entry->d_name, &number);

		if (rest && !*rest)
			*APPEND(numbers, *count) = number;
	}
	if (stream)
		closedir(stream);
	return numbers;
}

static void visit_shard(int shard, __u32 owner, recording_visitor *visit, void *context)
{
	struct recording_name name = {.owner = owner};
	DIR *stream = fdopendir(shard);
	const struct dirent *entry;

	while (stream && (entry = readdir(stream)))
		if (parse_recording_name(entry->d_name, &name))
			visit(&name, context);
	if (stream)
		closedir(stream);
}

void for_each_recording(int directory, __u32 owner, __u32 shard, recording_visitor *visit,
			void *context)
{
	size_t owner_count, shard_count;
	__u32 *owners = list_numbers(directory, owner, &owner_count);

	for (size_t i = 0; i < owner_count; i++) {
		int folder = open_folder(directory, owners[i], 0);
		__u32 *shards;

		if (folder < 0)
			continue;
		shards = list_numbers(folder, shard, &shard_count);
		for (size_t j = 0; j < shard_count; j++)
			visit_shard(open_folder(folder, shards[j], 0), owners[i], visit, context);
		free(shards);
		close(folder);
	}
	free(owners);
}
