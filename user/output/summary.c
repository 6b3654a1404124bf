// SPDX-License-Identifier: GPL-2.0-only
#include "output/summary.h"

#include <stdio.h>

#define SET_TEXT(field, value) (void)snprintf(field, sizeof(field), "%s", value)

/* A list that is cut short would name other nodes, so a long one is left out. */
static void set_nodes(struct record_summary *summary, const struct report *report)
{
	const char *list = report->allocation ? report->allocation->nodes : "";

	if (strlen(list) < sizeof(summary->nodes))
		memcpy(summary->nodes, list, strlen(list));
}

static void take_node(struct record_summary *summary, const struct job_summary *node)
{
	const struct peaks *peaks = &node->peaks;

	/* A job lasts as long as its batch step. */
	if (node->end.is_batch)
		summary->ended = node->time;
	else if (!summary->has_batch_step)
		summary->ended = max_u64(summary->ended, node->time);
	summary->has_batch_step |= node->end.is_batch;
	summary->is_unfinished |= !node->ended;
	if (summary->peak == UNKNOWN ||
	    (peaks->at_least != UNKNOWN && peaks->at_least > summary->peak)) {
		summary->peak = peaks->at_least;
		summary->limit = peaks->limit;
	}
}

struct record_summary summary_of_report(const struct report *report)
{
	const struct finding *cause = report_cause(report);
	struct record_summary summary = {
		.started = report->started,
		.cpu = report->cpu,
		.program_cpu = report->program_cpu,
		.peak = UNKNOWN,
		.is_plain = report->all_went_well && !report_has_trouble(report),
		.seeks_deleter = report->seeks_deleter,
	};

	for (size_t i = 0; i < report->node_count; i++)
		take_node(&summary, report->nodes[i]);
	set_nodes(&summary, report);
	SET_TEXT(summary.outcome, outcome_names[report->outcome]);
	SET_TEXT(summary.state, report->end.state);
	SET_TEXT(summary.program,
		 strcmp(report->program, "slurm_script") ? report->program : "(script)");
	if (cause) {
		SET_TEXT(summary.cause, finding_codes[cause->code]);
		SET_TEXT(summary.cause_node, cause->nodes[0]);
	}
	if (report->allocation) {
		SET_TEXT(summary.name, report->allocation->request.name);
		summary.cpus = report->allocation->cpus;
		summary.node_count = report->allocation->node_count;
	}
	return summary;
}
