/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where the daemon's recordings lie, on a node and where they are published:
 *
 *   DIRECTORY/UID/SHARD/RAW_ID.RUN.START.ID@NODE.shmwatch
 *
 * ID is as users know it (123, 123_4, 123+1), SHARD is its number over 1000, and START is in
 * seconds since 1970.
 */
#pragma once

#include "slurm/job_id.h"

#define DEFAULT_DIRECTORY "/var/lib/shmwatch"
#define STATE_FOLDER "state"
/* Has a link, named for the node, to the directory of the daemon that runs there. */
#define LINK_DIRECTORY "/run/shmwatch"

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

/* NO_JOB for `owner` or `shard` means all. What cannot be read is passed over. */
typedef void recording_visitor(const struct recording_name *name, void *context);
void for_each_recording(int directory, __u32 owner, __u32 shard, recording_visitor *visit,
			void *context);

/* Opens a directory in another, through no link, having made it if `mode` is not 0. Else -1. */
int open_folder(int parent, __u32 number, unsigned int mode);
