// SPDX-License-Identifier: GPL-2.0-only
#include "findings/words.h"

#include "base/units.h"
#include "findings/report.h"
#include "record/values.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#define LONGEST_NAME 120

static struct text *fresh(void)
{
	static struct text texts[32];
	static size_t next;
	struct text *text = &texts[next++ % ARRAY_SIZE(texts)];

	text->length = 0;
	return text;
}

#define WORD(add, value)                                                                           \
	({                                                                                         \
		struct text *word_ = fresh();                                                      \
                                                                                                   \
		add(word_, value);                                                                 \
		text_string(word_);                                                                \
	})

const char *size_word(__u64 bytes)
{
	return WORD(text_add_size, bytes);
}

const char *time_word(__u64 ns)
{
	return WORD(text_add_duration, ns);
}

const char *span_word(__u64 ns)
{
	return WORD(text_add_span, ns);
}

const char *clock_word(__u64 time, int utc_offset)
{
	__u64 local = time / SECOND + utc_offset;

	return phrase("%02llu:%02llu:%02llu", local / 3600 % 24, local / 60 % 60, local % 60);
}

const char *count_word(__u64 count)
{
	return WORD(text_add_count, count);
}

const char *errno_word(__u64 error)
{
	return WORD(text_add_errno, error);
}

const char *host_word(const struct endpoint *endpoint)
{
	return WORD(text_add_host, endpoint);
}

const char *endpoint_word(const struct endpoint *endpoint)
{
	return WORD(text_add_endpoint, endpoint);
}

const char *mem_word(__u64 bytes)
{
	return WORD(text_add_mem, bytes);
}

const char *id_word(const struct job_id *id)
{
	return WORD(text_add_job_id, id);
}

const char *job_word(const struct node_facts *facts, __u64 raw_id)
{
	struct job_id id = known_job_id(facts, raw_id);

	return id_word(&id);
}

const char *phrase(const char *format, ...)
{
	struct text *text = fresh();
	va_list arguments;

	va_start(arguments, format);
	text_add_vformat(text, format, arguments);
	va_end(arguments);
	return text_string(text);
}

const char *counted(__u64 count, const char *noun)
{
	const char *slash = strchrnul(noun, '/');
	const char *ending = *slash ? slash + 1 : "s";

	return phrase("%s %.*s%s", count_word(count), (int)(slash - noun), noun,
		      count == 1 ? "" : ending);
}

const char *name_word(const char *raw)
{
	struct text *text = fresh(), whole = {0};

	/* Backquotes set our commands apart, and a name must not pass for one. */
	text_add_escaped(&whole, raw ? raw : "", "`");
	text_add_fitted(text, text_string(&whole), LONGEST_NAME);
	text_free(&whole);
	return text_string(text);
}

const char *status_word(__u64 wait_status)
{
	return WORD(text_add_status, wait_status);
}

const char *program_of(const struct row_process *process)
{
	if (process->program)
		return process->program;
	return process->comm ? process->comm : "";
}

const char *process_word(__u64 pid, const char *program, __u64 rank)
{
	if (!program || !*program)
		return phrase("pid %llu", pid);
	/* Slurm runs its own copy of the batch script. */
	return phrase("%s (%spid %llu)",
		      strcmp(program, "slurm_script") ? name_word(program) : "the batch script",
		      rank == UNKNOWN ? "" : phrase("rank %llu, ", rank), pid);
}

const char *who(const struct event *event)
{
	if (event->process.pid == UNKNOWN)
		return "a process that cannot be seen from here";
	return process_word(event->process.pid, program_of(&event->process), event->process.rank);
}

const char *who_from(const struct event *event, const struct row_job *seen_from)
{
	__u64 job = event->actor_job == UNKNOWN ? event->of.job : event->actor_job;
	const char *words = who(event);

	if (job == NO_JOB)
		words = phrase("%s, which is in no job,", words);
	else if (job != seen_from->job)
		words = phrase("%s of job %s", words, job_word(event->of.facts, job));
	if (strcmp(event->of.node, seen_from->node) != 0)
		words = phrase("%s on %s", words, name_word(event->of.node));
	return words;
}

const char *ending_word(__u64 wait_status)
{
	return phrase("%s %s",
		      WIFSIGNALED((int)wait_status) ? "was killed by" : "exited with status",
		      status_word(wait_status));
}

bool is_safe_to_paste(const char *path)
{
	size_t length = 0;

	while (isascii(path[length]) &&
	       (isalnum(path[length]) || (path[length] && strchr("/._-+:,@", path[length]))))
		length++;
	return *path == '/' && !path[length] && length <= LONGEST_NAME && !strstr(path, "..");
}

void add_sentence(struct text *text, const char *format, ...)
{
	va_list arguments;
	size_t start;

	if (text->length)
		text_add_char(text, ' ');
	start = text->length;
	va_start(arguments, format);
	text_add_vformat(text, format, arguments);
	va_end(arguments);
	/* A program's name keeps its letter case. */
	if (*format != '%' || after_prefix(text->bytes + start, "the "))
		text->bytes[start] = (char)toupper(text->bytes[start]);
}

void add_item(struct text *list, size_t index, size_t count, const char *item)
{
	if (index)
		text_add(list, index + 1 == count ? " and " : ", ");
	text_add(list, item);
}
