// SPDX-License-Identifier: GPL-2.0-only
#include "slurm/job_range.h"

static const char *after_spaces(const char *text)
{
	return text ? text + strspn(text, " ") : NULL;
}

/* 5, 5-9 or 5-9:2 */
static const char *scan_tasks(const char *text, struct job_range *range)
{
	text = scan_u32(after_spaces(text), &range->id.array_task);
	range->last_task = range->id.array_task;
	range->stride = 1;
	if (text && *text == '-')
		text = scan_u32(text + 1, &range->last_task);
	if (text && *text == ':')
		text = scan_u32(text + 1, &range->stride);
	return range->stride && range->id.array_task <= range->last_task &&
			       range->last_task != NO_PART
		       ? after_spaces(text)
		       : NULL;
}

bool job_ranges_add(struct job_ranges *ranges, const char *text)
{
	struct job_range range = {job_id_of(0, NULL), NO_PART, 0};
	const char *rest = scan_u32(text, &range.id.number);
	__u32 most_at_once;

	if (!rest || !after_prefix(rest, "_[")) {
		if (!job_id_parse(text, &range.id))
			return false;
		range.last_task = range.id.array_task;
		*APPEND(ranges->list, ranges->count) = range;
		return true;
	}
	rest++;
	do {
		rest = scan_tasks(rest + 1, &range);
		if (rest)
			*APPEND(ranges->list, ranges->count) = range;
	} while (rest && *rest == ',');
	if (rest && *rest == '%')
		rest = scan_u32(rest + 1, &most_at_once);
	return rest && !strcmp(rest, "]") && range.id.number;
}

bool job_range_has(const struct job_range *range, __u32 raw_id, const struct job_id *id)
{
	const struct job_id *first = &range->id;

	if (first->array_task == NO_PART && first->het_offset == NO_PART)
		return raw_id == first->number || id->number == first->number;
	return id->number == first->number && id->het_offset == first->het_offset &&
	       id->array_task >= first->array_task && id->array_task <= range->last_task &&
	       (id->array_task - first->array_task) % max_u64(range->stride, 1) == 0;
}

bool job_ranges_have(const struct job_ranges *ranges, __u32 raw_id, const struct job_id *id)
{
	for (size_t i = 0; i < ranges->count; i++)
		if (job_range_has(&ranges->list[i], raw_id, id))
			return true;
	return !ranges->count;
}

void text_add_job_range(struct text *text, const struct job_range *range)
{
	if (range->last_task == range->id.array_task)
		return text_add_job_id(text, &range->id);
	text_add_format(text, "%u_[%u-%u", range->id.number, range->id.array_task,
			range->last_task);
	if (range->stride > 1)
		text_add_format(text, ":%u", range->stride);
	text_add_char(text, ']');
}
