// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the daemon's directory within its limits of size and age. */
#include "daemon/disk.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* It deletes a little more than it must, so that it need not look again at once. */
#define PERCENT_TO_KEEP 90

struct kept {
	__u64 modified;
	__u64 bytes;
	struct recording_name name;
};

struct sweep {
	struct disk *disk;
	struct kept *finished;
	size_t count;
	__u64 used;
};

static bool remove_mark(const struct disk *disk, const char *mark,
			const struct recording_name *name)
{
	char *marked = mark_name(mark, name);
	bool removed = !unlinkat(disk->state_fd, marked, 0);

	free(marked);
	return removed;
}

static void weigh(const struct recording_name *name, void *context)
{
	struct sweep *sweep = context;
	int fd = disk_open_recording(sweep->disk, name, O_PATH);
	char *open = mark_name(OPEN_MARK, name);
	struct stat status;

	if (fd >= 0 && !fstat(fd, &status)) {
		__u64 bytes = max_u64(status.st_size, status.st_blocks * 512ULL);

		sweep->used += bytes;
		if (faccessat(sweep->disk->state_fd, open, F_OK, 0))
			*APPEND(sweep->finished, sweep->count) = (struct kept){
				status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec, bytes,
				*name};
	}
	if (fd >= 0)
		close(fd);
	free(open);
}

/* The way to it has just been seen to be root's. Its folders go too, once they are empty. */
static bool delete_recording(struct disk *disk, const struct recording_name *name)
{
	char *path = recording_path(name), *slash;
	bool deleted = !unlinkat(disk->fd, path, 0);

	while ((slash = strrchr(path, '/'))) {
		*slash = '\0';
		unlinkat(disk->fd, path, AT_REMOVEDIR);
	}
	if (deleted && remove_mark(disk, UNPUBLISHED_MARK, name))
		say("the recording of job %u was deleted to meet the limits before it could be "
		    "published",
		    name->raw_id);
	free(path);
	return deleted;
}

void enforce_limits(struct disk *disk, __u64 wanted)
{
	__u64 time = read_clock(CLOCK_REALTIME), room = disk->limits.bytes / 100 * PERCENT_TO_KEEP;
	struct sweep sweep = {.disk = disk};

	for_each_recording(disk->fd, NO_JOB, NO_JOB, weigh, &sweep);
	if (sweep.count)
		qsort(sweep.finished, sweep.count, sizeof(*sweep.finished), compare_u64);
	for (size_t i = 0; i < sweep.count; i++) {
		const struct kept *oldest = &sweep.finished[i];

		if (sweep.used + wanted <= room && oldest->modified + disk->limits.age > time)
			break;
		if (delete_recording(disk, &oldest->name)) {
			sweep.used -= oldest->bytes;
			disk->deleted++;
		}
	}
	disk->used = sweep.used;
	disk->swept_in_vain = sweep.used + wanted > room ? now() : 0;
	free(sweep.finished);
}

struct sweep_task {
	struct task task;
	struct disk *disk;
};

static void run_sweep(struct task *task)
{
	enforce_limits(((struct sweep_task *)task)->disk, 0);
}

void disk_sweep(struct disk *disk)
{
	struct sweep_task *work = allocate(sizeof(*work));

	*work = (struct sweep_task){{.run = run_sweep, .size = sizeof(*work)}, disk};
	worker_add(&disk->worker, &work->task);
}
