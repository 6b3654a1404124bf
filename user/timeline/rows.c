// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/rows.h"

const char *const event_names[EVENT_TYPE_COUNT] = {
	[EVENT_JOB_START] = "job_start", [EVENT_JOB_END] = "job_end",
	[EVENT_FORK] = "fork",		 [EVENT_EXEC] = "exec",
	[EVENT_EXIT] = "exit",		 [EVENT_CREATE] = "create",
	[EVENT_RESIZE] = "resize",	 [EVENT_FREE] = "free",
	[EVENT_MMAP] = "mmap",		 [EVENT_MUNMAP] = "munmap",
	[EVENT_UNLINK] = "unlink",	 [EVENT_CONNECT_START] = "connect_start",
	[EVENT_CONNECT] = "connect",	 [EVENT_OOM_KILL] = "oom_kill",
	[EVENT_LISTEN] = "listen",	 [EVENT_ERROR] = "error",
	[EVENT_SIGNAL] = "signal",	 [EVENT_LOST] = "lost",
};

bool event_is_failure(const struct event *event)
{
	return event->error || (event->status != UNKNOWN && event->status) ||
	       event->type == EVENT_OOM_KILL;
}
