// SPDX-License-Identifier: GPL-2.0-only
/* A job's living processes, and the faults that each has not got over. */
#include "findings/inquiry.h"

/* Time for a runtime to print its stack and tear itself down. */
#define SHORT_WINDOW (2 * SECOND)
#define LONG_WINDOW (5 * SECOND)

struct suspect *find_suspect(struct inquiry *inquiry, __u64 pid)
{
	struct suspect *suspect;
	__u32 key = pid;

	TABLE_FIND(inquiry->blame.suspects, key, suspect);
	return suspect;
}

static struct suspect *suspect_of(struct inquiry *inquiry, const struct event *event)
{
	struct suspect *suspect;

	/* What pam_slurm_adopt brings in is not the job's work. */
	if (event->process.pid == UNKNOWN || event->actor_job != UNKNOWN ||
	    event->process.step == STEP_EXTERN)
		return NULL;
	suspect = find_suspect(inquiry, event->process.pid);
	/* These two may come after the process's exit. */
	if (!suspect && event->type != EVENT_CONNECT && event->type != EVENT_FREE) {
		suspect = allocate(sizeof(*suspect));
		suspect->pid = event->process.pid;
		suspect->step = event->process.step;
		suspect->started = event->time;
		strncpy(suspect->comm, event->process.comm, COMM_SIZE);
		TABLE_ADD(inquiry->blame.suspects, pid, suspect);
		inquiry->blame.changes++;
	}
	return suspect;
}

struct fault *note_fault(struct inquiry *inquiry, const struct fault_kind *kind,
			 const struct event *event)
{
	struct suspect *suspect = suspect_of(inquiry, event);
	struct fault *fault;

	if (!suspect)
		return NULL;
	LL_SEARCH_SCALAR(suspect->faults, fault, kind, kind);
	if (!fault) {
		fault = allocate(sizeof(*fault));
		fault->kind = kind;
		keep_event(&fault->first, event);
		LL_PREPEND(suspect->faults, fault);
	}
	fault->count++;
	keep_event(&fault->last, event);
	fault->time = event->time;
	fault->window = kind->weight >= SERIOUS ? LONG_WINDOW : SHORT_WINDOW;
	return fault;
}

struct fault *copy_fault(const struct fault *fault)
{
	struct fault *copy = allocate(sizeof(*copy));

	*copy = *fault;
	copy->first = copy->last = copy->related = (struct kept_event){0};
	keep_event(&copy->first, &fault->first.event);
	keep_event(&copy->last, &fault->last.event);
	keep_event(&copy->related, &fault->related.event);
	return copy;
}

void fault_free(struct fault *fault)
{
	if (!fault)
		return;
	kept_event_free(&fault->first);
	kept_event_free(&fault->last);
	kept_event_free(&fault->related);
	free(fault);
}

static void drop_fault(struct fault **link)
{
	struct fault *fault = *link;

	*link = fault->next;
	fault_free(fault);
}

void withdraw_fault(struct suspect *suspect, const struct fault_kind *kind)
{
	for (struct fault **link = &suspect->faults; *link; link = &(*link)->next) {
		if ((*link)->kind == kind) {
			drop_fault(link);
			return;
		}
	}
}

/* Work that began after a fault shows that the process got over it. */
static void note_progress(struct suspect *suspect, __u64 began, enum weight up_to)
{
	for (struct fault **link = &suspect->faults; *link;) {
		const struct fault *fault = *link;

		if (!fault->kind->stays_open && fault->kind->weight <= up_to &&
		    fault->time <= began)
			drop_fault(link);
		else
			link = &(*link)->next;
	}
	suspect->went_on = true;
}

static bool is_progress(const struct event *event)
{
	switch (event->type) {
	case EVENT_FORK:
	case EVENT_EXEC:
	case EVENT_CREATE:
		return true;
	case EVENT_MMAP:
	case EVENT_LISTEN:
		return !event->error && !(event->detail && !strcmp(event->detail, "existing"));
	case EVENT_CONNECT:
		return !event->error;
	default:
		return false;
	}
}

void follow_suspects(struct inquiry *inquiry, const struct event *event)
{
	struct suspect *suspect;

	if (!is_progress(event) && event->type != EVENT_SIGNAL && event->type != EVENT_EXIT &&
	    event->type != EVENT_OOM_KILL)
		return;
	suspect = suspect_of(inquiry, event);
	if (!suspect)
		return;
	suspect->oom_killed |= event->type == EVENT_OOM_KILL;
	if (!is_progress(event))
		return;
	inquiry->blame.progressed = event->time;
	suspect->listens |= event->type == EVENT_LISTEN;
	if (event->type == EVENT_EXEC) {
		strncpy(suspect->comm, event->process.comm, COMM_SIZE);
		inquiry->blame.changes++;
		/* What had ended was only a TaskProlog. */
		inquiry->blame.script_is_over &= !is_script(event);
	}
	if (event->type != EVENT_FORK) {
		note_progress(suspect,
			      event->time - (event->duration == UNKNOWN ? 0 : event->duration),
			      FATAL);
		return;
	}
	/* A dying program may well start a debugger, or scancel. */
	suspect = find_suspect(inquiry, event->process.ppid);
	if (suspect)
		note_progress(suspect, event->time, COMMON);
}

void dismiss_suspect(struct inquiry *inquiry, struct suspect *suspect)
{
	if (!suspect)
		return;
	while (suspect->faults)
		drop_fault(&suspect->faults);
	release_death(suspect->bereavement);
	TABLE_DELETE(inquiry->blame.suspects, suspect);
	inquiry->blame.changes++;
	free(suspect);
}
