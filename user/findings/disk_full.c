// SPDX-License-Identifier: GPL-2.0-only
/* disk-full: a filesystem, or the user's quota on it, had no room for a file. */
#include "findings/rules.h"

#include "findings/patterns.h"

#include <errno.h>

void add_tmpdir_advice(struct text *advice, const struct event *failed)
{
	const char *name = failed->name;
	/* From the mount point's own name on, as a directory above it says nothing of this one. */
	const char *from = failed->type == EVENT_ERROR && failed->failed.mount_length > 1
				   ? memrchr(name, '/', failed->failed.mount_length - 1)
				   : NULL;

	if (!has_any(from ? from : name, "/tmp|/temp/|/Rtmp|/jl_|.tmp/"))
		return;
	add_sentence(advice,
		     "That is a place for temporary files. Set `TMPDIR` in the job's script "
		     "to a directory with more room.");
	if (failed->process.comm && !strcmp(failed->process.comm, "java"))
		add_sentence(advice, "Java ignores it, and needs `-Djava.io.tmpdir=$TMPDIR`.");
}

bool is_out_of_space(const struct event *event)
{
	return event->type == EVENT_ERROR && (event->error == ENOSPC || event->error == EDQUOT) &&
	       event->failed.call != CALL_SHMGET && !(event->life && event->life->is_huge);
}

/* A file that is only written is no shared memory, even if its /tmp happens to be a tmpfs. */
bool is_disk_full(const struct job_analysis *job, const struct event *event)
{
	if (!is_out_of_space(event) || is_format_1(job) || after_prefix(event->name, "/dev/shm/"))
		return false;
	return !event->life ||
	       (event->failed.call == CALL_WRITE && !event->life->map_calls && *event->name == '/');
}

/* NULL if it is not known. */
static const char *mount_word(const struct job_analysis *job, const struct failed_call *call)
{
	const struct event *failed = &call->last.event;
	const struct record_filesystem *tmpfs = find_filesystem(job->key.facts, call->number);
	int length = (int)failed->failed.mount_length;

	if (length)
		return name_word(phrase("%.*s", length - (length > 1), failed->name));
	return tmpfs ? name_word(tmpfs->point) : NULL;
}

static void explain(struct job_analysis *job, const struct failed_call *call,
		    struct finding *finding)
{
	const struct event *failed = &call->last.event;
	const char *mount = mount_word(job, call);
	bool creates = failed->failed.call == CALL_OPEN || failed->failed.call == CALL_MKDIR;

	add_sentence(
		&finding->message, "%s could not %s %s, because %s %s%s.", who(failed),
		creates ? "create" : "write to", *failed->name ? name_word(failed->name) : "a file",
		failed->error == EDQUOT ? "the quota is used up on" : "there was no space left on",
		mount ? "the filesystem " : "its filesystem", mount ? mount : "");
	if (failed->failed.shortage.limit)
		add_sentence(&finding->message, "That is a tmpfs of %s, which is held in memory.",
			     size_word(failed->failed.shortage.limit));
	add_tmpdir_advice(&finding->advice, failed);
	if (!finding->advice.length)
		add_sentence(&finding->advice, "Delete files there that you do not need, or write "
					       "to a filesystem with more room.");
	if (creates)
		add_sentence(&finding->advice,
			     "The limit may be on the number of files, which `df -i` shows.");
}

static const struct call_kind full = {CODE_DISK_FULL, SERIOUS, .explain = explain};

static void on_event(struct job_analysis *job, void *state, const struct event *event)
{
	struct failed_call *call =
		is_disk_full(job, event) ? note_failed_call(job, &full, event) : NULL;

	(void)state;
	if (call)
		call->number = event->life ? event->life->identity.device : 0;
}

const struct rule disk_full_rule = {.events = BIT(EVENT_ERROR), .on_event = on_event};
