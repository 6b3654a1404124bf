// SPDX-License-Identifier: GPL-2.0-only
/* Takes each row to its job's inquiry, and to the rules that want it. */
#include "findings/inquiry.h"

struct analysis *analysis_new(report_consumer *consume, void *context, bool merges)
{
	struct analysis *analysis = allocate(sizeof(*analysis));

	*analysis = (struct analysis){.consume = consume, .context = context, .merges = merges};
	return analysis;
}

static struct inquiry *inquiry_of(struct analysis *analysis, const struct row_job *of)
{
	struct inquiry *inquiry = analysis->latest;
	typeof(inquiry->key) key;

	if (inquiry && inquiry->key.job == of->job && inquiry->key.facts == of->facts)
		return inquiry;
	/* It is hashed as bytes. */
	memset(&key, 0, sizeof(key));
	key.facts = of->facts;
	key.job = of->job;
	TABLE_FIND(analysis->open, key, inquiry);
	if (!inquiry) {
		inquiry = allocate(sizeof(*inquiry));
		inquiry->key = key;
		inquiry->analysis = analysis;
		inquiry->site = site_of(analysis, of->facts);
		inquiry->suggested_mem = UNKNOWN;
		inquiry->states = allocate(rule_count * sizeof(*inquiry->states));
		for (size_t i = 0; i < rule_count; i++)
			if (rules[i]->state_size)
				inquiry->states[i] = allocate(rules[i]->state_size);
		TABLE_ADD(analysis->open, key, inquiry);
	}
	return analysis->latest = inquiry;
}

static void inquiry_free(struct inquiry *inquiry)
{
	for (size_t i = 0; i < rule_count; i++) {
		if (rules[i]->release)
			rules[i]->release(inquiry->states[i]);
		free(inquiry->states[i]);
	}
	for (size_t i = 0; i < inquiry->finding_count; i++)
		finding_free(&inquiry->findings[i]);
	blame_free(inquiry);
	free(inquiry->findings);
	free(inquiry->states);
	free(inquiry->allocation);
	free(inquiry);
}

static void conclude(struct analysis *analysis, struct inquiry **inquiries, size_t count)
{
	for (size_t at = 0; at < count; at++) {
		conclude_blame(inquiries[at]);
		for (size_t i = 0; i < rule_count; i++)
			if (rules[i]->conclude)
				rules[i]->conclude(inquiries[at], inquiries[at]->states[i]);
	}
	deliver_report(analysis, inquiries, count);
	for (size_t at = 0; at < count; at++)
		inquiry_free(inquiries[at]);
}

static void close_inquiry(struct inquiry *inquiry, const struct job_summary *summary)
{
	struct analysis *analysis = inquiry->analysis;

	inquiry->summary = *summary;
	inquiry->summary.pile = NULL;
	if (summary->allocation) {
		inquiry->summary.allocation = inquiry->allocation =
			allocate(sizeof(*inquiry->allocation));
		*inquiry->allocation = *summary->allocation;
	}
	TABLE_DELETE(analysis->open, inquiry);
	analysis->latest = NULL;
	if (analysis->merges)
		DL_APPEND(analysis->closed, inquiry);
	else
		conclude(analysis, &inquiry, 1);
}

static void take_event(struct inquiry *inquiry, const struct event *event)
{
	/* Without the progress and the forks between them, failures would be misjudged. */
	if (event->of.facts->is_thinned && event->type != EVENT_OOM_KILL)
		return;
	follow_suspects(inquiry, event);
	if (event->type == EVENT_UNLINK && !event->error)
		note_deletion(inquiry->analysis, event);
	else if ((event->type == EVENT_LISTEN || event->type == EVENT_CONNECT) && !event->error)
		note_ports(inquiry->site, event);
	for (size_t i = 0; i < rule_count; i++)
		if (rules[i]->events & BIT(event->type))
			rules[i]->on_event(inquiry, inquiry->states[i], event);
	if (event->type == EVENT_SIGNAL)
		on_signalled(inquiry, event);
	else if (event->type == EVENT_EXIT)
		on_death(inquiry, event);
}

void analysis_put(void *context, enum row_kind kind, const void *row)
{
	/* Every row starts with its job. */
	struct inquiry *inquiry = inquiry_of(context, row);

	if (kind == ROW_EVENT) {
		take_event(inquiry, row);
		return;
	}
	for (size_t i = 0; i < rule_count; i++)
		if (rules[i]->rows & BIT(kind))
			rules[i]->on_row(inquiry, inquiry->states[i], kind, row);
	if (kind == ROW_SUMMARY) {
		close_inquiry(inquiry, row);
	} else if (kind == ROW_PROCESS) {
		const struct process_row *process = row;

		/* One that has not exited is kept, for what it may be waiting on. */
		if (!process->outlasts_watch)
			dismiss_suspect(inquiry, find_suspect(inquiry, process->process.pid));
	}
}

/* A failed unlink that a top task died of, and whose deleter is not known. */
static const struct event *unexplained_unlink(const struct inquiry *inquiry)
{
	const struct death *death =
		inquiry->blame.first ? inquiry->blame.first : inquiry->blame.failure;
	const struct fault *fault = death ? death->fault : NULL;

	return fault && fault->last.event.type == EVENT_UNLINK && !fault->related.event.event
		       ? &fault->last.event
		       : NULL;
}

__u64 analysis_needs_witnesses(const struct analysis *analysis)
{
	__u64 until = 0;

	for (const struct inquiry *at = analysis->closed; at; at = at->next)
		if (unexplained_unlink(at))
			until = max_u64(until, unexplained_unlink(at)->time);
	return until;
}

void analysis_hear_witness(void *context, enum row_kind kind, const void *row)
{
	struct analysis *analysis = context;
	const struct event *event = row;

	if (kind != ROW_EVENT || event->type != EVENT_UNLINK || event->error)
		return;
	for (const struct inquiry *at = analysis->closed; at; at = at->next) {
		const struct event *failed = unexplained_unlink(at);

		if (failed && !strcmp(basename(failed->name), basename(event->name))) {
			note_deletion(analysis, event);
			return;
		}
	}
}

static int compare_runs(const struct inquiry *a, const struct inquiry *b)
{
	int order = compare_u64(&a->summary.of.job, &b->summary.of.job);

	return order ? order : compare_u64(&a->summary.of.run, &b->summary.of.run);
}

void analysis_finish(struct analysis *analysis)
{
	struct inquiry **group = NULL, *inquiry, *next;

	if (!analysis)
		return;
	DL_SORT(analysis->closed, compare_runs);
	for (inquiry = analysis->closed; inquiry;) {
		size_t count = 0;

		for (next = inquiry; next && !compare_runs(inquiry, next); next = next->next)
			*APPEND(group, count) = next;
		conclude(analysis, group, count);
		inquiry = next;
	}
	free(group);
	HASH_ITER (hh, analysis->open, inquiry, next) {
		TABLE_DELETE(analysis->open, inquiry);
		inquiry_free(inquiry);
	}
	sites_free(analysis);
	deletions_free(analysis->deletions);
	free(analysis);
}
