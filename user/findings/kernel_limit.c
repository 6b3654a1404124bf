// SPDX-License-Identifier: GPL-2.0-only
/* kernel-limit: a call on shared memory failed for a limit that is not the job's memory. */
#include "findings/rules.h"

#include <errno.h>

static const struct limit {
	const char *name;
	const char *unit; /* NULL for bytes */
	const char *what;
	const char *advice;
} limits[RESOURCE_COUNT] = {
	[RESOURCE_MAP_COUNT] =
		{"vm.max_map_count", "mapping", "one process may have",
		 "Unmap or copy what it keeps, as each shared tensor or array takes a "
		 "mapping, or ask the administrators to raise vm.max_map_count."},
	[RESOURCE_ADDRESS_SPACE] =
		{"ulimit -v", NULL, "one process may have mapped, used or not",
		 "Raise it with `ulimit -v unlimited`. Slurm may have set it, by "
		 "VSizeFactor or from the shell that submitted the job."},
	[RESOURCE_SHMMNI] = {"kernel.shmmni", "System V segment", "the node may have",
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
	[RESOURCE_OPEN_FILES] =
		{"ulimit -n", "open file", "one process may have",
		 "Close or copy what it keeps, as each shared tensor or array takes a "
		 "descriptor, or raise the limit with `ulimit -n hard`."},
	[RESOURCE_FILE_SIZE] = {"ulimit -f", NULL, "one file may take",
				"Raise it with `ulimit -f unlimited`."},
	[RESOURCE_HUGE_PAGES] = {"vm.nr_hugepages", NULL, NULL,
				 "Turn the program's huge pages off, or ask the administrators to "
				 "reserve more with vm.nr_hugepages."},
};

static void explain(struct inquiry *inquiry, const struct fault *fault, struct finding *finding)
{
	const struct limit *limit = &limits[fault->shortage.resource];
	const struct event *failed = &fault->last.event;
	__u64 most = fault->shortage.limit;

	(void)inquiry;
	if (limit->what)
		add_sentence(&finding->message, "the job ran into %s, by which %s only %s.",
			     limit->name, limit->what,
			     limit->unit ? counted(most, limit->unit) : size_word(most));
	else
		add_sentence(&finding->message, "the node had too few huge pages (%s).",
			     limit->name);
	add_sentence(&finding->message, "%s got %s from %s for %s.", who(failed),
		     errno_word(failed->error), failed->detail, name_word(failed->name));
	add_sentence(&finding->advice, "%s More `--mem` will not help.", limit->advice);
}

static const struct fault_kind reached = {"kernel-limit", SERIOUS, .explain = explain};
/* Libraries try huge pages first, and fall back. */
static const struct fault_kind no_huge_pages = {"kernel-limit", FAINT, .explain = explain};

static void on_event(struct inquiry *inquiry, void *state, const struct event *event)
{
	struct shortage shortage = {0};
	struct fault *fault;

	(void)state;
	if (event->source->header.type == RECORD_CALL_FAILED)
		shortage = event->source->failure.shortage;
	else if (event->error == EMFILE)
		shortage =
			(struct shortage){event->source->path.open_files, 0, RESOURCE_OPEN_FILES};
	if (shortage.resource >= RESOURCE_COUNT || !limits[shortage.resource].name)
		return;
	fault = note_fault(inquiry,
			   shortage.resource == RESOURCE_HUGE_PAGES ? &no_huge_pages : &reached,
			   event);
	if (fault)
		fault->shortage = shortage;
}

const struct rule kernel_limit_rule = {.events = BIT(EVENT_ERROR), .on_event = on_event};
