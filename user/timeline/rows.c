// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/rows.h"

#include <string.h>

const char *const event_names[EVENT_TYPE_COUNT] = {
	[EVENT_JOB_START] = "job_start", [EVENT_JOB_END] = "job_end",
	[EVENT_FORK] = "fork",		 [EVENT_EXEC] = "exec",
	[EVENT_EXIT] = "exit",		 [EVENT_CREATE] = "create",
	[EVENT_RESIZE] = "resize",	 [EVENT_FREE] = "free",
	[EVENT_MMAP] = "mmap",		 [EVENT_MUNMAP] = "munmap",
	[EVENT_UNLINK] = "unlink",	 [EVENT_CONNECT_START] = "connect_start",
	[EVENT_CONNECT] = "connect",	 [EVENT_OOM_KILL] = "oom_kill",
	[EVENT_LISTEN] = "listen",	 [EVENT_ERROR] = "error",
	[EVENT_SIGNAL] = "signal",	 [EVENT_LOST] = "lost",
	[EVENT_RENAME] = "rename",	 [EVENT_RMDIR] = "rmdir",
};

bool event_is_failure(const struct event *event)
{
	/* A job's status repeats its script's. */
	return event->error || event->type == EVENT_OOM_KILL ||
	       (event->status != UNKNOWN && event->status && event->type != EVENT_JOB_END);
}

bool event_is_removal(const struct event *event)
{
	return event->type == EVENT_UNLINK || event->type == EVENT_RENAME ||
	       event->type == EVENT_RMDIR;
}

char *whole_message(const struct message *message)
{
	return message->output_time > message->errors_time
		       ? formatted("%s%s", message->errors, message->output)
		       : formatted("%s%s", message->output, message->errors);
}

void keep_event(struct kept_event *kept, const struct event *event)
{
	const char **strings[] = {&kept->event.name, &kept->event.detail, &kept->event.process.comm,
				  &kept->event.process.program};
	size_t sizes[ARRAY_SIZE(strings)], total = 0;
	char *at;

	kept->event = *event;
	kept->event.life = NULL;
	kept->event.pile = NULL;
	if (event->type == EVENT_EXIT) {
		kept->event.exit.message = NULL;
		kept->event.exit.crash = NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		total += sizes[i] = *strings[i] ? strlen(*strings[i]) + 1 : 0;
	/* Exactly, since thousands may be kept. */
	if (total > kept->strings.capacity) {
		kept->strings.bytes = reallocate(kept->strings.bytes, total, 1);
		kept->strings.capacity = total;
	}
	at = kept->strings.bytes;
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++) {
		if (sizes[i]) {
			*strings[i] = memcpy(at, *strings[i], sizes[i]);
			at += sizes[i];
		}
	}
}

void kept_event_free(struct kept_event *kept)
{
	text_free(&kept->strings);
	kept->event.event = NULL;
}
