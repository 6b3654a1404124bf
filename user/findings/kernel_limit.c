// SPDX-License-Identifier: GPL-2.0-only
/* kernel-limit: a call failed for a limit that is not the job's memory. */
#include "findings/rules.h"

#include <errno.h>

#define FEWER_TASKS                                                                                \
	"Start fewer threads or processes at once; `OMP_NUM_THREADS` limits those of many "        \
	"libraries."

static const struct limit {
	const char *name;
	const char *unit; /* NULL for bytes */
	const char *what;
	const char *advice;
} limits[RESOURCE_COUNT] = {
	[RESOURCE_MAP_COUNT] =
		{"vm.max_map_count", "mappings", "one process may have",
		 "Unmap or copy what it keeps, as each shared tensor or array takes a "
		 "mapping, or ask the administrators to raise vm.max_map_count."},
	[RESOURCE_ADDRESS_SPACE] =
		{"ulimit -v", NULL, "one process may have an address space of",
		 "Raise it with `ulimit -v unlimited`. Slurm may have set it, by "
		 "VSizeFactor or from the shell that submitted the job."},
	[RESOURCE_SHMMNI] = {"kernel.shmmni", "System V segments", "the node may have",
			     "This is not about disk space. Run fewer ranks on a node, remove old "
			     "segments (`ipcs -m` lists them), or ask the administrators to raise "
			     "kernel.shmmni."},
	[RESOURCE_SHMALL] =
		{"kernel.shmall", NULL, "the node's System V segments may take in all",
		 "This is not about disk space. Remove old segments (`ipcs -m` lists them), "
		 "or ask the administrators to raise kernel.shmall."},
	[RESOURCE_SHMMAX] =
		{"kernel.shmmax", NULL, "one System V segment may take",
		 "Use smaller segments, or ask the administrators to raise kernel.shmmax."},
	[RESOURCE_OPEN_FILES] = {"ulimit -n", "open files", "one process may have",
				 "Close files and sockets after use, or raise the limit with "
				 "`ulimit -n hard`. Each "
				 "shared tensor or array that is kept counts as an open file too, "
				 "so keep a copy instead."},
	[RESOURCE_FILE_SIZE] = {"ulimit -f", NULL, "one file may take",
				"Raise it with `ulimit -f unlimited`."},
	[RESOURCE_USER_TASKS] = {"ulimit -u", "processes and threads",
				 "one user may have on the node",
				 FEWER_TASKS " Or raise the limit with `ulimit -u hard`."},
	[RESOURCE_CGROUP_TASKS] = {"pids.max", "processes and threads", "its cgroup may have",
				   FEWER_TASKS " Or ask the administrators to raise pids.max."},
	[RESOURCE_NODE_TASKS] = {"kernel.threads-max or kernel.pid_max", NULL, NULL, FEWER_TASKS},
	[RESOURCE_HUGE_PAGES] = {"vm.nr_hugepages", NULL, NULL,
				 "Turn the program's huge pages off, or ask the administrators to "
				 "reserve more with vm.nr_hugepages."},
};

static const char *action_word(const struct event *failed)
{
	switch (failed->failed.call) {
	case CALL_CLONE:
		return "start another thread or process";
	case CALL_RECVMSG:
		return "take a file that another process passed to it";
	case CALL_FOR_DESCRIPTOR:
		return "open another file, socket or pipe";
	case CALL_OPEN:
		return phrase("open %s", name_word(failed->name));
	default:
		if (failed->failed.subject == OF_ANONYMOUS)
			return phrase("get %s more memory", size_word(failed->bytes));
		return phrase("call %s%s%s", failed->detail, *failed->name ? " on " : "",
			      name_word(failed->name));
	}
}

static void explain(struct job_analysis *job, const struct failed_call *call,
		    struct finding *finding)
{
	const struct limit *limit = &limits[call->last.event.failed.shortage.resource];
	const struct event *failed = &call->last.event;
	__u64 most = failed->failed.shortage.limit;

	(void)job;
	if (limit->what)
		add_sentence(&finding->message, "the job ran into %s, by which %s only %s.",
			     limit->name, limit->what,
			     limit->unit ? phrase("%s %s", count_word(most), limit->unit)
					 : size_word(most));
	else
		add_sentence(&finding->message, "the node ran out of %s (%s).",
			     failed->failed.call == CALL_CLONE ? "threads" : "huge pages",
			     limit->name);
	add_sentence(&finding->message, "%s could not %s (%s).", who(failed), action_word(failed),
		     errno_word(failed->error));
	add_sentence(&finding->advice, "%s More memory will not help.", limit->advice);
}

static const struct call_kind reached = {CODE_KERNEL_LIMIT, SERIOUS, .explain = explain};
/* Libraries try huge pages first, and fall back. */
static const struct call_kind no_huge_pages = {CODE_KERNEL_LIMIT, OFTEN_IGNORED,
					       .explain = explain};

static void on_event(struct job_analysis *job, void *state, const struct event *event)
{
	__u64 resource = event->failed.shortage.resource;

	(void)state;
	if (resource < RESOURCE_COUNT && limits[resource].name)
		note_failed_call(job, resource == RESOURCE_HUGE_PAGES ? &no_huge_pages : &reached,
				 event);
}

const struct rule kernel_limit_rule = {.events = BIT(EVENT_ERROR), .on_event = on_event};
