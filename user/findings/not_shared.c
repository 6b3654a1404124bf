// SPDX-License-Identifier: GPL-2.0-only
/*
 * not-shared: a master made a segment and deleted its name, and none of its workers ever mapped it.
 * No call fails, and a segment with one mapper is common, so the workers must be plain to see.
 */
#include "findings/rules.h"

#include "findings/runtimes.h"

#define SEMAPHORE_SIZE 32

/* The last count of a process's namesakes, which holds until processes come or go. */
struct namesakes {
	__u64 changes;
	__u32 of;
	__u64 all;
	__u64 in_other_steps;
};

/* A living process that is a master or a worker. */
struct member {
	__u32 pid;
	__u64 workers; /* that it has connected to */
	__u32 master;  /* the last to connect to it */
	bool has_shared;
	UT_hash_handle hh;
};

struct sharing {
	struct member *members;
	struct namesakes namesakes;
};

static struct member *member_of(struct sharing *sharing, const struct process_state *process)
{
	struct member *member;

	TABLE_FIND(sharing->members, process->pid, member);
	if (!member) {
		member = allocate(sizeof(*member));
		member->pid = process->pid;
		TABLE_ADD(sharing->members, pid, member);
	}
	return member;
}

static void explain(struct job_analysis *job, const struct failed_call *call,
		    struct finding *finding)
{
	const struct event *unlink = &call->last.event;
	const struct runtime *runtime = runtime_of(unlink->name);
	bool one = call->count == 1;

	for (size_t i = 0; i < ARRAY_SIZE(call->pids) && call->pids[i]; i++)
		cite_process(finding, job, call->pids[i]);
	/* It rests on what was not seen. */
	if (may_lack_segment_events(&job->summary) || job->summary.only_some_steps) {
		finding->severity = WARNING;
		finding->is_doubtful = true;
	}
	add_sentence(
		&finding->message,
		"%s created %s (%s%s) and removed %s before any of its %s on this node had mapped "
		"%s, so they cannot see the data.",
		who(unlink), counted(call->count, runtime->noun), one ? "" : "the last was ",
		name_word(unlink->name), one ? "its name" : "their names",
		counted(call->number, "worker"), one ? "it" : "them");
	add_sentence(
		&finding->advice, "%s",
		runtime->if_not_shared
			? runtime->if_not_shared
			: "Have every worker map the segment before its name is removed, and check "
			  "that the program counts them as being on its node.");
}

static const struct call_kind unshared = {
	CODE_NOT_SHARED,
	OFTEN_IGNORED,
	.is_silent = true,
	.explain = explain,
};

static void count_namesakes(struct job_analysis *job, struct namesakes *count,
			    const struct process_state *master)
{
	if (count->of == master->pid && count->changes == job->process_changes)
		return;
	*count = (struct namesakes){.changes = job->process_changes, .of = master->pid};
	for (struct process_state *other = job->processes; other; other = other->hh.next) {
		if (other != master && !strcmp(other->comm, master->comm)) {
			count->all++;
			count->in_other_steps += other->step != master->step;
		}
	}
}

/* The first of those that on_unlink() has counted. */
static void list_workers(struct job_analysis *job, struct sharing *sharing,
			 const struct process_state *master, bool attached_by_name,
			 struct failed_call *call)
{
	bool has_connected = member_of(sharing, master)->workers;
	size_t count = 0;

	memset(call->pids, 0, sizeof(call->pids));
	for (struct process_state *other = job->processes; other && count < ARRAY_SIZE(call->pids);
	     other = other->hh.next)
		if (has_connected ? member_of(sharing, other)->master == master->pid
				  : other != master && !strcmp(other->comm, master->comm) &&
					    (attached_by_name || other->step != master->step))
			call->pids[count++] = other->pid;
}

static void on_unlink(struct job_analysis *job, struct sharing *sharing, const struct event *event)
{
	struct namesakes *namesakes = &sharing->namesakes;
	const struct segment_row *life = event->life;
	const struct process_state *master;
	struct failed_call *call;
	bool attached_by_name;
	__u64 workers;

	if (!life || life->mappers != 1 || !life->mappings || life->unlinked == UNKNOWN ||
	    life->creator_pid != event->process.pid || event->bytes == SEMAPHORE_SIZE)
		return;
	/* It made a segment of its own, as if it were the only participant. */
	attached_by_name = life->map_calls > 1;
	master = find_process_state(job, event->process.pid);
	if (!master || (member_of(sharing, master)->has_shared && !attached_by_name))
		return;
	count_namesakes(job, namesakes, master);
	workers = member_of(sharing, master)->workers;
	if (!workers)
		workers = attached_by_name ? namesakes->all : namesakes->in_other_steps;
	call = workers ? note_failed_call(job, &unshared, event) : NULL;
	if (!call)
		return;
	if (call->number != workers)
		list_workers(job, sharing, master, attached_by_name, call);
	call->window = REACTION_TIME;
	call->number = workers;
}

/* A descriptor may be passed on, or a child forked, after the name has gone. */
static void on_mmap(struct job_analysis *job, struct sharing *sharing, const struct event *event)
{
	struct process_state *creator;

	if (event->life->mappers != 2 || event->life->creator_pid == event->process.pid)
		return;
	creator = find_process_state(job, event->life->creator_pid);
	if (!creator)
		return;
	member_of(sharing, creator)->has_shared = true;
	if (event->life->unlinked != UNKNOWN)
		forget_failed_call(creator, &unshared);
}

/* A worker is one that the master started, or one of its own kind; a launcher is neither. */
static void on_connect(struct job_analysis *job, struct sharing *sharing, const struct event *event)
{
	const struct event *listen =
		event->error ? NULL : find_listener(job->ports, event->remote.port);
	struct process_state *master, *worker;

	if (!listen || listen->of.job != event->of.job ||
	    listen->process.pid == event->process.pid || !is_own_address(job, 0, &event->remote))
		return;
	master = find_process_state(job, event->process.pid);
	worker = find_process_state(job, listen->process.pid);
	if (master && worker && member_of(sharing, worker)->master != master->pid &&
	    strcmp(worker->comm, "srun") != 0 &&
	    (worker->started > master->started || !strcmp(worker->comm, master->comm))) {
		member_of(sharing, worker)->master = master->pid;
		member_of(sharing, master)->workers++;
	}
}

static void on_event(struct job_analysis *job, void *state, const struct event *event)
{
	if (event->type == EVENT_UNLINK)
		on_unlink(job, state, event);
	else if (event->type == EVENT_MMAP)
		on_mmap(job, state, event);
	else
		on_connect(job, state, event);
}

static void remove_member(struct sharing *sharing, struct member *member)
{
	TABLE_DELETE(sharing->members, member);
	free(member);
}

static void on_row(struct job_analysis *job, void *state, enum row_kind kind, const void *row)
{
	__u32 pid = ((const struct process_row *)row)->process.pid;
	struct sharing *sharing = state;
	struct member *member;

	(void)job, (void)kind;
	TABLE_FIND(sharing->members, pid, member);
	if (member)
		remove_member(sharing, member);
}

static void release(void *state)
{
	struct sharing *sharing = state;

	while (sharing->members)
		remove_member(sharing, sharing->members);
}

const struct rule not_shared_rule = {
	.state_size = sizeof(struct sharing),
	.events = BIT(EVENT_UNLINK) | BIT(EVENT_MMAP) | BIT(EVENT_CONNECT),
	.on_event = on_event,
	.rows = BIT(ROW_PROCESS),
	.on_row = on_row,
	.release = release,
};
