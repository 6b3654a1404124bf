// SPDX-License-Identifier: GPL-2.0-only
#include "record/record.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LAST_COMPONENT 127

static const struct {
	const char *name;
	__u32 step;
} named_steps[] = {
	{"batch", STEP_BATCH},
	{"extern", STEP_EXTERN},
	{"interactive", STEP_INTERACTIVE},
};

struct record_header make_header(int type, size_t size, __u64 time, __u32 job)
{
	return (struct record_header){
		.time = time,
		.job = job,
		.step = NO_STEP,
		.type = type,
		.size = size,
	};
}

static size_t padded_size(const union record *record)
{
	return (record->header.size + 7) & ~7;
}

void keep_record(void *context, const union record *record)
{
	struct text *kept = context;

	memcpy(text_make_room(kept, padded_size(record)), record, record->header.size);
	kept->length += padded_size(record);
}

void for_each_kept_record(const struct text *kept, record_consumer *consume, void *context)
{
	for (size_t at = 0; at < kept->length;) {
		const union record *record = (const void *)(kept->bytes + at);

		at += padded_size(record);
		consume(context, record);
	}
}

const char *join_path(struct text *path, const char *text, size_t size, __u32 flags)
{
	size_t argument = strnlen(text, size);

	path->length = 0;
	if (flags & PATH_CUT)
		text_add(path, "...");
	/* Each directory lies between two NULs, the outermost last. */
	for (size_t end = size - 1; size && end > argument;) {
		const char *start = (const char *)memrchr(text, '\0', end) + 1;

		text_add_char(path, '/');
		text_add_bytes(path, start, text + end - start);
		end = start - text - 1;
	}
	if (flags & PATH_IN_DIRECTORY)
		text_add_char(path, '/');
	text_add_bytes(path, text, argument);
	if (flags & PATH_ARGUMENT_CUT)
		text_add(path, "...");
	return text_string(path);
}

void join_short_path(struct short_path *path)
{
	const char *last = memrchr(path->text, '\0', min_u64(path->size, sizeof(path->text)));
	__u32 flags = path->flags | (path->size > sizeof(path->text) ? PATH_CUT : 0);
	struct text joined = {0};

	if (last)
		join_path(&joined, path->text, last + 1 - path->text, flags);
	/* The end of a path tells more than its start. strncpy clears what the kernel left after
	 * it. */
	strncpy(path->text,
		text_string(&joined) + joined.length -
			min_u64(joined.length, sizeof(path->text) - 1),
		sizeof(path->text) - 1);
	path->text[sizeof(path->text) - 1] = '\0';
	text_free(&joined);
}

const char *record_full_path(const struct record_path *record, struct text *path)
{
	return join_path(path, record->text,
			 record->header.size - offsetof(struct record_path, text), record->flags);
}

void text_add_sysv_name(struct text *text, __u32 key)
{
	text_add_format(text, "sysv:0x%08x", key);
}

/* On no mounted filesystem, it has a name that the kernel made up. */
static const char *name_internal(const struct record_path *record, struct text *name)
{
	const char *key = after_prefix(text_string(name), "SYSV");
	__u32 number = key ? strtoul(key, NULL, 16) : 0;

	if (after_prefix(text_string(name), "memfd:"))
		return "memfd";
	name->length = 0;
	if (record->identity.ipc_namespace) {
		text_add_sysv_name(name, number);
		return "sysv";
	}
	text_add(name, "anon");
	return "anon";
}

const char *record_segment_name(const struct record_path *record, struct text *name)
{
	const char *kind = "posix";

	record_full_path(record, name);
	if (record->segment.flags & SEGMENT_INTERNAL)
		kind = name_internal(record, name);
	return record->segment.flags & SEGMENT_HUGE ? "hugetlb" : kind;
}

void text_add_step(struct text *text, __u32 step)
{
	if (step == NO_STEP)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(named_steps); i++) {
		if (step == named_steps[i].step) {
			text_add(text, named_steps[i].name);
			return;
		}
	}
	text_add_number(text, step & STEP_NUMBER_MASK, 1);
	if (step >> STEP_COMPONENT_SHIFT) {
		text_add_char(text, '+');
		text_add_number(text, (step >> STEP_COMPONENT_SHIFT) - 1, 1);
	}
}

const char *scan_step(const char *text, __u32 *step)
{
	__u32 component;

	if (!text)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(named_steps); i++) {
		size_t length = strlen(named_steps[i].name);

		if (!strncasecmp(text, named_steps[i].name, length)) {
			*step = named_steps[i].step;
			return text + length;
		}
	}
	text = scan_u32(text, step);
	if (!text || *step > STEP_NUMBER_MASK)
		return NULL;
	if (*text != '+')
		return text;
	text = scan_u32(text + 1, &component);
	if (!text || component > LAST_COMPONENT)
		return NULL;
	*step |= (component + 1) << STEP_COMPONENT_SHIFT;
	return text;
}

__u64 request_on_node(const struct record_allocation *allocation)
{
	const struct job_request *request = allocation ? &allocation->request : NULL;

	if (!request || !request->memory || request->memory_unit == MEMORY_UNKNOWN)
		return UNKNOWN;
	if (request->memory_unit != MEMORY_PER_CPU)
		return request->memory;
	/* Nodes may have unequal shares of the CPUs. */
	return allocation->node_count == 1 && allocation->cpus ? request->memory * allocation->cpus
							       : UNKNOWN;
}
