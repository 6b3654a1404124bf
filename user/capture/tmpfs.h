/* SPDX-License-Identifier: GPL-2.0-only */
/* The files of every tmpfs and hugetlbfs. No other filesystem is entered: it may never answer. */
#pragma once

#include "base/files.h"
#include "inventory/inventory.h"

#include <sys/types.h>

/* Of one filesystem. */
#define MAX_WALK_ENTRIES (1U << 22)
#define MAX_WALK_DEPTH 256

struct tmpfs_file {
	struct item_key key;
	const char *kind;
	const char *path;
	size_t path_length;
	__u32 owner;
	__u32 links;
	__u64 bytes;
	__u64 resident;
	__u64 touched; /* as in struct item */
	mode_t mode;
};

typedef void file_visitor(void *context, const struct tmpfs_file *file);

/*
 * A walk keeps nothing of a file, and gives false if it met a bound. The first takes what a process
 * sees, but for the devices in `walked`; the second, one of the node's own filesystems.
 */
bool walk_all_tmpfs(const char *proc_directory, struct seen_set *walked, file_visitor *visit,
		    void *context);
bool walk_tmpfs(__u32 device, file_visitor *visit, void *context);

/* An item's file, found by its name through no link. */
struct named_file {
	int directory;
	const char *name; /* within that */
	struct stat status;
};

typedef void name_visitor(void *context, struct item *item, const struct named_file *file);

/* Visits each file that is still under its name, and that `wants` takes, unless that is NULL. */
void visit_by_name(struct inventory *files, bool (*wants)(const struct item *), name_visitor *visit,
		   void *context);

/* To read. -1, with errno set, on failure: ESTALE if another file has taken the name. */
int open_named_file(const struct named_file *file);

/* Sets `resident` in each file that is still under its name; in the other files, to UNKNOWN. */
void measure_files(struct inventory *files);

/* As the kernel writes a device number, which is not as stat does. */
__u32 kernel_device(dev_t device);
