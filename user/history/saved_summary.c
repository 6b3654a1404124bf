// SPDX-License-Identifier: GPL-2.0-only
#include "history/saved_summary.h"

#include "base/files.h"
#include "record/summary.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* For the recording of a job that deleted a file, which is published only when that job ends. */
#define WAIT_FOR_DELETER (SECOND * 3600 * 24)

static bool read_summary_at(int directory, const char *path, const struct stat *status,
			    struct record_summary *summary)
{
	int fd = openat(directory, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	bool has = fd >= 0 && read_summary(fd, status->st_size, summary);

	if (fd >= 0)
		close(fd);
	return has;
}

bool read_own_summary(int directory, const struct found_file *recording,
		      struct record_summary *summary)
{
	return read_summary_at(directory, recording->path, &recording->status, summary);
}

const struct found_file *published_copy(const struct found *recordings)
{
	for (size_t i = 0; i < recordings->count; i++)
		if (recordings->files[i].status.st_uid)
			return &recordings->files[i];
	return NULL;
}

static __u64 total_bytes(const struct found *recordings)
{
	__u64 total = 0;

	for (size_t i = 0; i < recordings->count; i++)
		total += recordings->files[i].status.st_size;
	return total;
}

/* To be freed; NULL if none is published. */
static char *summary_path(const struct found *recordings)
{
	const struct found_file *published = published_copy(recordings);
	__u64 start = NEVER;

	for (size_t i = 0; i < recordings->count; i++)
		start = min_u64(start, recordings->files[i].name.start);
	if (!published)
		return NULL;
	return formatted("%.*s.%u.%u.%llu.summary",
			 (int)(basename(published->path) - published->path), published->path,
			 published->name.raw_id, published->name.run, start);
}

bool load_summary(int directory, const struct found *recordings, struct record_summary *summary)
{
	char *path = summary_path(recordings);
	struct stat status;
	bool has = path && !fstatat(directory, path, &status, AT_SYMLINK_NOFOLLOW) &&
		   read_summary_at(directory, path, &status, summary) &&
		   summary->input_bytes == total_bytes(recordings);

	free(path);
	return has;
}

void save_summary(const struct found *recordings, struct record_summary summary)
{
	char *path = summary_path(recordings);
	struct text bytes = {0};
	struct writer writer;

	summary.input_bytes = total_bytes(recordings);
	writer_open(&writer, &bytes);
	writer_end_with_summary(&writer, &summary);
	if (path && geteuid() &&
	    !(summary.seeks_deleter &&
	      read_clock(CLOCK_REALTIME) < summary.ended + WAIT_FOR_DELETER))
		replace_file(path, bytes.bytes, bytes.length, 0400);
	writer_free(&writer);
	text_free(&bytes);
	free(path);
}
