// SPDX-License-Identifier: GPL-2.0-only
/* unlink-race: a process died because a name that it was to delete or rename had gone. */
#include "findings/rules.h"

#include <errno.h>
#include <fnmatch.h>

static bool examine(struct job_analysis *job, struct failed_call *call)
{
	const struct event *failed = &call->last.event;
	const struct deletion *deletion = find_deletion(job->analysis, failed);
	const struct event *unlink = deletion ? &deletion->unlink.event : NULL;

	if (!unlink)
		return true;
	/* It only cleaned up twice. */
	if (unlink->process.pid == failed->process.pid && unlink->of.facts == failed->of.facts)
		return false;
	if (unlink->segment != UNKNOWN)
		return examine_lost_segment(call, deletion);
	keep_event(&call->related, unlink);
	return true;
}

static const char *verb_of(const struct event *removal, bool is_past)
{
	if (removal->type == EVENT_RENAME)
		return is_past ? "renamed" : "rename";
	return is_past ? "deleted" : "delete";
}

/* Old versions of Julia's ClusterManagers list the directory, and delete each of these. */
static bool is_julia_worker_output(const char *path)
{
	return !fnmatch("job*.out", basename(path), 0);
}

/* NULL if none was seen. Another recording may have come to it only after the failure. */
static const struct event *winner_of(const struct job_analysis *job, const struct failed_call *call)
{
	const struct deletion *deletion = find_deletion(job->analysis, &call->last.event);

	if (call->related.event.event)
		return &call->related.event;
	return deletion && (deletion->unlink.event.of.facts != call->last.event.of.facts ||
			    deletion->unlink.event.process.pid != call->last.event.process.pid)
		       ? &deletion->unlink.event
		       : NULL;
}

/* A file that never existed is no race. A stale handle or a listed name shows that it did. */
static bool has_existed(struct job_analysis *job, const struct failed_call *call)
{
	const struct event *failed = &call->last.event;

	return winner_of(job, call) || failed->error == ESTALE ||
	       is_julia_worker_output(failed->name);
}

static void explain_gone(struct job_analysis *job, const struct failed_call *call,
			 struct finding *finding)
{
	const struct event *failed = &call->last.event, *winner = winner_of(job, call);

	add_evidence(finding, winner);
	if (!winner) {
		finding->is_doubtful |= !is_format_1(job);
		add_sentence(&finding->message,
			     "nothing that was watched had deleted %s, but it was gone when %s "
			     "tried to.",
			     name_word(failed->name), who(failed));
	} else {
		add_sentence(&finding->message, "%s %s %s %s %s tried to %s it.",
			     who_from(winner, &failed->of), verb_of(winner, true),
			     name_word(failed->name),
			     is_clearly_before(winner, failed)
				     ? phrase("%s before", time_word(failed->time - winner->time))
				     : "at the moment that",
			     who(failed), verb_of(failed, false));
	}
	if (failed->type == EVENT_RENAME)
		add_sentence(&finding->advice, "Give each process a file of its own, such as one "
					       "with its job id and rank in the name.");
	else if (winner && winner->of.job == failed->of.job)
		add_sentence(&finding->advice,
			     "Let one process do the cleaning up, or have each ignore "
			     "a file that is already gone, as `rm -f` does.");
	else
		add_sentence(
			&finding->advice,
			"%sGive each job a directory of its own, or have the program ignore a file "
			"that is already gone, as `rm -f` does.",
			winner ? ""
			       : "Another job may be using the same directory, perhaps "
				 "from another node. ");
	if (is_julia_worker_output(failed->name))
		add_sentence(&finding->advice,
			     "Old versions of Julia's ClusterManagers delete every "
			     "job*.out as they start; newer ones do not.");
}

static void explain_busy(struct job_analysis *job, const struct failed_call *call,
			 struct finding *finding)
{
	const struct event *failed = &call->last.event;
	bool on_nfs = after_prefix(basename(failed->name), ".nfs");

	(void)job;
	add_sentence(&finding->message, "%s could not %s %s, %s (EBUSY).", who(failed),
		     verb_of(failed, false), name_word(failed->name),
		     on_nfs ? "which NFS keeps in place of a deleted file that is still open"
			    : "which is in use, as by a mount");
	add_sentence(
		&finding->advice, "%s",
		on_nfs ? "Close files before deleting their directory, or put TMPDIR on a local "
			 "disk."
		       : "Leave that file out of the clean-up, or ignore the error.");
}

static const struct call_kind gone = {
	CODE_UNLINK_RACE,
	OFTEN_IGNORED,
	.may_follow = true,
	.examine = examine,
	.is_borne_out = has_existed,
	.explain = explain_gone,
};

static const struct call_kind busy = {
	CODE_UNLINK_RACE,
	OFTEN_IGNORED,
	.may_follow = true,
	.explain = explain_busy,
};

static void on_event(struct job_analysis *job, void *state, const struct event *event)
{
	(void)state;
	if (event->error == ENOENT || event->error == ESTALE)
		note_failed_call(job, &gone, event);
	else if (event->error == EBUSY)
		note_failed_call(job, &busy, event);
}

const struct rule unlink_race_rule = {
	.events = BIT(EVENT_UNLINK) | BIT(EVENT_RENAME) | BIT(EVENT_RMDIR), .on_event = on_event};
