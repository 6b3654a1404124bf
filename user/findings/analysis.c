// SPDX-License-Identifier: GPL-2.0-only
/* Takes each row to its job's analysis, and to the rules that want it. */
#include "findings/hangs.h"
#include "findings/propagation.h"
#include "findings/rules.h"
#include "findings/work.h"

struct analysis *analysis_new(report_consumer *consume, void *context, bool merges)
{
	struct analysis *analysis = allocate(sizeof(*analysis));

	*analysis = (struct analysis){.consume = consume, .context = context, .merges = merges};
	return analysis;
}

static struct job_analysis *job_of(struct analysis *analysis, const struct row_job *of)
{
	struct job_analysis *job = analysis->latest;
	typeof(job->key) key;

	if (job && job->key.job == of->job && job->key.facts == of->facts)
		return job;
	/* It is hashed as bytes. */
	memset(&key, 0, sizeof(key));
	key.facts = of->facts;
	key.job = of->job;
	TABLE_FIND(analysis->open, key, job);
	if (!job) {
		job = allocate(sizeof(*job));
		job->key = key;
		job->analysis = analysis;
		job->ports = ports_of(analysis, of->facts);
		job->suggested_mem = UNKNOWN;
		job->failures = allocate(sizeof(*job->failures));
		job->states = allocate(rule_count * sizeof(*job->states));
		for (size_t i = 0; i < rule_count; i++)
			if (rules[i]->state_size)
				job->states[i] = allocate(rules[i]->state_size);
		TABLE_ADD(analysis->open, key, job);
	}
	return analysis->latest = job;
}

static void job_free(struct job_analysis *job)
{
	for (size_t i = 0; i < rule_count; i++) {
		if (rules[i]->release)
			rules[i]->release(job->states[i]);
		free(job->states[i]);
	}
	for (size_t i = 0; i < job->finding_count; i++)
		finding_free(&job->findings[i]);
	while (job->processes)
		remove_process_state(job, job->processes);
	failures_free(job->failures);
	progress_free(job->progress);
	free(job->work);
	free(job->findings);
	free(job->states);
	free(job->allocation);
	free(job);
}

static void take_end(struct job_end *best, const struct job_end *end)
{
	if (end->source > best->source) {
		best->source = end->source;
		memcpy(best->state, end->state, sizeof(best->state));
	}
	if (best->status == UNKNOWN)
		best->status = end->status;
	best->is_batch |= end->is_batch;
	if (!best->stop_time)
		best->stop_time = end->stop_time;
	if (end->step_stop_time > best->step_stop_time) {
		best->step_stop_time = end->step_stop_time;
		best->step_timed_out = end->step_timed_out;
	}
}

static bool is_stop_explained(struct job_analysis **nodes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (nodes[i]->lacked_memory_at_stop)
			return true;
	return false;
}

/* The failed removal that it died of, if the name's deleter is not known. */
static const struct event *unexplained_removal(const struct failure *failure)
{
	const struct failed_call *call = failure->call;

	return call && event_is_removal(&call->last.event) && !call->related.event.event &&
			       (failure->reached_top || failure->role != ROLE_HELPER)
		       ? &call->last.event
		       : NULL;
}

static bool seeks_deleter(struct job_analysis **nodes, size_t count)
{
	for (size_t at = 0; at < count; at++)
		for (size_t i = 0; i < nodes[at]->failures->count; i++)
			if (unexplained_removal(nodes[at]->failures->list[i]))
				return true;
	return false;
}

static void conclude(struct analysis *analysis, struct job_analysis **nodes, size_t count)
{
	struct standstill standstill = {0};
	struct conclusion conclusion = {.end.status = UNKNOWN, .standstill = &standstill};
	bool all_format_1 = true;

	for (size_t at = 0; at < count; at++) {
		nodes[at]->conclusion = &conclusion;
		take_end(&conclusion.end, &nodes[at]->summary.end);
		all_format_1 &= is_format_1(nodes[at]);
		if (nodes[at]->summary.peaks.request != UNKNOWN)
			conclusion.largest_request = max_u64(conclusion.largest_request,
							     nodes[at]->summary.peaks.request);
	}
	(all_format_1 ? find_causes_v1 : find_causes)(&conclusion, nodes, count);
	for (size_t at = 0; at < count; at++)
		for (size_t i = 0; i < rule_count; i++)
			if (rules[i]->conclude)
				rules[i]->conclude(nodes[at], nodes[at]->states[i]);
	judge_memory_kill(&conclusion, nodes, count);
	if (!is_stop_explained(nodes, count)) {
		add_hang(&standstill, nodes, count);
		add_time_limit(&standstill, nodes, count);
	}
	add_cpu_overasked(nodes, count);
	conclusion.seeks_deleter = seeks_deleter(nodes, count);
	deliver_report(analysis, nodes, count);
	standstill_free(&standstill);
	for (size_t at = 0; at < count; at++)
		job_free(nodes[at]);
}

static void close_job_analysis(struct job_analysis *job, const struct job_summary *summary)
{
	struct analysis *analysis = job->analysis;

	job->summary = *summary;
	job->summary.pile = NULL;
	job->summary.allocation = job->allocation;
	TABLE_DELETE(analysis->open, job);
	analysis->latest = NULL;
	if (analysis->merges)
		DL_APPEND(analysis->closed, job);
	else
		conclude(analysis, &job, 1);
}

static void take_event(struct job_analysis *job, const struct event *event)
{
	/* Without the progress and the forks between them, failures would be misjudged. */
	if (event->of.facts->is_thinned && event->type != EVENT_OOM_KILL)
		return;
	follow_processes(job, event);
	follow_progress(job, ROW_EVENT, event);
	if (event_is_removal(event) && !event->error)
		note_deletion(job->analysis, event);
	else if ((event->type == EVENT_LISTEN || event->type == EVENT_CONNECT) && !event->error)
		note_ports(job->ports, event);
	for (size_t i = 0; i < rule_count; i++)
		if (rules[i]->events & BIT(event->type))
			rules[i]->on_event(job, job->states[i], event);
	if (event->type == EVENT_EXEC || event->type == EVENT_SIGNAL || event->type == EVENT_EXIT)
		follow_failures(job, event);
}

void analysis_put(void *context, enum row_kind kind, const void *row)
{
	/* Every row starts with its job. */
	struct job_analysis *job = job_of(context, row);

	if (kind == ROW_EVENT) {
		take_event(job, row);
		return;
	}
	if (kind == ROW_ALLOCATION && !job->allocation) {
		job->allocation = allocate(sizeof(*job->allocation));
		*job->allocation = *((const struct allocation_row *)row)->allocation;
	}
	follow_progress(job, kind, row);
	for (size_t i = 0; i < rule_count; i++)
		if (rules[i]->rows & BIT(kind))
			rules[i]->on_row(job, job->states[i], kind, row);
	if (kind == ROW_SUMMARY) {
		close_job_analysis(job, row);
	} else if (kind == ROW_PROCESS) {
		const struct process_row *process = row;

		note_busiest(job, process);
		/* One that has not exited is kept, for what it may be waiting on. */
		if (!process->outlasts_watch)
			remove_process_state(job, find_process_state(job, process->process.pid));
	}
}

/* When the last unexplained one was; of those with that last component, unless it is NULL. 0 if
 * none was. */
static __u64 last_unexplained_removal(const struct analysis *analysis, const char *name)
{
	__u64 last = 0;

	for (const struct job_analysis *job = analysis->closed; job; job = job->next) {
		for (size_t i = 0; i < job->failures->count; i++) {
			const struct event *failed = unexplained_removal(job->failures->list[i]);

			if (failed && (!name || !strcmp(basename(failed->name), name)))
				last = max_u64(last, failed->time);
		}
	}
	return last;
}

__u64 analysis_needs_overlapping(const struct analysis *analysis)
{
	return last_unexplained_removal(analysis, NULL);
}

void analysis_put_overlapping(void *context, enum row_kind kind, const void *row)
{
	const struct event *event = row;

	if (kind == ROW_EVENT && event_is_removal(event) && !event->error &&
	    last_unexplained_removal(context, basename(event->name)))
		note_deletion(context, event);
}

static int compare_runs(const struct job_analysis *a, const struct job_analysis *b)
{
	int order = compare_u64(&a->summary.of.job, &b->summary.of.job);

	if (!order)
		order = compare_u64(&a->summary.of.instance, &b->summary.of.instance);
	return order ? order : compare_u64(&a->summary.of.run, &b->summary.of.run);
}

void analysis_finish(struct analysis *analysis)
{
	struct job_analysis **group = NULL, *job, *next;

	if (!analysis)
		return;
	DL_SORT(analysis->closed, compare_runs);
	for (job = analysis->closed; job;) {
		size_t count = 0;

		for (next = job; next && !compare_runs(job, next); next = next->next)
			*APPEND(group, count) = next;
		conclude(analysis, group, count);
		job = next;
	}
	free(group);
	HASH_ITER (hh, analysis->open, job, next) {
		TABLE_DELETE(analysis->open, job);
		job_free(job);
	}
	ports_free(analysis);
	deletions_free(analysis->deletions);
	free(analysis);
}
