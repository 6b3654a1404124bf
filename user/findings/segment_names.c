// SPDX-License-Identifier: GPL-2.0-only
/* shm-missing, shm-removed and shm-collision: a segment's name was not as a process expected. */
#include "findings/rules.h"

#include "findings/runtimes.h"

#include <errno.h>

static void add_failed_use(struct finding *finding, const struct failed_call *call)
{
	const struct event *failed = &call->last.event, *unlink = &call->related.event;

	add_sentence(&finding->message, "%s failed to %s it %s.", who(failed),
		     failed->type == EVENT_UNLINK ? "delete" : "open",
		     is_clearly_before(unlink, failed)
			     ? phrase("%s after that", time_word(failed->time - unlink->time))
			     : "at that moment");
}

static void explain_removed(struct job_analysis *job, const struct failed_call *call,
			    struct finding *finding)
{
	const struct event *unlink = &call->related.event;
	const struct runtime *runtime = runtime_of(unlink->name);
	bool by_logind = unlink->process.comm && !strcmp(unlink->process.comm, "systemd-logind");

	add_sentence(&finding->message, "%s deleted the %s %s while the job still needed it.",
		     who_from(unlink, &job->summary.of), runtime->noun, name_word(unlink->name));
	add_failed_use(finding, call);
	if (unlink->actor_job == NO_JOB)
		add_sentence(
			&finding->advice, "Tell the administrators. %s",
			by_logind ? "systemd-logind deletes a user's shared memory when their last "
				    "login on the node ends, unless logind.conf has `RemoveIPC=no`."
				  : "The usual causes are an epilog that cleans up by user, and "
				    "logind.conf without `RemoveIPC=no`.");
	else if (unlink->actor_job != UNKNOWN || unlink->of.job != job->key.job)
		add_sentence(&finding->advice,
			     "Put `$SLURM_JOB_ID` in the name, and have no job clean "
			     "/dev/shm of more than its own files.");
	else
		add_sentence(&finding->advice, "%s",
			     runtime->if_removed
				     ? runtime->if_removed
				     : "Let only its owner delete it, once every process has "
				       "attached.");
}

static void explain_too_early(struct job_analysis *job, const struct failed_call *call,
			      struct finding *finding)
{
	const struct event *unlink = &call->related.event;

	(void)job;
	add_sentence(&finding->message,
		     "%s created the %s %s, and deleted it before any other process had mapped it.",
		     who(unlink), runtime_of(unlink->name)->noun, name_word(unlink->name));
	add_failed_use(finding, call);
	add_sentence(
		&finding->advice,
		"Have the creator wait until every process has attached, as at a barrier, before "
		"it deletes the name or exits.");
}

static void explain_missing(struct job_analysis *job, const struct failed_call *call,
			    struct finding *finding)
{
	const struct event *failed = &call->last.event;
	const struct job_summary *summary = &job->summary;
	bool saw_all = !summary->joined_late && !summary->only_some_steps &&
		       !may_lack_segment_events(summary);

	finding->is_doubtful |= !saw_all;
	add_sentence(&finding->message, "%s looked for the %s %s, which %s.", who(failed),
		     runtime_of(failed->name)->noun, name_word(failed->name),
		     finding->is_doubtful
			     ? "was not there"
			     : "was not there, and which the job had not made on this node");
	add_sentence(
		&finding->advice,
		"Shared memory does not reach other nodes, nor into a container or a job with a "
		"/dev/shm of its own. Check that its creator runs in the same place, and has made "
		"it by then.");
}

static void explain_collision(struct job_analysis *job, const struct failed_call *call,
			      struct finding *finding)
{
	const struct event *failed = &call->last.event;

	(void)job;
	add_sentence(&finding->message, "%s could not have the name %s, which was taken%s (%s).",
		     who(failed), name_word(failed->name),
		     failed->error == EEXIST ? "" : " by another user", errno_word(failed->error));
	add_sentence(
		&finding->advice,
		"A killed run may have left it, or another run may be using it; an administrator "
		"can tell with `shmwatch ls`. Make the name unique, as with `$SLURM_JOB_ID`.");
	if (failed->error != EEXIST)
		return;
	if (failed->failed.subject == OF_SYSV_KEY)
		add_sentence(&finding->advice, "If nothing uses it, remove it: `ipcrm -M 0x%08x`.",
			     failed->failed.sysv);
	else if (is_safe_to_paste(failed->name))
		add_sentence(&finding->advice, "If nothing uses it, remove it: `rm %s`.",
			     failed->name);
}

static const struct call_kind removed = {
	CODE_SHM_REMOVED,
	OFTEN_HANDLED,
	.may_follow = true,
	.explain = explain_removed,
};

static const struct call_kind too_early = {
	CODE_NOT_SHARED,
	OFTEN_HANDLED,
	.may_follow = true,
	.explain = explain_too_early,
};

bool examine_lost_segment(struct failed_call *call, const struct deletion *deletion)
{
	const struct event *unlink = &deletion->unlink.event, *failed = &call->last.event;
	bool by_creator =
		deletion->creator_pid == unlink->process.pid && unlink->of.job == failed->of.job;

	keep_event(&call->related, unlink);
	call->kind = by_creator && deletion->mappers <= 1 && failed->type != EVENT_UNLINK &&
				     unlink->process.pid != failed->process.pid
			     ? &too_early
			     : &removed;
	return true;
}

static bool is_shared_memory_name(const struct event *failed)
{
	return after_prefix(failed->name, "/dev/shm/") || failed->failed.subject == OF_SYSV_KEY ||
	       failed->failed.subject == OF_SYSV_ID;
}

static bool examine_missing(struct job_analysis *job, struct failed_call *call)
{
	const struct deletion *deletion = find_deletion(job->analysis, &call->last.event);

	if (deletion && deletion->unlink.event.segment != UNKNOWN)
		return examine_lost_segment(call, deletion);
	/* In /run or a /tmp in memory, programs look for all sorts of files. */
	return is_shared_memory_name(&call->last.event);
}

static const struct call_kind missing = {
	CODE_SHM_MISSING,	    OFTEN_HANDLED, .may_follow = true, .examine = examine_missing,
	.explain = explain_missing,
};

static const struct call_kind collision = {CODE_SHM_COLLISION, OFTEN_HANDLED,
					   .explain = explain_collision};

static void on_event(struct job_analysis *job, void *state, const struct event *event)
{
	bool by_id = event->failed.subject == OF_SYSV_ID;
	bool by_name = event->failed.call == CALL_OPEN || event->failed.call == CALL_SHMGET;

	(void)state;
	if ((by_name && event->error == ENOENT) ||
	    (by_id && (event->error == EINVAL || event->error == EIDRM)))
		note_failed_call(job, &missing, event);
	else if (by_name && (event->error == EEXIST || event->error == EACCES) &&
		 is_shared_memory_name(event))
		note_failed_call(job, &collision, event);
}

const struct rule segment_names_rule = {.events = BIT(EVENT_ERROR), .on_event = on_event};
