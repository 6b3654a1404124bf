// SPDX-License-Identifier: GPL-2.0-only
/* unlink-race: a process died right after it failed to delete a file. */
#include "findings/rules.h"

#include <errno.h>

static bool examine(struct inquiry *inquiry, struct fault *fault)
{
	const struct event *failed = &fault->last.event;
	const struct deletion *deletion = find_deletion(inquiry->analysis, failed);
	const struct event *unlink = deletion ? &deletion->unlink.event : NULL;

	if (!unlink)
		return true;
	/* It only cleaned up twice. */
	if (unlink->process.pid == failed->process.pid && unlink->of.facts == failed->of.facts)
		return false;
	if (unlink->segment != UNKNOWN)
		return examine_lost_segment(fault, deletion);
	keep_event(&fault->related, unlink);
	return true;
}

static void explain_gone(struct inquiry *inquiry, const struct fault *fault,
			 struct finding *finding)
{
	const struct event *failed = &fault->last.event, *winner = &fault->related.event;
	const struct deletion *deletion = find_deletion(inquiry->analysis, failed);

	/* Another node's recording may have come to it only now. */
	if (!winner->event && deletion && deletion->unlink.event.of.facts != failed->of.facts)
		winner = &deletion->unlink.event;
	add_evidence(finding, winner);
	if (!winner->event) {
		add_sentence(&finding->message,
			     "nothing that was watched had deleted %s, but it was gone when %s "
			     "tried to.",
			     name_word(failed->name), who(failed));
	} else {
		add_sentence(&finding->message, "%s deleted %s %s %s tried to.",
			     who_from(winner, &failed->of), name_word(failed->name),
			     is_clearly_before(winner, failed)
				     ? phrase("%s before", time_word(failed->time - winner->time))
				     : "at the moment that",
			     who(failed));
	}
	if (winner->event && winner->of.job == failed->of.job)
		add_sentence(&finding->advice,
			     "Let one process do the cleaning up, or have each ignore "
			     "a file that is already gone, as `rm -f` does.");
	else
		add_sentence(
			&finding->advice,
			"%sGive each job a directory of its own, or have the program ignore a file "
			"that is already gone, as `rm -f` does.",
			winner->event ? ""
				      : "Another job may be using the same directory, perhaps "
					"from another node. ");
	if (after_prefix(basename(failed->name), "job") && strstr(failed->name, ".out"))
		add_sentence(&finding->advice,
			     "Old versions of Julia's ClusterManagers delete every "
			     "job*.out as they start; newer ones do not.");
}

static void explain_busy(struct inquiry *inquiry, const struct fault *fault,
			 struct finding *finding)
{
	const struct event *failed = &fault->last.event;
	bool on_nfs = after_prefix(basename(failed->name), ".nfs");

	(void)inquiry;
	add_sentence(&finding->message, "%s could not delete %s, %s (EBUSY).", who(failed),
		     name_word(failed->name),
		     on_nfs ? "which NFS keeps in place of a deleted file that is still open"
			    : "which is in use, as by a mount");
	add_sentence(
		&finding->advice, "%s",
		on_nfs ? "Close files before deleting their directory, or put TMPDIR on a local "
			 "disk."
		       : "Leave that file out of the clean-up, or ignore the error.");
}

static const struct fault_kind gone = {
	"unlink-race", FAINT, .may_follow = true, .examine = examine, .explain = explain_gone,
};

static const struct fault_kind busy = {
	"unlink-race",
	FAINT,
	.may_follow = true,
	.explain = explain_busy,
};

static void on_event(struct inquiry *inquiry, void *state, const struct event *event)
{
	(void)state;
	if (event->error == ENOENT || event->error == ESTALE)
		note_fault(inquiry, &gone, event);
	else if (event->error == EBUSY)
		note_fault(inquiry, &busy, event);
}

const struct rule unlink_race_rule = {.events = BIT(EVENT_UNLINK), .on_event = on_event};
