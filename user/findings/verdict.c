// SPDX-License-Identifier: GPL-2.0-only
/* One report from the analyses of a job's nodes. */
#include "findings/hangs.h"

#include "base/hostlist.h"
#include "findings/work.h"
#include "record/hooks.h"

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	if (a->severity != b->severity)
		return a->severity < b->severity ? -1 : 1;
	if (a->size != b->size)
		return compare_u64(&b->size, &a->size);
	if (a->time != b->time)
		return compare_u64(&a->time, &b->time);
	return a->code != b->code ? (int)a->code - (int)b->code : strcmp(a->nodes[0], b->nodes[0]);
}

static void gather_findings(struct report *report, struct job_analysis **nodes, size_t count)
{
	struct finding *all = NULL;
	size_t total = 0, overasked = 0;

	for (size_t at = 0; at < count; at++) {
		for (size_t i = 0; i < nodes[at]->finding_count; i++) {
			struct finding *finding = &nodes[at]->findings[i];

			overasked += finding->size != 0;
			*APPEND(all, total) = *finding;
		}
		nodes[at]->finding_count = 0;
	}
	if (total)
		qsort(all, total, sizeof(*all), compare_findings);
	for (size_t i = 0; i < total; i++) {
		struct finding *like = all;

		while (like < all + report->finding_count &&
		       (like->severity != all[i].severity || like->code != all[i].code))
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

static void add_first_failure(struct text *verdict, const struct failure *failure, bool name_node)
{
	const struct event *exit = &failure->end.event, *signal = &failure->signal.event;
	struct text step = {0};

	text_add_step(&step, exit->process.step);
	add_sentence(verdict, "The first to fail was %s%s%s%s%s, which %s%s after %s.", who(exit),
		     step.length ? " in step " : "", text_string(&step), name_node ? " on " : "",
		     name_node ? name_word(exit->of.node) : "", ending_word(exit->status),
		     signal->event ? phrase(" from %s", name_word(signal->detail)) : "",
		     time_word(exit->elapsed));
	if (failure->role == ROLE_HELPER && failure->is_passed_on)
		add_sentence(verdict, "That may be harmless: a script exits with the status of its "
				      "last command.");
	if (failure->only_follows && failure->quote.lines.length)
		add_sentence(
			verdict,
			"Its message shows only that another process had failed or gone: \"%s\".",
			name_word(phrase("%.*s", (int)strcspn(failure->quote.lines.bytes, "\n"),
					 failure->quote.lines.bytes)));
	text_free(&step);
}

static void add_why_hidden(struct report *report, const struct job_analysis *node)
{
	if (node->key.facts->start.subject == WATCH_OF_COMMAND)
		add_sentence(&report->verdict,
			     "The command hid the failure, and exited with status 0.");
	else if (!report->end.source && report->findings && report->finding_count &&
		 (report->findings[0].code == CODE_OOM_KILL ||
		  report->findings[0].code == CODE_OOM_OUTSIDE || !node->conclusion->failure))
		add_sentence(&report->verdict, "The script went on and exited with status 0, so "
					       "Slurm may show COMPLETED.");
	else
		add_sentence(
			&report->verdict,
			"Slurm shows COMPLETED, because the script went on and exited with status "
			"0. "
			"With `set -eo pipefail` at its top, a script stops when a command fails.");
}

static void add_what_it_did(struct text *verdict, const struct standstill *still, bool has_cause)
{
	const char *idle = span_word(still->time - still->since);
	bool is_past = still->was_stopped;
	const struct vertex *gravest = still->chains.gravest;

	/* Starting up counts as work, so a short job always seems to. */
	if (still->doing == DOING_WORK && !has_cause &&
	    still->time >= still->started + SHORTEST_HANG)
		add_sentence(verdict, "it %s working%s.", is_past ? "was still" : "is",
			     is_mostly_waiting(still) ? " or polling, with next to no CPU" : "");
	if (still->doing == DOING_NOTHING_HERE)
		add_sentence(verdict, "here it %s only waiting for its other nodes.",
			     is_past ? "was" : "is");
	if (still->doing < DOING_NOTHING_YET || still->doing == DOING_NOTHING_HERE)
		return;
	add_sentence(verdict, "it %s done nothing for the last %s.", is_past ? "had" : "has", idle);
	if (still->doing == DOING_HANG || has_cause || !gravest)
		return;
	add_sentence(verdict, "%s %s.", vertex_word(&still->graph, gravest),
		     wait_phrase(&still->graph, gravest));
	if (still->doing == DOING_NOTHING_BY_DESIGN && gravest->waiter->kind != WAIT_FROZEN)
		add_sentence(verdict, "that is usual for %s.",
			     gravest->waiter->kind == WAIT_ACCEPT
				     ? "a server, unless a client should have connected"
				     : "a job that waits for its user");
}

static void add_state(struct report *report)
{
	const struct job_end *end = &report->end;

	if (!end->source)
		return;
	/* After a stop, the status only shows Slurm's own signal. */
	if (end->status == UNKNOWN || end->stop_time || !strcmp(end->state, "COMPLETED"))
		add_sentence(&report->verdict, "Slurm shows %s.", name_word(end->state));
	else
		add_sentence(&report->verdict, "Slurm shows %s: the %s %s.", name_word(end->state),
			     end->is_batch ? "script" : "command", ending_word(end->status));
}

static void write_verdict(struct report *report, const struct job_analysis *node)
{
	const struct conclusion *conclusion = node->conclusion;
	bool has_cause = report_cause(report);
	struct text *verdict = &report->verdict;

	add_what_it_did(verdict, conclusion->standstill, has_cause);
	if (report->outcome == OUTCOME_FAILED && conclusion->script_succeeded &&
	    (!report->end.source || !strcmp(report->end.state, "COMPLETED")))
		add_why_hidden(report, node);
	else
		add_state(report);
	if (report->outcome == OUTCOME_UNKNOWN)
		add_sentence(verdict, "its end was not seen, so it may have succeeded or failed.");
	if (report->outcome == OUTCOME_UNKNOWN &&
	    node->key.facts->start.subject != WATCH_OF_COMMAND)
		add_sentence(verdict, "To find out, run `sacct -j %s`.", id_word(&report->id));
	if (has_cause)
		return;
	if (report->outcome == OUTCOME_CANCELLED && !report->end.source)
		add_sentence(verdict, "it was stopped from outside%s.",
			     node->key.facts->start.subject == WATCH_OF_COMMAND
				     ? ""
				     : ", and Slurm's reason was not recorded");
	if (report->outcome != OUTCOME_FAILED)
		return;
	add_sentence(verdict, "no cause was seen.");
	if (conclusion->failure) {
		add_first_failure(verdict, conclusion->failure, report->node_count > 1);
		report->first_failure = &conclusion->failure->end.event;
	}
	if (!node->key.facts->start.has_messages)
		add_sentence(verdict, "error messages were not recorded.");
	add_sentence(verdict, "look in the job's output, and in the program's own log.");
}

static __u64 unnamed_missing_nodes(const struct report *report)
{
	const struct record_allocation *allocation = report->allocation;

	return allocation && !*allocation->nodes
		       ? allocation->node_count -
				 min_u64(allocation->node_count, report->node_count)
		       : 0;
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
	if (unnamed_missing_nodes(report))
		add_sentence(&report->verdict, "there is no recording from %s of its %s.",
			     count_word(unnamed_missing_nodes(report)),
			     counted(report->allocation->node_count, "node"));
}

static void find_missing_nodes(struct report *report)
{
	const struct record_allocation *allocation = report->allocation;
	const char **seen = allocate(report->node_count * sizeof(*seen));

	for (size_t i = 0; i < report->node_count; i++)
		seen[i] = report->nodes[i]->of.node;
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
static __u64 suggestion(const struct report *report, struct job_analysis **nodes)
{
	__u64 most = UNKNOWN;

	for (size_t i = 0; i < report->node_count; i++) {
		__u64 own = nodes[i]->suggested_mem;

		if (own != UNKNOWN)
			most = most == UNKNOWN ? own : max_u64(most, own);
	}
	if (report->outcome == OUTCOME_COMPLETED || most == UNKNOWN)
		return report->complete ? most : UNKNOWN;
	/* --mem is the same for every node, and must not lower any. */
	return max_u64(most, nodes[0]->conclusion->largest_request);
}

void deliver_report(struct analysis *analysis, struct job_analysis **nodes, size_t count)
{
	const struct standstill *still = nodes[0]->conclusion->standstill;
	struct report report = {
		.job = nodes[0]->summary.of.job,
		.run = nodes[0]->summary.of.run,
		.outcome = nodes[0]->conclusion->outcome,
		.end = nodes[0]->conclusion->end,
		.started = NEVER,
		.cpu = UNKNOWN,
		.complete = true,
		.all_went_well = nodes[0]->conclusion->outcome == OUTCOME_COMPLETED &&
				 nodes[0]->conclusion->all_work_succeeded,
		.seeks_deleter = nodes[0]->conclusion->seeks_deleter,
		.program = main_program(nodes, count),
		.nodes = allocate(count * sizeof(*report.nodes)),
		.node_count = count,
	};

	for (size_t i = 0; i < count; i++) {
		report.nodes[i] = &nodes[i]->summary;
		report.started =
			min_u64(report.started, nodes[i]->summary.time - nodes[i]->summary.elapsed);
		if (nodes[i]->allocation && (!report.allocation || !*report.allocation->nodes))
			report.allocation = nodes[i]->allocation;
		report.complete &= saw_whole_job(&nodes[i]->summary);
		if (nodes[i]->summary.cpu != UNKNOWN)
			report.cpu =
				(report.cpu == UNKNOWN ? 0 : report.cpu) + nodes[i]->summary.cpu;
		report.program_cpu = max_u64(report.program_cpu, nodes[i]->busiest_cpu);
		report.elapsed = max_u64(report.elapsed, nodes[i]->summary.elapsed);
		report.lost_events += lost_events(&nodes[i]->summary);
	}
	report.id = job_id_of(report.job, report.allocation ? &report.allocation->request : NULL);
	qsort(report.nodes, count, sizeof(*report.nodes), compare_nodes);
	report.idle = still->doing == DOING_UNKNOWN ? UNKNOWN
		      : still->doing == DOING_WORK  ? 0
						    : still->time - still->since;
	find_missing_nodes(&report);
	report.complete &= !report.missing_nodes.length && !unnamed_missing_nodes(&report);
	report.suggested_mem = suggestion(&report, nodes);
	gather_findings(&report, nodes, count);
	write_verdict(&report, nodes[0]);
	add_caveats(&report);
	text_string(&report.verdict);
	text_string(&report.missing_nodes);
	for (size_t i = 0; i < report.finding_count; i++) {
		text_string(&report.findings[i].message);
		text_string(&report.findings[i].quote);
		text_string(&report.findings[i].stderr_tail);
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
