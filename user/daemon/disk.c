// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/disk.h"

#include "base/files.h"
#include "record/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define BETWEEN_COMPLAINTS (60 * SECOND)
#define HANG_TIME (5 * SECOND)

bool disk_open(struct disk *disk, const char *path, const char *node, struct disk_limits limits)
{
	*disk = (struct disk){.retention = {.directory = &disk->directory,
					    .limits = limits,
					    .busy_since = &disk->worker.busy_since}};
	if (!directory_open(&disk->directory, path, node))
		return false;
	retention_announce(&disk->retention);
	return true;
}

static void check_for_hang(__u64 busy_time, const char *path, bool *has_hung)
{
	bool hangs = busy_time >= HANG_TIME;

	if (hangs && !*has_hung)
		say("%s has not answered for %llu s, and recordings wait for it; check its "
		    "filesystem",
		    path, HANG_TIME / SECOND);
	else if (!hangs && *has_hung)
		say("%s answers again", path);
	*has_hung = hangs;
}

void disk_check(struct disk *disk)
{
	check_for_hang(worker_busy_time(&disk->worker), disk->directory.path, &disk->hangs);
	if (disk->publisher)
		check_for_hang(publisher_busy_time(disk->publisher), disk->publisher->path,
			       &disk->publishing_hangs);
}

static bool write_counted(struct disk_file *file, const char *bytes, size_t size)
{
	file->disk->retention.used += size;
	return write_all(file->fd, bytes, size);
}

static void close_file(struct disk_file *file)
{
	int error = errno;

	if (file->fd >= 0)
		close(file->fd);
	file->fd = -1;
	errno = error;
}

/* Tried at each write, as room may have been made, or the file or its mark deleted. */
static bool make_file(struct disk_file *file)
{
	struct directory *directory = &file->disk->directory;

	if (!directory_restore(directory) || !directory_mark(directory, OPEN_MARK, &file->name))
		return false;
	if (file->fd >= 0 && directory_has(directory, &file->name, file->fd))
		return true;
	if (file->fd >= 0) {
		say("the recording of job %u was deleted while it ran, and goes on in a new file",
		    file->name.raw_id);
		file->has_gap = file->is_damaged = true;
		close_file(file);
	}
	file->fd = directory_open_recording(directory, &file->name, O_WRONLY | O_APPEND | O_CREAT);
	if (file->fd >= 0 && lseek(file->fd, 0, SEEK_END) < (off_t)FILE_HEADER_SIZE &&
	    (ftruncate(file->fd, 0) || !write_counted(file, file->header, FILE_HEADER_SIZE)))
		close_file(file);
	return file->fd >= 0;
}

static void note_drop(struct disk_file *file, __u64 *complained, const char *why,
		      const char *remedy)
{
	file->has_gap = file->is_damaged = true;
	file->disk->dropped_blocks++;
	if (*complained && now() < *complained + BETWEEN_COMPLAINTS)
		return;
	*complained = now();
	say("the recording of job %u is losing events, as others may be: %s: %s; %s",
	    file->name.raw_id, file->disk->directory.path, why, remedy);
}

struct file_task {
	struct task task;
	struct disk_file *file;
	bool is_finished;
	struct job_id id;
	char bytes[];
};

static void append(struct task *task)
{
	struct file_task *work = (struct file_task *)task;
	struct disk_file *file = work->file;
	struct disk *disk = file->disk;

	if (!retention_make_room(&disk->retention, task->size))
		note_drop(file, &disk->complained, "running jobs alone fill --max-disk",
			  "raise it");
	else if (!make_file(file) || !write_counted(file, work->bytes, task->size))
		note_drop(file, &disk->complained, strerror(errno),
			  errno == ENOSPC ? "make room there, or lower --max-disk"
					  : "it and its folders must be root's, and writable");
}

/* Both names are marked meanwhile, so that the next daemon finds it whenever this one dies. */
static void set_id(struct task *task)
{
	struct file_task *work = (struct file_task *)task;
	struct disk_file *file = work->file;
	const struct directory *directory = &file->disk->directory;
	struct recording_name name = file->name;

	name.id = work->id;
	if (directory_mark(directory, OPEN_MARK, &name) &&
	    directory_move(directory, &file->name, &name)) {
		directory_unmark(directory, OPEN_MARK, &file->name);
		file->name.id = name.id;
	} else {
		say("the recording of job %u cannot be renamed (%s), so only that id finds it",
		    name.raw_id, strerror(errno));
		directory_unmark(directory, OPEN_MARK, &name);
	}
}

/* Deletes a file that has no block. One that has may be of a later format, and so stays. */
static bool is_readable(const struct directory *directory, const struct recording_name *name)
{
	int fd = directory_open_recording(directory, name, O_RDONLY);
	struct reader *reader;
	struct stat status;

	if (fd < 0)
		return false;
	if (!fstat(fd, &status) && status.st_size <= (off_t)FILE_HEADER_SIZE)
		directory_delete(directory, name);
	reader = reader_open(or_out_of_memory(fdopen(fd, "r")), NULL);
	return reader && reader_close(reader);
}

static void finish(struct disk *disk, const struct disk_file *file)
{
	const struct directory *directory = &disk->directory;
	bool is_kept = is_readable(directory, &file->name);

	disk->damaged_recordings += is_kept && file->is_damaged;
	disk->lost_recordings += !is_kept;
	if (!is_kept) {
		say("job %u has no recording, as its start could not be kept in %s",
		    file->name.raw_id, directory->path);
	} else if (disk->publisher && !directory_mark(directory, UNPUBLISHED_MARK, &file->name)) {
		/* It stays marked as open, by which the next daemon finds it. */
		say("job %u is not published until the daemon is restarted: %s: %s",
		    file->name.raw_id, directory->path, strerror(errno));
		disk->publisher->failures++;
		return;
	}
	directory_unmark(directory, OPEN_MARK, &file->name);
	if (disk->publisher)
		publisher_wake(disk->publisher);
}

static void end(struct task *task)
{
	struct file_task *work = (struct file_task *)task;

	close_file(work->file);
	if (work->is_finished)
		finish(work->file->disk, work->file);
	free(work->file);
}

struct disk_file *disk_begin(struct disk *disk, const struct recording_name *name,
			     const char *header)
{
	struct disk_file *file = allocate(sizeof(*file));

	file->disk = disk;
	file->name = *name;
	file->fd = -1;
	memcpy(file->header, header, FILE_HEADER_SIZE);
	return file;
}

void disk_append(struct disk_file *file, const char *blocks, size_t size)
{
	static __u64 complained;
	struct file_task *work = allocate(sizeof(*work) + size);

	work->task = (struct task){.run = append, .size = size};
	work->file = file;
	memcpy(work->bytes, blocks, size);
	if (!worker_add(&file->disk->worker, &work->task))
		note_drop(file, &complained, "the disk is too slow, or hangs", "check it");
}

void disk_set_id(struct disk_file *file, const struct job_id *id)
{
	struct file_task *work = allocate(sizeof(*work));

	work->task.run = set_id;
	work->file = file;
	work->id = *id;
	worker_add(&file->disk->worker, &work->task);
}

void disk_end(struct disk_file *file, bool is_finished)
{
	struct file_task *work = allocate(sizeof(*work));

	work->task.run = end;
	work->file = file;
	work->is_finished = is_finished;
	worker_add(&file->disk->worker, &work->task);
}

struct sweep_task {
	struct task task;
	struct disk *disk;
};

static void sweep(struct task *task)
{
	struct disk *disk = ((struct sweep_task *)task)->disk;

	directory_restore(&disk->directory);
	retention_sweep(&disk->retention, 0);
}

void disk_sweep(struct disk *disk)
{
	struct sweep_task *work = allocate(sizeof(*work));

	*work = (struct sweep_task){{.run = sweep, .size = sizeof(*work)}, disk};
	worker_add(&disk->worker, &work->task);
}
