// SPDX-License-Identifier: GPL-2.0-only
#include "capture/removal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/shm.h>
#include <unistd.h>

#define REPLACED "it has been replaced"
#define IN_USE "a process has just begun to use it"

/*
 * No call unlinks by inode. So it is first moved to a name that no program will write to, and if
 * what was moved is another file, that goes back.
 */
static const char *unlink_if_same(const struct named_file *file)
{
	struct stat moved;
	char aside[64];

	(void)snprintf(aside, sizeof(aside), ".shmwatch-clean.%d.%llu", getpid(), now());
	if (renameat2(file->directory, file->name, file->directory, aside, RENAME_NOREPLACE))
		return strerror(errno);
	if (!fstatat(file->directory, aside, &moved, AT_SYMLINK_NOFOLLOW) &&
	    is_same_file(&moved, &file->status))
		return unlinkat(file->directory, aside, 0) ? strerror(errno) : NULL;
	return renameat2(file->directory, aside, file->directory, file->name, RENAME_NOREPLACE)
		       ? REPLACED
		       " twice, and the first of those is now .shmwatch-clean.* beside it"
		       : REPLACED;
}

const char *remove_file(const struct named_file *file)
{
	int fd = open_named_file(file);
	const char *why_not = IN_USE;
	sigset_t all, before;

	if (fd < 0)
		return errno == ESTALE ? REPLACED : strerror(errno);
	/* Whoever opens a leased file has SIGIO sent to us. And Ctrl-C must not leave it aside. */
	(void)signal(SIGIO, SIG_IGN);
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	/* The kernel grants this only while nothing else has the file open or mapped. */
	if (!fcntl(fd, F_SETLEASE, F_WRLCK) || errno != EAGAIN)
		why_not = unlink_if_same(file);
	close(fd);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return why_not;
}

const char *remove_sysv(const struct item *item)
{
	int id = (int)item->key.inode;
	struct shmid_ds status;

	if (shmctl(id, IPC_STAT, &status))
		return strerror(errno);
	/* Ids come round again. */
	if (status.shm_segsz != item->bytes || status.shm_perm.uid != item->owner ||
	    (__u64)status.shm_ctime > item->origin.left_at)
		return REPLACED;
	if (status.shm_nattch)
		return IN_USE;
	return shmctl(id, IPC_RMID, NULL) ? strerror(errno) : NULL;
}
