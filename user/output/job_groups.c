// SPDX-License-Identifier: GPL-2.0-only
#include "output/job_groups.h"

#include "base/hostlist.h"
#include "base/tables.h"

#include <stdlib.h>

/* A user can put any host list in a published summary. */
#define MOST_GROUPS (1U << 18)

struct entry {
	struct job_group group;
	struct seen_set users; /* the addresses of their names */
	UT_hash_handle hh;
};

struct grouping {
	struct entry *entries;
	const struct job_row *row;
};

struct columns job_group_columns(enum job_key by, bool is_for_scripts)
{
	enum cell_type hours = is_for_scripts ? CELL_SECONDS : CELL_ROUNDED;
	static struct column columns[6];

#define COLUMN(name, type)                                                                         \
	{                                                                                          \
#name, offsetof(struct job_group, name), type, 0                                   \
	}
	const struct column list[ARRAY_SIZE(columns)] = {
		{job_key_names[by], offsetof(struct job_group, key), CELL_TEXT, 0},
		COLUMN(jobs, CELL_NUMBER),
		COLUMN(cpu_hours, hours),
		COLUMN(failed, CELL_NUMBER),
		COLUMN(failed_users, CELL_NUMBER),
		COLUMN(cpu_hours_used, hours),
	};

	memcpy(columns, list, sizeof(list));
	return COLUMNS(columns);
}

static void count_job(struct grouping *grouping, const char *key, bool counts_as_failed)
{
	const struct job_row *row = grouping->row;
	__u64 used = row->cpu == UNKNOWN ? 0 : row->cpu / 3600;
	struct entry *entry;

	HASH_FIND_STR(grouping->entries, key, entry);
	if (!entry && HASH_COUNT(grouping->entries) >= MOST_GROUPS) {
		key = "(others)";
		HASH_FIND_STR(grouping->entries, key, entry);
	}
	if (!entry) {
		entry = allocate(sizeof(*entry));
		entry->group.key = duplicate(key);
		HASH_ADD_KEYPTR(hh, grouping->entries, entry->group.key, strlen(key), entry);
	}
	entry->group.jobs++;
	if (!counts_as_failed)
		return;
	entry->group.failed++;
	entry->group.failed_users += seen_set_add(&entry->users, (__u64)row->user);
	entry->group.cpu_hours += row->cpus == UNKNOWN ? used : row->elapsed / 3600 * row->cpus;
	entry->group.cpu_hours_used += used;
}

/* A failure counts where it began, so that one bad node does not count against the others. */
static void count_on_node(void *context, const char *node)
{
	const struct job_row *row = ((struct grouping *)context)->row;

	count_job(context, node,
		  row->has_failed && (!*row->cause_node || !strcmp(node, row->cause_node) ||
				      !hostlist_contains(row->nodes, row->cause_node)));
}

static const char *key_of(const struct job_row *row, enum job_key by)
{
	if (by == BY_USER)
		return row->user;
	if (by == BY_PROGRAM)
		return *row->program ? row->program : "unknown";
	if (*row->cause)
		return row->cause;
	return row->has_failed || !strcmp(row->outcome, outcome_names[OUTCOME_UNKNOWN]) ? "unknown"
											: "none";
}

static int compare_groups(const void *left, const void *right, void *by)
{
	const struct job_group *a = left, *b = right;

	/* One user's broken script fails on many nodes; a broken node fails many users. */
	if (*(enum job_key *)by == BY_NODE && a->failed_users != b->failed_users)
		return compare_u64(&b->failed_users, &a->failed_users);
	return compare_u64(&b->failed, &a->failed)
		       ?: compare_u64(&b->cpu_hours, &a->cpu_hours)
				  ?: strverscmp(a->key, b->key);
}

struct job_group *group_jobs(const struct job_row *rows, size_t count, enum job_key by,
			     size_t *group_count)
{
	struct grouping grouping = {0};
	struct job_group *groups = NULL;

	for (size_t i = 0; i < count; i++) {
		grouping.row = &rows[i];
		if (by == BY_NODE)
			for_each_host(rows[i].nodes, count_on_node, &grouping);
		else
			count_job(&grouping, key_of(&rows[i], by), rows[i].has_failed);
	}
	*group_count = 0;
	for (struct entry *entry; (entry = grouping.entries); free(entry)) {
		TABLE_DELETE(grouping.entries, entry);
		*APPEND(groups, *group_count) = entry->group;
		free(entry->users.values);
	}
	if (groups)
		qsort_r(groups, *group_count, sizeof(*groups), compare_groups, &by);
	return groups;
}

void job_groups_free(struct job_group *groups, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free(groups[i].key);
	free(groups);
}
