// SPDX-License-Identifier: GPL-2.0-only
#include "epilog/job_output.h"

#include "base/files.h"
#include "findings/words.h"
#include "record/reader.h"
#include "replay/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* It comes at the script's start, after at most the node's facts and Slurm's own processes. */
#define MOST_RECORDS_BEFORE 100000
#define TAIL_SIZE_SEARCHED (64 << 10)

void read_job_output(const struct found_file *recording, struct job_output *output)
{
	struct stat status;
	FILE *file = input_open(recording->path, &recording->status, false, &status);
	struct reader *reader = file ? reader_open(file, NULL) : NULL;
	const union record *record;
	struct text path = {0};

	for (int i = 0; reader && i < MOST_RECORDS_BEFORE && (record = reader_next(reader)); i++) {
		if (record->header.type != RECORD_JOB_OUTPUT || record->header.step != STEP_BATCH)
			continue;
		(void)snprintf(output->path, PATH_MAX, "%s",
			       record_full_path(&record->path, &path));
		output->inode = record->path.identity.inode;
		output->owner = record->path.identity.owner;
		break;
	}
	if (reader)
		reader_close(reader);
	text_free(&path);
}

/* Slurm may run an Epilog twice. */
static bool has_note(int fd, off_t size, const char *note)
{
	static char tail[TAIL_SIZE_SEARCHED];
	ssize_t length = pread(fd, tail, sizeof(tail), size - (off_t)min_u64(size, sizeof(tail)));

	return length > 0 && memmem(tail, length, note, strcspn(note, "\n"));
}

/*
 * Gives why not, or NULL. O_PATH opens no FIFO or device. The device is not compared, as stat and
 * the kernel give different ones on btrfs.
 */
static const char *append(int handle, const struct job_output *output, const char *note)
{
	char *same = formatted("/proc/self/fd/%d", handle), *text = formatted("\n%s", note);
	const char *why_not = NULL;
	struct stat status;
	int fd = -1;

	if (fstat(handle, &status) || !S_ISREG(status.st_mode) || status.st_ino != output->inode ||
	    status.st_uid != output->owner)
		why_not = "it is not the file that the job wrote to";
	else if ((fd = open(same, O_RDWR | O_APPEND | O_NONBLOCK | O_CLOEXEC)) < 0 ||
		 (!has_note(fd, status.st_size, note) && !write_all(fd, text, strlen(text))))
		why_not = strerror(errno);
	/* NFS tells of a full disk only here. */
	if (fd >= 0 && close(fd))
		why_not = strerror(errno);
	free(text);
	free(same);
	return why_not;
}

void append_to_output(const struct job_output *output, const char *note)
{
	int handle = open(output->path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	const char *why_not = handle < 0 ? strerror(errno) : append(handle, output, note);

	if (why_not)
		say("the verdict is not added to %s: %s", name_word(output->path), why_not);
	if (handle >= 0)
		close(handle);
}
