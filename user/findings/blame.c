// SPDX-License-Identifier: GPL-2.0-only
/*
 * From a fault to the job's end. A fault explains a bad exit that follows it closely. A bad exit is
 * carried up to each parent that then fails too; if it reaches a top task, it is why the job
 * failed.
 */
#include "findings/deaths.h"

#include <signal.h>
#include <sys/wait.h>

/* How long a script that has gone on, as to clean up, may take to exit with its child's status. */
#define CLEAN_UP (2 * SECOND)
#define CLEAN_UP_AFTER_CRASH (5 * SECOND)
/* How long after a crash others' errors are put down to it. */
#define AFTERMATH (30 * SECOND)
/* One round of signals from slurmstepd. */
#define ROUND (5 * SECOND)

bool is_script(const struct event *event)
{
	return event->is_top &&
	       (event->process.step == STEP_BATCH || event->process.step == NO_STEP ||
		event->process.step == STEP_INTERACTIVE);
}

static void replace(struct death **kept, struct death *other)
{
	hold_death(other);
	release_death(*kept);
	*kept = other;
}

/* What the job is waiting on: a connect, or a process that has died. `end` is the signal, if any.
 */
static void find_hang(struct inquiry *inquiry, const struct event *end, __u64 time)
{
	struct blame *blame = &inquiry->blame;
	struct death *crash = blame->crash;

	replace(&blame->hang, NULL);
	if (crash && crash->fault && crash->weight >= SERIOUS &&
	    blame->progressed <= crash->end.event.time) {
		replace(&blame->hang, crash);
		return;
	}
	for (struct suspect *suspect = blame->suspects; suspect; suspect = suspect->hh.next) {
		for (const struct fault *fault = suspect->faults; fault; fault = fault->next) {
			bool is_retrying = fault->is_retried && time <= fault->time + fault->window;
			struct death *death;

			if (!(fault->may_hang || is_retrying) ||
			    (crash && crash->time < fault->first.event.time &&
			     fault->first.event.time < crash->time + AFTERMATH &&
			     fault->kind->may_follow))
				continue;
			death = death_by(inquiry, fault, end);
			if (death)
				keep_first(&blame->hang, death);
			release_death(death);
		}
	}
}

void on_signalled(struct inquiry *inquiry, const struct event *event)
{
	struct suspect *suspect = find_suspect(inquiry, event->process.pid);
	struct blame *blame = &inquiry->blame;

	if (!suspect || event->status == SIGBUS)
		return;
	/* One that a process sends itself is its way to exit. */
	if (event->source->signal.sender != suspect->pid) {
		suspect->signalled_by = event->sender;
		suspect->signalled_at = event->time;
		keep_event(&blame->last_signal, event);
	}
	if (event->sender != SENDER_MANAGER || blame->script_is_over)
		return;
	if (event->time > blame->manager_signalled + ROUND &&
	    !(blame->stop.event.event && event->time < blame->stop.event.time + TEARDOWN)) {
		kept_event_free(&blame->stop);
		find_hang(inquiry, event, event->time);
	}
	blame->manager_signalled = event->time;
	if (event->is_top && !blame->stop.event.event)
		keep_event(&blame->stop, event);
	blame->script_was_stopped |= is_script(event);
}

/* Whether a child's death can still be why this process fails. */
static bool is_still_bereaved(const struct suspect *suspect, const struct event *event,
			      bool by_own_exit)
{
	const struct death *death = suspect->bereavement;
	__u64 since = event->time - suspect->bereaved_at;

	if (!death || !suspect->went_on)
		return death && since < TEARDOWN;
	if (death->is_weighty)
		return since < CLEAN_UP_AFTER_CRASH;
	return by_own_exit && event->status == suspect->childs_status && since < CLEAN_UP;
}

/* Gives a reference to the first of the chain that ends with this exit. */
static struct death *trace(struct inquiry *inquiry, struct suspect *suspect,
			   const struct event *exit)
{
	struct death *root = death_of(inquiry, suspect, exit);
	struct blame *blame = &inquiry->blame;
	struct death *crash = blame->crash;

	if (root->fault && root->fault->kind->may_follow && crash && crash->time <= root->time &&
	    root->fault->first.event.time < crash->end.event.time + AFTERMATH)
		replace(&root, crash);
	if (is_still_bereaved(suspect, exit, true)) {
		/* A parent that fails for no reason of its own has failed for its child's. */
		if (!root->is_explained && !root->induced_by && !root->signal.event.event &&
		    !suspect->bereavement->induced_by &&
		    (suspect->bereavement->is_explained || !WIFSIGNALED((int)exit->status)))
			replace(&root, suspect->bereavement);
		else if (!root->induced_by || suspect->bereavement->is_weighty)
			keep_first(&root, suspect->bereavement);
	}
	if (root->is_weighty && !(crash && exit->time < crash->end.event.time + AFTERMATH &&
				  (crash->is_explained || !root->is_explained)))
		replace(&blame->crash, root);
	return root;
}

static void end_episode(struct inquiry *inquiry)
{
	struct blame *blame = &inquiry->blame;

	press_charge(inquiry, blame->failure, CAUSE);
	if (!blame->first)
		blame->first = hold_death(blame->failure);
	replace(&blame->failure, NULL);
}

static void on_top_failure(struct inquiry *inquiry, const struct suspect *suspect,
			   const struct event *exit, struct death *root)
{
	struct blame *blame = &inquiry->blame;
	bool was_stopped = blame->stop.event.event && exit->time < blame->stop.event.time + ROUND &&
			   (!is_script(exit) || blame->script_was_stopped);

	if (root->induced_by == SENDER_MANAGER ||
	    (was_stopped && !(root->is_explained && root->time < blame->stop.event.time))) {
		if (!blame->stop.event.event) {
			keep_event(&blame->stop, exit);
			find_hang(inquiry, &(struct event){0}, exit->time);
		}
		blame->script_was_stopped |= is_script(exit);
		return;
	}
	/* The script has gone on to another step, whose failure is a matter of its own. */
	if (blame->failure &&
	    (suspect->started > blame->failed_at || exit->time > blame->failed_at + TEARDOWN))
		end_episode(inquiry);
	keep_first(&blame->failure, root);
	blame->failed_at = exit->time;
}

static void tell_parent(struct inquiry *inquiry, const struct event *exit, struct death *root)
{
	struct suspect *parent = find_suspect(inquiry, exit->process.ppid);

	if (!parent)
		return;
	if (!is_still_bereaved(parent, exit, false))
		replace(&parent->bereavement, NULL);
	keep_first(&parent->bereavement, root);
	parent->childs_status = exit->status;
	parent->bereaved_at = exit->time;
	parent->went_on = false;
}

void on_death(struct inquiry *inquiry, const struct event *event)
{
	struct suspect *suspect = find_suspect(inquiry, event->process.pid);
	struct blame *blame = &inquiry->blame;

	if (!suspect)
		return;
	/* After the script, all else is torn down. */
	if (event->status && !blame->script_is_over) {
		struct death *root = trace(inquiry, suspect, event);

		if (event->is_top)
			on_top_failure(inquiry, suspect, event, root);
		else
			tell_parent(inquiry, event, root);
		release_death(root);
	}
	blame->script_is_over |= is_script(event);
}

static enum outcome outcome_of(const struct inquiry *inquiry)
{
	const struct blame *blame = &inquiry->blame;

	if (blame->first || inquiry->summary.events[EVENT_OOM_KILL])
		return OUTCOME_FAILED;
	if (blame->script_was_stopped ||
	    (blame->stop.event.event && !blame->script_is_over && inquiry->summary.ended))
		return OUTCOME_CANCELLED;
	return inquiry->summary.ended ? OUTCOME_COMPLETED : OUTCOME_RUNNING;
}

static void add_consequence(struct finding *finding, const struct charge *charge)
{
	const struct death *death = charge->example;
	const struct event *end = &death->end.event;
	__u64 delay = end->time - min_u64(end->time, death->time);

	if (end->type == EVENT_EXIT)
		add_sentence(&finding->message, "%s, pid %llu %s%s.",
			     delay < 100 * MILLISECOND ? "right after that"
						       : phrase("then, %s later", time_word(delay)),
			     end->process.pid, ending_word(end->status),
			     charge->deaths < 2
				     ? ""
				     : phrase(", and %s failed the same way",
					      counted(charge->deaths - 1, "other process/es")));
	else if (end->event)
		add_sentence(&finding->message, "it got no further until the job was stopped.");
}

static void explain_charge(struct inquiry *inquiry, const struct charge *charge)
{
	const struct fault *fault = charge->example->fault;
	const struct event *end = &charge->example->end.event;
	const struct finding *twin = find_finding(inquiry, fault->kind->code);
	struct finding *finding;

	if (twin && twin->severity <= charge->severity)
		return;
	finding = add_finding(inquiry, fault->kind->code, charge->severity, charge->example->time);
	finding->may_follow = fault->kind->may_follow;
	/* What it did next may be among what was lost. */
	finding->is_doubtful = lost_events(&inquiry->summary);
	/* Or it died late, after a fault that is often harmless and that nothing bears out. */
	finding->is_doubtful |= end->type == EVENT_EXIT &&
				end->time > fault->time + fault->window &&
				fault->kind->weight < SERIOUS && !fault->related.event.event;
	add_evidence(finding, &fault->related.event);
	add_evidence(finding, &fault->first.event);
	add_evidence(finding, &fault->last.event);
	add_evidence(finding, end);
	fault->kind->explain(inquiry, fault, finding);
	add_consequence(finding, charge);
}

void conclude_blame(struct inquiry *inquiry)
{
	struct blame *blame = &inquiry->blame;

	end_episode(inquiry);
	inquiry->outcome = outcome_of(inquiry);
	if (inquiry->outcome == OUTCOME_RUNNING) {
		find_hang(inquiry, &(struct event){0}, inquiry->summary.time);
		press_charge(inquiry, blame->hang, WARNING);
	} else if (blame->stop.event.event && inquiry->outcome != OUTCOME_COMPLETED &&
		   !(blame->first && blame->first->time < blame->stop.event.time) &&
		   !inquiry->summary.events[EVENT_OOM_KILL]) {
		press_charge(inquiry, blame->hang, CAUSE);
	}
	for (enum severity severity = CAUSE; severity <= NOTE; severity++)
		for (size_t i = 0; i < blame->charge_count; i++)
			if (blame->charges[i].example && blame->charges[i].severity == severity)
				explain_charge(inquiry, &blame->charges[i]);
}

void blame_free(struct inquiry *inquiry)
{
	struct blame *blame = &inquiry->blame;

	while (blame->suspects)
		dismiss_suspect(inquiry, blame->suspects);
	for (size_t i = 0; i < blame->charge_count; i++)
		release_death(blame->charges[i].example);
	free(blame->charges);
	release_death(blame->crash);
	release_death(blame->failure);
	release_death(blame->first);
	release_death(blame->hang);
	kept_event_free(&blame->stop);
	kept_event_free(&blame->last_signal);
}
