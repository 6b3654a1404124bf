// SPDX-License-Identifier: GPL-2.0-only
#include "check/survey.h"

#include "capture/refusals.h"
#include "slurm/cgroup_scan.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

bool tell(enum mark mark, const char *subject, const char *format, ...)
{
	static const char *const marks[] = {"ok", "note", "FAILED"};
	struct text line = {0};
	va_list arguments;

	va_start(arguments, format);
	text_add_vformat(&line, format, arguments);
	va_end(arguments);
	printf("%-6s  %-21s  %s\n", marks[mark], subject, text_string(&line));
	(void)fflush(stdout);
	text_free(&line);
	return mark != MARK_FAILED;
}

void survey_kernel(void)
{
	struct utsname system;

	uname(&system);
	tell(kernel_is_locked_down() ? MARK_FAILED : MARK_OK, "kernel",
	     "Linux %s on %s, pages of %ld KiB%s%s", system.release, system.machine,
	     sysconf(_SC_PAGESIZE) >> 10, kernel_is_locked_down() ? ", locked down" : "",
	     selinux_is_enforcing() ? ", SELinux enforcing" : "");
}

static void keep_first_job(const struct found_cgroup *cgroup, void *context)
{
	char **path = context;

	if (!*path)
		*path = escaped(cgroup->path);
}

void survey_cgroups(const struct hierarchies *hierarchies)
{
	bool has_v1 = false, has_v2 = hierarchies->of[HIERARCHY_UNIFIED].mount;
	char *job = NULL;

	for (int hierarchy = 0; hierarchy < HIERARCHY_UNIFIED; hierarchy++)
		has_v1 |= hierarchies->of[hierarchy].mount != NULL;
	scan_job_cgroups(hierarchies, keep_first_job, &job);
	tell(MARK_OK, "cgroups", "%s; %s%s", has_v1 ? has_v2 ? "hybrid" : "v1" : "v2",
	     job ? "jobs lie as in " : "no job is here just now, to show their layout",
	     job ? job : "");
	free(job);
}
