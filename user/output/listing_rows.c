// SPDX-License-Identifier: GPL-2.0-only
#include "output/listing_rows.h"

#include "base/users.h"

/* Two alike may as well be read one by one. */
#define SMALLEST_GROUP 3

struct entry {
	const struct item *item;
	char *job;
	char *pattern;
};

static int compare_numbers(__u64 a, __u64 b)
{
	return (a > b) - (a < b);
}

static char *jobs_of(const struct item *item)
{
	struct text jobs = {0};

	for (size_t i = 0; i < item->holder_count; i++) {
		size_t first = 0;

		while (item->holders[first].job != item->holders[i].job)
			first++;
		if (first == i && item->holders[i].job != NO_JOB)
			text_add_format(&jobs, "%s%u", jobs.length ? "," : "",
					item->holders[i].job);
	}
	if (!jobs.length && item->private_to != NO_JOB)
		text_add_number(&jobs, item->private_to, 1);
	else if (!jobs.length && item->used_by != NO_JOB)
		text_add_number(&jobs, item->used_by, 1);
	else if (!item->holder_count && item->left_by != NO_JOB)
		text_add_number(&jobs, item->left_by, 1);
	return (char *)text_string(&jobs);
}

static const char *state_of(const struct item *item)
{
	return item->named ? "named" : "deleted";
}

static int compare_likeness(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	int order = strcmp(a->pattern, b->pattern);

	order = order ?: strcmp(a->job, b->job);
	order = order ?: strcmp(a->item->kind, b->item->kind);
	order = order ?: compare_numbers(a->item->owner, b->item->owner);
	order = order ?: compare_numbers(a->item->named, b->item->named);
	return order ?: compare_numbers(item_is_leftover(a->item), item_is_leftover(b->item));
}

static int compare_rows(const void *left, const void *right)
{
	const struct listing_row *a = left, *b = right;
	int order = compare_numbers(b->resident, a->resident);

	order = order ?: compare_numbers(b->bytes, a->bytes);
	return order ?: strcmp(a->name, b->name);
}

static int compare_holders(const void *a, const void *b)
{
	return compare_numbers(((const struct holder *)a)->pid, ((const struct holder *)b)->pid);
}

static void describe_holders(struct listing_row *row, const struct entry *entries)
{
	struct holder *holders = NULL;
	struct text pids = {0};
	size_t count = 0;

	for (size_t i = 0; i < row->count; i++)
		for (size_t h = 0; h < entries[i].item->holder_count; h++)
			*APPEND(holders, count) = entries[i].item->holders[h];
	if (count)
		qsort(holders, count, sizeof(*holders), compare_holders);
	for (size_t i = 0; i < count; i++) {
		if (i && holders[i].pid == holders[i - 1].pid)
			continue;
		text_add(&pids, row->holders++ ? "," : "");
		text_add_number(&pids, holders[i].pid, 1);
	}
	row->pids = (char *)text_string(&pids);
	if (!count)
		row->held_by = duplicate(row->first->held_elsewhere ? "unseen" : "nobody");
	else if (row->holders == 1)
		row->held_by = formatted("%s[%u]", holders[0].comm, holders[0].pid);
	else
		row->held_by = formatted("%s[%u] +%llu", holders[0].comm, holders[0].pid,
					 row->holders - 1);
	free(holders);
}

static struct listing_row row_of(const struct entry *entries, size_t count)
{
	const struct item *first = entries[0].item;
	struct listing_row row = {
		.first = first,
		.name = duplicate(count > 1 ? entries[0].pattern : first->name),
		.kind = first->kind,
		.state = state_of(first),
		.owner = user_name(first->owner),
		.uid = first->owner,
		.count = count,
		.device = count > 1 || !first->key.device ? UNKNOWN : first->key.device,
		.inode = count > 1 ? UNKNOWN : first->key.inode,
		.job = duplicate(entries[0].job),
	};

	for (size_t i = 0; i < count; i++) {
		row.bytes += entries[i].item->bytes;
		row.resident += entries[i].item->resident;
	}
	describe_holders(&row, entries);
	return row;
}

static char *pattern_of(const char *name, enum grouping grouping)
{
	struct text pattern = {0};

	if (grouping == BY_DIRECTORY && *name == '/')
		return formatted("%.*s*", (int)(basename(name) - name), name);
	text_add_name_pattern(&pattern, grouping == UNGROUPED ? "" : name);
	return (char *)text_string(&pattern);
}

struct listing_row *listing_rows(const struct item **items, size_t count, enum grouping grouping,
				 size_t *row_count)
{
	struct entry *entries = allocate((count + 1) * sizeof(*entries));
	struct listing_row *rows = allocate((count + 1) * sizeof(*rows));
	bool grouped = grouping != UNGROUPED;

	for (size_t i = 0; i < count; i++)
		entries[i] = (struct entry){items[i], jobs_of(items[i]),
					    pattern_of(items[i]->name, grouping)};
	if (grouped)
		qsort(entries, count, sizeof(*entries), compare_likeness);
	*row_count = 0;
	for (size_t start = 0, alike; start < count; start += alike) {
		for (alike = 1; grouped && start + alike < count &&
				!compare_likeness(&entries[start], &entries[start + alike]);)
			alike++;
		if (alike < SMALLEST_GROUP)
			alike = 1;
		rows[(*row_count)++] = row_of(&entries[start], alike);
	}
	qsort(rows, *row_count, sizeof(*rows), compare_rows);
	for (size_t i = 0; i < count; i++) {
		free(entries[i].job);
		free(entries[i].pattern);
	}
	free(entries);
	return rows;
}

void listing_rows_free(struct listing_row *rows, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		free(rows[i].name);
		free(rows[i].owner);
		free(rows[i].pids);
		free(rows[i].held_by);
		free(rows[i].job);
	}
	free(rows);
}
