// SPDX-License-Identifier: GPL-2.0-only
#include "slurm/layout.h"

#include "base/files.h"

#include <stdlib.h>
#include <string.h>

static bool is_numbered(const char *name, const char *prefix, __u32 *number)
{
	const char *rest = scan_u32(after_prefix(name, prefix), number);

	return rest && !*rest;
}

bool layout_holds_jobs(const char *name)
{
	static const char scope[] = "slurmstepd.scope";
	size_t length = strlen(name);
	__u32 uid;

	return is_numbered(name, "uid_", &uid) ||
	       (length >= strlen(scope) && !strcmp(name + length - strlen(scope), scope));
}

bool layout_parse_job(const char *name, __u32 *number)
{
	char sluid[SLUID_LENGTH + 1];

	if (is_numbered(name, "job_", number))
		return *number && *number != NO_JOB;
	*number = 0;
	return scan_sluid(name, sluid) && !strcmp(name, sluid);
}

__u32 layout_parse_step(const char *name)
{
	__u32 step;
	const char *rest = scan_step(after_prefix(name, "step_"), &step);

	return rest && !*rest ? step : NO_STEP;
}

__u32 layout_parse_title(const char *title)
{
	const char *rest;
	__u32 job, step;

	rest = scan_u32(after_prefix(title, "slurmstepd: ["), &job);
	rest = rest && *rest == '.' ? scan_step(rest + 1, &step) : NULL;
	/* "[123.extern stepmgr]" is a slurmstepd; "[123.extern:namespace]" is a helper. */
	return rest && (*rest == ']' || *rest == ' ') && job != NO_JOB ? job : 0;
}

__u32 layout_job_of_daemon(__u32 pid)
{
	char *name = formatted("%u/cmdline", pid);
	struct text title = {0};
	__u32 job;

	read_file(&title, "/proc", name);
	job = layout_parse_title(text_string(&title));
	text_free(&title);
	free(name);
	return job;
}

bool layout_is_of_other_node(const char *path, const char *node)
{
	const char *end = strstr(path, "_slurmstepd.scope"), *start = end;

	while (start && start > path && start[-1] != '/')
		start--;
	if (!end && (start = strstr(path, "/slurm_"))) {
		start += strlen("/slurm_");
		end = strchrnul(start, '/');
	}
	return end && after_prefix(start, node) != end;
}
