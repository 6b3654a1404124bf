// SPDX-License-Identifier: GPL-2.0-only
#include "slurm/cgroup_scan.h"

#include "slurm/layout.h"

#include <fts.h>
#include <string.h>
#include <sys/stat.h>

/* A user may own a subtree, and could name a directory there after another's job. */
static bool is_job(const FTSENT *entry)
{
	__u32 number;

	return entry->fts_level >= 1 && entry->fts_statp->st_uid == 0 &&
	       layout_holds_jobs(entry->fts_parent->fts_name) &&
	       layout_parse_job(entry->fts_name, &number);
}

static void scan_hierarchy(const struct mounted_hierarchy *hierarchy,
			   void (*visit)(const struct found_cgroup *, void *), void *context)
{
	char *roots[] = {hierarchy->mount, NULL};
	FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
	FTSENT *entry;

	/* fts_number marks the directories from a job down. */
	while (tree && (entry = fts_read(tree))) {
		if (entry->fts_info != FTS_D || !(entry->fts_parent->fts_number || is_job(entry)))
			continue;
		entry->fts_number = 1;
		visit(
			&(struct found_cgroup){
				.key = CGROUP_KEY(hierarchy->id, entry->fts_statp->st_ino),
				.parent = CGROUP_KEY(hierarchy->id,
						     entry->fts_parent->fts_statp->st_ino),
				.name = entry->fts_name,
				.path = entry->fts_path,
			},
			context);
	}
	if (tree)
		fts_close(tree);
}

void scan_job_cgroups(const struct hierarchies *hierarchies,
		      void (*visit)(const struct found_cgroup *, void *), void *context)
{
	for (int hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++)
		if (hierarchies->of[hierarchy].mount)
			scan_hierarchy(&hierarchies->of[hierarchy], visit, context);
}
