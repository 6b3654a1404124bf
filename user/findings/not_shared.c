// SPDX-License-Identifier: GPL-2.0-only
/*
 * not-shared: a master made a segment and deleted its name, and none of its workers ever mapped it.
 * No call fails, and a segment with one mapper is common, so the workers must be plain to see.
 */
#include "findings/rules.h"

#include "findings/runtimes.h"

/* The workers must get to the array, and a runtime that compiles as it goes takes its time. */
#define WINDOW (10 * SECOND)
#define SEMAPHORE_SIZE 32

/* The last count of a process's namesakes, which holds until processes come or go. */
struct namesakes {
	__u64 changes;
	__u32 of;
	__u64 all;
	__u64 in_other_steps;
};

static void explain(struct inquiry *inquiry, const struct fault *fault, struct finding *finding)
{
	const struct event *unlink = &fault->last.event;
	const struct runtime *runtime = runtime_of(unlink->name);
	bool one = fault->count == 1;

	/* It rests on what was not seen. */
	if (lost_events(&inquiry->summary) || inquiry->summary.only_some_steps) {
		finding->severity = WARNING;
		finding->is_doubtful = true;
	}
	add_sentence(
		&finding->message,
		"%s created %s (%s%s) and removed %s before any of its %s on this node had mapped "
		"%s, so they cannot see the data.",
		who(unlink), counted(fault->count, runtime->noun), one ? "" : "the last was ",
		name_word(unlink->name), one ? "its name" : "their names",
		counted(fault->workers, "worker"), one ? "it" : "them");
	add_sentence(
		&finding->advice, "%s",
		runtime->if_not_shared
			? runtime->if_not_shared
			: "Have every worker map the segment before its name is removed, and check "
			  "that the program counts them as being on its node.");
}

static const struct fault_kind unshared = {
	"not-shared",
	FAINT,
	.stays_open = true,
	.explain = explain,
};

static void count_namesakes(struct inquiry *inquiry, struct namesakes *count,
			    const struct suspect *master)
{
	if (count->of == master->pid && count->changes == inquiry->blame.changes)
		return;
	*count = (struct namesakes){.changes = inquiry->blame.changes, .of = master->pid};
	for (struct suspect *other = inquiry->blame.suspects; other; other = other->hh.next) {
		if (other != master && !strcmp(other->comm, master->comm)) {
			count->all++;
			count->in_other_steps += other->step != master->step;
		}
	}
}

static void on_unlink(struct inquiry *inquiry, struct namesakes *namesakes,
		      const struct event *event)
{
	const struct segment_row *life = event->life;
	const struct suspect *master;
	struct fault *fault;
	bool attached_by_name;
	__u64 workers;

	if (!life || life->mappers != 1 || !life->mappings || life->unlinked == UNKNOWN ||
	    life->creator_pid != event->process.pid || event->bytes == SEMAPHORE_SIZE)
		return;
	/* It went through the motions of joining in, as one participant among none. */
	attached_by_name = life->map_calls > 1;
	master = find_suspect(inquiry, event->process.pid);
	if (!master || (master->has_shared && !attached_by_name))
		return;
	count_namesakes(inquiry, namesakes, master);
	workers = master->workers;
	if (!workers)
		workers = attached_by_name ? namesakes->all : namesakes->in_other_steps;
	fault = workers ? note_fault(inquiry, &unshared, event) : NULL;
	if (fault) {
		fault->window = WINDOW;
		fault->workers = workers;
	}
}

/* A descriptor may be passed on, or a child forked, after the name has gone. */
static void on_mmap(struct inquiry *inquiry, const struct event *event)
{
	struct suspect *creator;

	if (event->life->mappers != 2 || event->life->creator_pid == event->process.pid)
		return;
	creator = find_suspect(inquiry, event->life->creator_pid);
	if (!creator)
		return;
	creator->has_shared = true;
	if (event->life->unlinked != UNKNOWN)
		withdraw_fault(creator, &unshared);
}

/* A worker is one that the master started, or one of its own kind; a launcher is neither. */
static void on_connect(struct inquiry *inquiry, const struct event *event)
{
	const struct event *listen =
		event->error ? NULL : find_listener(inquiry->site, event->remote.port);
	struct suspect *master, *worker;

	if (!listen || listen->of.job != event->of.job ||
	    listen->process.pid == event->process.pid ||
	    !is_own_address(inquiry, 0, &event->remote))
		return;
	master = find_suspect(inquiry, event->process.pid);
	worker = find_suspect(inquiry, listen->process.pid);
	if (master && worker && worker->master != master->pid &&
	    strcmp(worker->comm, "srun") != 0 &&
	    (worker->started > master->started || !strcmp(worker->comm, master->comm))) {
		worker->master = master->pid;
		master->workers++;
	}
}

static void on_event(struct inquiry *inquiry, void *state, const struct event *event)
{
	if (event->type == EVENT_UNLINK)
		on_unlink(inquiry, state, event);
	else if (event->type == EVENT_MMAP)
		on_mmap(inquiry, event);
	else
		on_connect(inquiry, event);
}

const struct rule not_shared_rule = {
	.state_size = sizeof(struct namesakes),
	.events = BIT(EVENT_UNLINK) | BIT(EVENT_MMAP) | BIT(EVENT_CONNECT),
	.on_event = on_event,
};
