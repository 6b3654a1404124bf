// SPDX-License-Identifier: GPL-2.0-only
/* What a process leaves behind when it ends badly or hangs: its last words, and where it crashed.
 */
#include "timeline/messages.h"

#include "timeline/activity.h"

void on_message(struct timeline *timeline, const struct record_message *record)
{
	struct process *process = known_process(timeline);

	if (!process)
		return;
	process->message = reallocate(process->message, 1, sizeof(*record));
	*process->message = *record;
	tell_message(timeline, process);
}

void on_crash(struct timeline *timeline, const struct record_crash *record)
{
	struct process *process = known_process(timeline);

	if (!process)
		return;
	process->crash = reallocate(process->crash, 1, sizeof(record->crash));
	*process->crash = record->crash;
	process->crash->time += timeline->clock_offset;
}

static bool is_cut(const struct record_message *record, enum tail tail)
{
	return record->totals[tail] > TAIL_SIZE(tail);
}

/* Without the line whose start was overwritten, unless that is all there is. */
static void add_tail(struct text *text, const struct record_message *record, enum tail tail)
{
	__u64 total = record->totals[tail], size = min_u64(total, TAIL_SIZE(tail));
	char bytes[LONG_TAIL_SIZE];
	const char *newline;

	for (__u64 i = 0; i < size; i++) {
		bytes[i] = record->text[TAIL_START(tail) + (total - size + i) % TAIL_SIZE(tail)];
		if (!bytes[i])
			bytes[i] = ' ';
	}
	newline = is_cut(record, tail) ? memchr(bytes, '\n', size - 1) : NULL;
	if (newline)
		text_add_bytes(text, newline + 1, bytes + size - newline - 1);
	else
		text_add_bytes(text, bytes, size);
}

/* A long stack trace has pushed out the lines that name its error. They are put back. */
static void add_lost_headings(struct text *text, const struct record_message *record,
			      const char *errors)
{
	struct text headings = {0};

	add_tail(&headings, record, TAIL_HEADINGS);
	for (char *rest = (char *)text_string(&headings); rest;) {
		const char *line = strsep(&rest, "\n");

		if (!strstr(errors, line))
			text_add_format(text, "%s\n", line);
	}
	text_add(text, "    ...\n");
	text_free(&headings);
}

static __u64 time_of(const struct timeline *timeline, __u64 monotonic)
{
	return monotonic ? monotonic + timeline->clock_offset : 0;
}

struct message read_message(struct timeline *timeline, const struct record_message *record)
{
	struct text errors = {0};

	timeline->errors.length = timeline->output.length = 0;
	add_tail(&errors, record, TAIL_ERRORS);
	if (is_cut(record, TAIL_ERRORS) && strspn(text_string(&errors), " \t"))
		add_lost_headings(&timeline->errors, record, text_string(&errors));
	text_add(&timeline->errors, text_string(&errors));
	add_tail(&timeline->output, record, TAIL_OUTPUT);
	text_free(&errors);
	return (struct message){
		.errors = text_string(&timeline->errors),
		.output = text_string(&timeline->output),
		.errors_time = time_of(timeline, record->errors_time),
		.output_time = time_of(timeline, record->output_time),
		.is_discarded = record->is_discarded,
	};
}
