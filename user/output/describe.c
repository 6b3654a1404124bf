// SPDX-License-Identifier: GPL-2.0-only
#include "output/describe.h"

#include "base/units.h"
#include "output/columns.h"

#include <string.h>
#include <sys/wait.h>

static void add_size(struct text *text, const char *before, __u64 bytes, const char *after)
{
	if (bytes == UNKNOWN)
		return;
	text_add(text, before);
	text_add_size(text, bytes);
	text_add(text, after);
}

/* The usual way goes without saying. */
static void add_detail_unless(struct text *text, const struct event *event, const char *usual)
{
	if (event->detail && strcmp(event->detail, usual) != 0)
		text_add_format(text, " (%s)", event->detail);
}

static void describe_connect(struct description *description, const struct event *event)
{
	struct text *after = &description->after;

	text_add_endpoint(&description->name, &event->remote);
	if (*event->detail) {
		text_add(after, " via ");
		text_add_escaped(after, event->detail, "");
	}
	if (event->type == EVENT_CONNECT_START)
		return;
	text_add(after, event->error ? " " : " ok");
	text_add_errno(after, event->error);
	if (event->duration != UNKNOWN) {
		text_add(after, ", ");
		text_add_duration(after, event->duration);
	}
}

static void describe_listen(struct description *description, const struct event *event)
{
	text_add_endpoint(&description->name, &event->local);
	text_add(&description->after, event->error ? " " : "");
	text_add_errno(&description->after, event->error);
	add_detail_unless(&description->after, event, "");
}

static void describe_signal(struct description *description, const struct event *event)
{
	struct text *after = &description->after;

	text_add(after, event->name ? " " : "");
	text_add_status(after, event->status);
	if (!event->name) {
		text_add(after, " from ");
		text_add_escaped(after, event->detail, "");
	} else if (event->signal.tmpfs_size) {
		add_size(after, ", tmpfs has ", event->signal.tmpfs_free, " free");
	}
}

static void describe_oom_kill(struct text *text, const struct event *event)
{
	add_size(text, "killed holding ", event->resident, "; ");
	if (event->bytes == UNKNOWN) {
		text_add(text, "the node ran out");
		return;
	}
	text_add_format(text, "%s limit ", event->detail ? event->detail : "a");
	text_add_size(text, event->bytes);
}

static void add_ending(struct text *text, const char *before, __u64 status)
{
	text_add_format(text, "%s%s ", before, WIFSIGNALED((int)status) ? "killed by" : "status");
	text_add_status(text, status);
}

static void describe_exit(struct text *text, const struct event *event)
{
	add_ending(text, "", event->status);
	text_add(text, " after ");
	text_add_duration(text, event->duration);
}

static void describe_job(struct text *text, const struct event *event)
{
	text_add_format(text, "job %llu ", event->of.job);
	if (event->of.run)
		text_add_format(text, "(run %llu) ", event->of.run);
	if (event->type == EVENT_JOB_END) {
		text_add(text, "after ");
		text_add_duration(text, event->elapsed);
		if (event->status != UNKNOWN)
			add_ending(text, ", ", event->status);
		text_add(text, event->detail ? ", " : "");
		text_add_escaped(text, event->detail ? event->detail : "", "");
		return;
	}
	text_add(text, "on ");
	text_add_escaped(text, event->of.node, "");
	add_detail_unless(text, event, "");
}

static void describe_by_type(struct description *description, const struct event *event)
{
	struct text *after = &description->after;

	switch (event->type) {
	case EVENT_JOB_START:
	case EVENT_JOB_END:
		return describe_job(after, event);
	case EVENT_FORK:
		return text_add_format(after, "child of %llu", event->process.ppid);
	case EVENT_EXIT:
		return describe_exit(after, event);
	case EVENT_CREATE:
		return add_size(after, " ", event->bytes ? event->bytes : UNKNOWN, "");
	case EVENT_RESIZE:
		return add_size(after, " ", event->bytes, "");
	case EVENT_FREE:
		if (event->detail)
			return text_add(after, " (no pages)");
		return add_size(after, " ", event->resident, "");
	case EVENT_MMAP:
	case EVENT_MUNMAP:
		add_size(after, " ", event->bytes, "");
		return add_detail_unless(after, event, event->event);
	case EVENT_UNLINK:
	case EVENT_RENAME:
	case EVENT_RMDIR:
		text_add(after, event->error ? " " : "");
		return text_add_errno(after, event->error);
	case EVENT_CONNECT_START:
	case EVENT_CONNECT:
		return describe_connect(description, event);
	case EVENT_LISTEN:
		return describe_listen(description, event);
	case EVENT_ERROR:
		text_add_format(after, "%s%s: ", event->name && *event->name ? " " : "",
				event->detail);
		return text_add_errno(after, event->error);
	case EVENT_SIGNAL:
		return describe_signal(description, event);
	case EVENT_OOM_KILL:
		return describe_oom_kill(after, event);
	case EVENT_LOST:
		return text_add_format(after, "at least %s events were dropped", event->detail);
	default:
		return;
	}
}

void describe(struct description *description, const struct event *event)
{
	description->before.length = description->name.length = description->after.length = 0;
	if (event->segment != UNKNOWN)
		text_add_format(&description->before, "#%llu ", event->segment);
	if (event->name)
		text_add_escaped(&description->name, event->name, "");
	describe_by_type(description, event);
	if (event->actor_job == NO_JOB)
		text_add(&description->after, " (outsider)");
	else if (event->actor_job != UNKNOWN)
		text_add_format(&description->after, " (by job %llu)", event->actor_job);
}

void text_add_description(struct text *text, const struct event *event)
{
	struct description words = {0};

	describe(&words, event);
	text_add_format(text, "%s%s", text_string(&words.name), text_string(&words.after));
	description_free(&words);
}

void description_free(struct description *description)
{
	text_free(&description->before);
	text_free(&description->name);
	text_free(&description->after);
}
