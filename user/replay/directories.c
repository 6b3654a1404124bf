// SPDX-License-Identifier: GPL-2.0-only
#include "replay/directories.h"

#include "record/encoding.h"
#include "store/store.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* By its first bytes, as clush and --record give recordings any name. */
static bool is_recording(const char *path)
{
	char start[SIGNATURE_SIZE];
	struct stat status;
	int fd = !lstat(path, &status) && S_ISREG(status.st_mode)
			 ? open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)
			 : -1;
	bool is = fd >= 0 && read(fd, start, sizeof(start)) == sizeof(start) &&
		  !memcmp(start, FILE_SIGNATURE, sizeof(start));

	if (fd >= 0)
		close(fd);
	return is;
}

bool list_recordings(const char *directory, char ***paths, size_t *count)
{
	struct dirent **entries = NULL;
	int entry_count = scandir(directory, &entries, NULL, versionsort);
	size_t before = *count;

	for (int i = 0; i < entry_count; i++) {
		char *path = formatted("%s/%s", directory, entries[i]->d_name);

		if (*entries[i]->d_name != '.' && is_recording(path))
			*APPEND(*paths, *count) = path;
		else
			free(path);
		free(entries[i]);
	}
	free(entries);
	return *count > before;
}

struct listing {
	struct job_ranges *ids;
	size_t most;
};

static bool is_new_job(const struct recording_name *name, void *context)
{
	const struct listing *listing = context;

	return listing->ids->count <= listing->most &&
	       !(listing->ids->count && job_ranges_have(listing->ids, name->raw_id, &name->id));
}

static void add_job(const struct recording_name *name, const char *path, const struct stat *status,
		    void *context)
{
	struct job_ranges *ids = ((struct listing *)context)->ids;

	(void)path, (void)status;
	*APPEND(ids->list, ids->count) =
		(struct job_range){job_id_of(name->id.number, NULL), NO_PART, 0};
}

bool list_recorded_jobs(const char *directory, struct job_ranges *ids, size_t most)
{
	const struct store_search search = {.owner = NO_JOB,
					    .shard = NO_JOB,
					    .wants = is_new_job,
					    .visit = add_job,
					    .context = &(struct listing){ids, most}};
	int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0) {
		for_each_recording(fd, &search);
		close(fd);
	}
	return ids->count <= most;
}
