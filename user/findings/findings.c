// SPDX-License-Identifier: GPL-2.0-only
#include "findings/analysis.h"

const char *const severity_names[] = {[CAUSE] = "cause", [WARNING] = "warning", [NOTE] = "note"};

const char *const outcome_names[] = {
	[OUTCOME_COMPLETED] = "completed", [OUTCOME_RUNNING] = "running",
	[OUTCOME_CANCELLED] = "cancelled", [OUTCOME_FAILED] = "failed",
	[OUTCOME_UNKNOWN] = "unknown",
};

struct finding *add_finding(struct job_analysis *job, enum finding_code code,
			    enum severity severity, __u64 time)
{
	struct finding *finding = APPEND(job->findings, job->finding_count);

	*finding = (struct finding){.code = code, .severity = severity, .time = time};
	*APPEND(finding->nodes, finding->node_count) = job->summary.of.node;
	return finding;
}

const struct finding *find_finding(const struct job_analysis *job, enum finding_code code)
{
	for (size_t i = 0; i < job->finding_count; i++)
		if (job->findings[i].code == code)
			return &job->findings[i];
	return NULL;
}

void add_evidence(struct finding *finding, const struct event *event)
{
	struct kept_event *evidence = finding->evidence;
	size_t place = finding->evidence_count;

	if (!event || !event->event || place == MAX_EVIDENCE)
		return;
	for (size_t i = 0; i < finding->evidence_count; i++)
		if (evidence[i].event.time == event->time &&
		    evidence[i].event.type == event->type &&
		    evidence[i].event.process.pid == event->process.pid)
			return;
	for (; place && evidence[place - 1].event.time > event->time; place--)
		evidence[place] = evidence[place - 1];
	evidence[place] = (struct kept_event){0};
	keep_event(&evidence[place], event);
	finding->evidence_count++;
}

void cite_process(struct finding *finding, const struct job_analysis *job, __u32 pid)
{
	if (finding->process_count < MAX_CITED_PROCESSES)
		*APPEND(finding->processes, finding->process_count) =
			(struct cited_process){job->summary.of.node, pid};
}

void finding_free(struct finding *finding)
{
	text_free(&finding->message);
	text_free(&finding->quote);
	text_free(&finding->stderr_tail);
	text_free(&finding->advice);
	for (size_t i = 0; i < finding->evidence_count; i++)
		kept_event_free(&finding->evidence[i]);
	free(finding->memory_option);
	free(finding->processes);
	free(finding->nodes);
}

const struct finding *report_cause(const struct report *report)
{
	return report->finding_count && report->findings[0].severity == CAUSE ? report->findings
									      : NULL;
}

bool report_has_trouble(const struct report *report)
{
	return report->outcome == OUTCOME_FAILED ||
	       (report->finding_count && report->findings[0].severity != NOTE);
}

bool is_clearly_before(const struct event *first, const struct event *second)
{
	return first->time + (strcmp(first->of.node, second->of.node) ? CLOCK_SKEW : 0) <
	       second->time;
}

__u64 lost_events(const struct job_summary *summary)
{
	__u64 total = 0;

	for (int loss = 0; loss < LOSS_COUNT; loss++)
		total += summary->losses[loss];
	return total;
}

bool may_lack_segment_events(const struct job_summary *summary)
{
	static const enum loss unrelated[] = {LOSS_CONNECT_TABLE, LOSS_INTERFACE_TABLE,
					      LOSS_WRITER_TABLE, LOSS_CRASH_TABLE,
					      LOSS_THREAD_TABLE};
	__u64 lost = lost_events(summary);

	for (size_t i = 0; i < ARRAY_SIZE(unrelated); i++)
		lost -= summary->losses[unrelated[i]];
	return lost;
}

bool saw_whole_job(const struct job_summary *summary)
{
	return summary->ended && !summary->joined_late && !summary->only_some_steps &&
	       !lost_events(summary) && !summary->of.facts->start.missing_hooks;
}
