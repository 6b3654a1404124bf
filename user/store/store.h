/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where the daemon's recordings lie, on a node and where they are published:
 *
 *   DIRECTORY/UID/SHARD/RAW_ID.RUN.START.ID@NODE.shmwatch
 *
 * ID is as users know it (123, 123_4, 123+1), SHARD is its number over 1000, and START is in
 * seconds since 1970. Where another user has taken the name UID, it is UID.RANDOM.
 */
#pragma once

#include "slurm/job_id.h"

#include <sys/stat.h>

#define DEFAULT_DIRECTORY "/var/lib/shmwatch"
#define STATE_FOLDER "state"
/* Has a link, named for the node, to the directory of the daemon that runs there. */
#define LINK_DIRECTORY "/run/shmwatch"
/* The user and the group that NFS makes of root. */
#define NOBODY 65534

struct recording_name {
	__u32 owner;
	__u32 raw_id;
	__u32 run;
	__u64 start;
	struct job_id id;
	char node[NODE_NAME_SIZE];
};

/* To be freed. The path is from the directory. */
char *recording_file_name(const struct recording_name *name);
char *recording_path(const struct recording_name *name);
char *node_link_path(const char *node);
__u32 recording_shard(const struct recording_name *name);

/* Fills in all but the owner. False if it is no such name. */
bool parse_recording_name(const char *file_name, struct recording_name *name);

struct store_search {
	__u32 owner; /* NO_JOB here, or for the shard, means all */
	__u32 shard;
	/* May be NULL. It is asked first, as a stat is slow on a shared filesystem. */
	bool (*wants)(const struct recording_name *name, void *context);
	/* The path is from the directory. */
	void (*visit)(const struct recording_name *name, const char *path,
		      const struct stat *status, void *context);
	void (*after_shard)(void *context); /* may be NULL */
	void *context;
	/* A shard to which nothing has been published since then, in seconds, is passed over. */
	__u64 published_since;
	/* Any user's own files are trusted. Root reads as that user where NFS would refuse it. */
	bool is_across_users;
};

/*
 * Any user can write in a published directory, so a file and its folders must be root's, the
 * directory's owner's, or those of the user whom the folder is named for. An ordinary user is shown
 * no other user's. What fails this, or cannot be read, is passed over. Gives how many users'
 * folders could not be read.
 */
size_t for_each_recording(int directory, const struct store_search *search);

/* For a thread that acts as that user. It is made if need be. -1, with errno set, on failure. */
int open_published_folder(int directory, __u32 owner);

/* Opens a directory in another, through no link, having made it if `mode` is not 0. Else -1. */
int open_folder(int parent, __u32 number, unsigned int mode);
