// SPDX-License-Identifier: GPL-2.0-only
#include "replay/runs.h"

#include "base/hostlist.h"
#include "record/types.h"

#include <stdlib.h>

static struct node_run *find_run(struct node_run *table, const struct record_job_start *start)
{
	struct node_run *run;
	typeof(run->key) key = {start->header.job, start->run};

	TABLE_FIND(table, key, run);
	return run;
}

static struct node_run *add_run(struct node_run **table, const struct record_watch_start *watch,
				const struct record_job_start *start)
{
	struct node_run *run = allocate(sizeof(*run));

	run->key = (typeof(run->key)){start->header.job, start->run};
	run->watch = *watch;
	run->start = start->header.time + watch->clock_offset;
	run->has_all_steps = !start->only_some_steps;
	run->saw_start = !start->joined_late;
	TABLE_ADD(*table, key, run);
	return run;
}

static void take_record(struct node_run *run, const union record *record, __u64 time)
{
	run->end = time;
	run->saw_end |= record->header.type == RECORD_JOB_END;
	run->has_batch_step |= record->header.watched && record->header.step == STEP_BATCH;
	run->has_lasting_step |= run->has_batch_step ||
				 (record->header.watched && record->header.step == STEP_EXTERN);
	run->has_final_state |= record->header.type == RECORD_SLURM_STATE &&
				record->slurm_state.source >= STATE_OF_JOB;
	if (record->header.type == RECORD_ALLOCATION && !run->name) {
		run->nodes = duplicate(record->allocation.nodes);
		run->name = duplicate(record->allocation.request.name);
		run->owner = record->header.uid;
	}
}

struct node_run *read_runs(struct reader *reader)
{
	struct node_run *table = NULL, *latest = NULL, *run, *replaced;
	struct record_watch_start watch = {0};
	const union record *record;
	__u64 time = 0;

	while ((record = reader_next(reader))) {
		const struct record_header *header = &record->header;

		if (header->type == RECORD_WATCH_START)
			watch = record->watch_start;
		else if (!record_is(record, TYPE_FACT))
			time = max_u64(time, header->time + watch.clock_offset);
		if (header->type == RECORD_JOB_START && !find_run(table, &record->job_start)) {
			run = add_run(&table, &watch, &record->job_start);
			HASH_REPLACE(by_job, latest, key.job, sizeof(run->key.job), run, replaced);
		}
		HASH_FIND(by_job, latest, &header->job, sizeof(header->job), run);
		if (run && !run->saw_end)
			take_record(run, record, time);
	}
	HASH_CLEAR(by_job, latest);
	return table;
}

void runs_free(struct node_run *table)
{
	while (table) {
		struct node_run *run = table;

		TABLE_DELETE(table, run);
		free(run->nodes);
		free(run->name);
		free(run);
	}
}

/* A job may be renamed or give up nodes while it runs, so a difference alone proves nothing. */
static bool allocations_conflict(const struct node_run *a, const struct node_run *b, bool overlap)
{
	if (!a->name || !b->name)
		return false;
	if (a->owner != b->owner ||
	    (!overlap && *a->name && *b->name && strcmp(a->name, b->name) != 0))
		return true;
	return *a->nodes && *b->nodes && strcmp(a->nodes, b->nodes) != 0 &&
	       (!overlap || (!hostlist_contains(a->nodes, b->watch.node) &&
			     !hostlist_contains(b->nodes, a->watch.node)));
}

/* They have the same id and run, and `a` started first. */
static bool are_different_jobs(const struct node_run *a, const struct node_run *b)
{
	bool same_node = !strcmp(a->watch.node, b->watch.node);
	bool overlap = b->start < a->end + (same_node ? 0 : CLOCK_ERROR);
	bool a_ended = a->saw_end && a->has_all_steps, b_began = b->saw_start && b->has_all_steps;

	if (a->watch.subject == WATCH_OF_COMMAND || b->watch.subject == WATCH_OF_COMMAND ||
	    allocations_conflict(a, b, overlap))
		return true;
	/* A daemon that cannot ask Slurm may give a job up between two steps, and record it anew.
	 */
	if (same_node)
		return strcmp(a->watch.boot_id, b->watch.boot_id) != 0 ||
		       (!overlap && (a_ended || b_began) &&
			(a->has_lasting_step || b->has_lasting_step || a->has_final_state));
	/* A job has one batch step, which lasts from its start to its end. */
	if (a->has_batch_step && b->has_batch_step)
		return true;
	return !overlap && ((a->has_batch_step && a_ended) || (b->has_batch_step && b_began));
}

/* The newest instance among the earlier runs that has room for the last. 0 if none has. */
static __u64 find_instance(struct node_run *const *runs, size_t last, bool *refuses)
{
	const struct node_run *run = runs[last];
	__u64 best = 0;

	for (size_t i = last; i-- > 0;)
		refuses[runs[i]->instance] = false;
	for (size_t i = last; i-- > 0;)
		if (!refuses[runs[i]->instance])
			refuses[runs[i]->instance] = are_different_jobs(runs[i], run);
	for (size_t i = last; i-- > 0;)
		if (!refuses[runs[i]->instance] && run->start < runs[i]->end + LONGEST_PAUSE)
			best = max_u64(best, runs[i]->instance);
	return best;
}

static int compare_starts(const void *left, const void *right)
{
	const struct node_run *const *a = left, *const *b = right;

	return compare_u64(&(*a)->start, &(*b)->start);
}

void number_instances(struct node_run **runs, size_t count)
{
	struct namesakes {
		typeof((*runs)->key) key;
		struct node_run **runs;
		size_t count;
		UT_hash_handle hh;
	} *table = NULL, *same;
	bool *refuses = allocate(count + 1);
	__u64 instances = 0;

	if (count)
		qsort(runs, count, sizeof(*runs), compare_starts);
	for (size_t i = 0; i < count; i++) {
		TABLE_FIND(table, runs[i]->key, same);
		if (!same) {
			same = allocate(sizeof(*same));
			same->key = runs[i]->key;
			TABLE_ADD(table, key, same);
		}
		*APPEND(same->runs, same->count) = runs[i];
		runs[i]->instance =
			find_instance(same->runs, same->count - 1, refuses) ?: ++instances;
	}
	while ((same = table)) {
		TABLE_DELETE(table, same);
		free(same->runs);
		free(same);
	}
	free(refuses);
}

__u64 instance_of(struct node_run *table, const struct record_job_start *start)
{
	const struct node_run *run = find_run(table, start);

	return run ? run->instance : 0;
}
