// SPDX-License-Identifier: GPL-2.0-only
/* One report from the inquiries of a job's nodes. */
#include "findings/inquiry.h"

#include "record/hooks.h"
#include "slurm/hostlist.h"

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	if (a->severity != b->severity)
		return a->severity < b->severity ? -1 : 1;
	if (a->size != b->size)
		return compare_u64(&b->size, &a->size);
	if (a->time != b->time)
		return compare_u64(&a->time, &b->time);
	return strcmp(a->code, b->code) ? strcmp(a->code, b->code)
					: strcmp(a->nodes[0], b->nodes[0]);
}

/* When the first failure on the node began; NEVER if it had none. */
static __u64 time_of_failure(const struct inquiry *inquiry)
{
	__u64 time = inquiry->summary.events[EVENT_OOM_KILL] ? inquiry->summary.oom.time : NEVER;

	return inquiry->blame.first ? min_u64(time, inquiry->blame.first->time) : time;
}

static const struct inquiry *first_to_fail(struct inquiry **inquiries, size_t count)
{
	const struct inquiry *first = inquiries[0];

	for (size_t i = 1; i < count; i++)
		if (time_of_failure(inquiries[i]) < time_of_failure(first))
			first = inquiries[i];
	return first;
}

/* What a node suffered because another had failed is no finding. */
static bool only_followed(const struct finding *finding, const struct inquiry *own,
			  const struct inquiry *first)
{
	const struct death *origin = first->blame.first;

	if (own == first || time_of_failure(first) == NEVER ||
	    (origin && origin->fault && origin->fault->kind->may_follow))
		return false;
	return finding->may_follow && time_of_failure(first) < finding->time + CLOCK_SKEW;
}

static void gather_findings(struct report *report, struct inquiry **inquiries, size_t count)
{
	const struct inquiry *first = first_to_fail(inquiries, count);
	struct finding *all = NULL;
	size_t total = 0, overasked = 0;

	for (size_t at = 0; at < count; at++) {
		for (size_t i = 0; i < inquiries[at]->finding_count; i++) {
			struct finding *finding = &inquiries[at]->findings[i];

			overasked += finding->size != 0;
			if (only_followed(finding, inquiries[at], first))
				finding_free(finding);
			else
				*APPEND(all, total) = *finding;
		}
		inquiries[at]->finding_count = 0;
	}
	if (total)
		qsort(all, total, sizeof(*all), compare_findings);
	for (size_t i = 0; i < total; i++) {
		struct finding *like = all;

		while (like < all + report->finding_count &&
		       (like->severity != all[i].severity || strcmp(like->code, all[i].code) != 0))
			like++;
		/* One --mem must serve every node. */
		if (all[i].size && (overasked < count || report->suggested_mem == UNKNOWN)) {
			finding_free(&all[i]);
		} else if (like < all + report->finding_count) {
			*APPEND(like->nodes, like->node_count) = all[i].nodes[0];
			finding_free(&all[i]);
		} else {
			all[report->finding_count++] = all[i];
		}
	}
	report->findings = all;
}

static void add_first_death(struct text *verdict, const struct inquiry *inquiry, bool name_node)
{
	const struct death *death = inquiry->blame.first;
	const struct event *exit = &death->end.event;
	struct text step = {0};

	text_add_step(&step, exit->process.step);
	add_sentence(verdict, "the first to fail was %s%s%s%s%s, which %s%s after %s.", who(exit),
		     step.length ? " in step " : "", text_string(&step), name_node ? " on " : "",
		     name_node ? name_word(exit->of.node) : "", ending_word(exit->status),
		     death->signal.event.event
			     ? phrase(" from %s", name_word(death->signal.event.detail))
			     : "",
		     time_word(exit->elapsed));
	text_free(&step);
}

static void write_verdict(struct report *report, const struct inquiry *first)
{
	bool has_cause =
		report->findings && report->finding_count && report->findings[0].severity == CAUSE;
	struct text *verdict = &report->verdict;

	if (has_cause)
		return;
	if (report->outcome == OUTCOME_CANCELLED)
		add_sentence(verdict,
			     "it was stopped from outside, as by scancel or its time limit, and "
			     "nothing that shmwatch saw was holding it up.");
	if (report->outcome != OUTCOME_FAILED)
		return;
	add_sentence(verdict, "no cause was seen.");
	if (first->blame.first)
		add_first_death(verdict, first, report->node_count > 1);
	add_sentence(verdict,
		     "look at the job's own output: shmwatch cannot see errors within a program, "
		     "GPU memory, RDMA, io_uring or nodes that it did not watch.");
}

static void add_caveats(struct report *report)
{
	bool late = false, cut = false, steps = false;
	struct text unhooked = {0};
	__u32 missing_hooks = 0;

	for (size_t i = 0; i < report->node_count; i++) {
		late |= report->nodes[i]->joined_late;
		cut |= report->nodes[i]->cut_short;
		steps |= report->nodes[i]->only_some_steps;
		missing_hooks |= report->nodes[i]->of.facts->start.missing_hooks;
	}
	text_add_hook_losses(&unhooked, missing_hooks);
	if (unhooked.length)
		add_sentence(&report->verdict, "for want of a hook in the kernel, %s.",
			     text_string(&unhooked));
	text_free(&unhooked);
	if (late)
		add_sentence(&report->verdict,
			     "the watch began late, and what came before is not counted.");
	if (steps)
		add_sentence(&report->verdict, "only some of the job's steps were watched.");
	if (cut)
		add_sentence(&report->verdict,
			     "the recording is incomplete: it is still being written, "
			     "or its writer was killed or ran out of disk.");
	if (report->lost_events)
		add_sentence(&report->verdict,
			     "events were lost, so a cause may be missing or mistaken.");
	if (report->missing_nodes.length)
		add_sentence(&report->verdict, "there is no recording from %s.",
			     name_word(text_string(&report->missing_nodes)));
}

static void find_missing_nodes(struct report *report)
{
	const struct record_allocation *allocation = NULL;
	const char **seen = allocate(report->node_count * sizeof(*seen));

	for (size_t i = 0; i < report->node_count; i++) {
		seen[i] = report->nodes[i]->of.node;
		allocation = allocation ? allocation : report->nodes[i]->allocation;
	}
	if (allocation && allocation->node_count > 1)
		text_add_hosts_except(&report->missing_nodes, allocation->nodes, seen,
				      report->node_count);
	free(seen);
}

static int compare_nodes(const void *left, const void *right)
{
	const struct job_summary *const *a = left, *const *b = right;
	int order = strverscmp((*a)->of.node, (*b)->of.node);

	return order ? order : compare_u64(&(*a)->time, &(*b)->time);
}

/* After a success every node must have a figure; after a kill, the killed nodes' are enough. */
static __u64 suggestion(const struct report *report, struct inquiry **inquiries)
{
	__u64 most = UNKNOWN;

	for (size_t i = 0; i < report->node_count; i++) {
		__u64 own = inquiries[i]->suggested_mem;

		if (inquiries[i]->outcome == report->outcome && own != UNKNOWN)
			most = most == UNKNOWN ? own : max_u64(most, own);
	}
	return report->outcome == OUTCOME_FAILED || report->complete ? most : UNKNOWN;
}

void deliver_report(struct analysis *analysis, struct inquiry **inquiries, size_t count)
{
	struct report report = {
		.job = inquiries[0]->summary.of.job,
		.run = inquiries[0]->summary.of.run,
		.complete = true,
		.nodes = allocate(count * sizeof(*report.nodes)),
		.node_count = count,
	};

	for (size_t i = 0; i < count; i++) {
		report.nodes[i] = &inquiries[i]->summary;
		report.outcome = max_u64(report.outcome, inquiries[i]->outcome);
		report.complete &= saw_whole_job(&inquiries[i]->summary);
		report.lost_events += lost_events(&inquiries[i]->summary);
	}
	qsort(report.nodes, count, sizeof(*report.nodes), compare_nodes);
	find_missing_nodes(&report);
	report.complete &= !report.missing_nodes.length;
	report.suggested_mem = suggestion(&report, inquiries);
	gather_findings(&report, inquiries, count);
	write_verdict(&report, first_to_fail(inquiries, count));
	add_caveats(&report);
	text_string(&report.verdict);
	text_string(&report.missing_nodes);
	for (size_t i = 0; i < report.finding_count; i++) {
		text_string(&report.findings[i].message);
		text_string(&report.findings[i].advice);
	}
	analysis->consume(analysis->context, &report);

	for (size_t i = 0; i < report.finding_count; i++)
		finding_free(&report.findings[i]);
	free(report.findings);
	free(report.nodes);
	text_free(&report.verdict);
	text_free(&report.missing_nodes);
}
