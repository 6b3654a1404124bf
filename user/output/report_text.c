// SPDX-License-Identifier: GPL-2.0-only
/* The verdict first, then the findings, then the figures. */
#include "output/report.h"

#include "base/hostlist.h"
#include "base/units.h"
#include "findings/words.h"
#include "output/describe.h"
#include "output/totals.h"
#include "output/wrap.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#define EVIDENCE_LINES 4
#define NARROWEST_NAME 24
/* For prologs, the controller's next look at the limit, and the job's last steps. */
#define LIMIT_SLACK (3 * 60 * SECOND)

static void add_hosts(struct text *text, const char *const *names, size_t count)
{
	const char **copy = memcpy(allocate(count * sizeof(*copy)), names, count * sizeof(*copy));
	struct text list = {0};

	text_add_hosts(&list, copy, count);
	text_add_escaped(text, text_string(&list), "`");
	text_free(&list);
	free(copy);
}

/* A limit may have been changed since Slurm was asked. */
static bool ran_for_its_limit(const struct report *report)
{
	__u64 limit = report->allocation ? report->allocation->request.time_limit : 0;

	return limit && report->elapsed + LIMIT_SLACK > limit &&
	       report->elapsed < limit + LIMIT_SLACK;
}

/* Of a job that ended while the daemon was down, only Slurm can tell it. */
static bool knows_end_time(const struct report *report)
{
	for (size_t i = 0; i < report->node_count; i++) {
		const struct job_summary *node = report->nodes[i];

		if (!node->is_unseen ||
		    (node->end.is_batch && node->end.source == STATE_OF_CONTROLLER))
			return true;
	}
	return false;
}

static void add_ending(struct text *text, const struct report *report)
{
	static const char *const verbs[] = {
		[OUTCOME_COMPLETED] = "completed",
		[OUTCOME_RUNNING] = "is still running",
		[OUTCOME_CANCELLED] = "was cancelled",
		[OUTCOME_FAILED] = "failed",
		[OUTCOME_UNKNOWN] = "ended with an unknown result",
	};
	static const char *const stops[][2] = {
		{"TIMEOUT", "hit its time limit"},
		{"PREEMPTED", "was preempted by another job"},
		{"NODE_FAIL", "was stopped by the failure of a node"},
		{"REQUEUED", "was requeued"},
	};
	const char *verb = verbs[report->outcome];

	for (size_t i = 0; i < ARRAY_SIZE(stops); i++)
		if (report->outcome == OUTCOME_CANCELLED && !strcmp(report->end.state, stops[i][0]))
			verb = stops[i][1];
	if (verb == stops[0][1] && ran_for_its_limit(report)) {
		text_add_format(text, " %s of ", verb);
		text_add_slurm_time(text, report->allocation->request.time_limit);
	} else {
		text_add_format(text, " %s after %s%s", verb, time_word(report->elapsed),
				knows_end_time(report) ? "" : " or more");
	}
}

void text_add_headline(struct text *text, const struct report *report)
{
	const char **names = allocate(report->node_count * sizeof(*names));
	bool ended = true, cut_short = false;

	for (size_t i = 0; i < report->node_count; i++) {
		names[i] = report->nodes[i]->of.node;
		ended &= report->nodes[i]->ended;
		cut_short |= report->nodes[i]->cut_short;
	}
	text_add_format(text, "Job %s ", id_word(&report->id));
	if (report->run)
		text_add_format(text, "(run %llu) ", report->run);
	text_add(text, "on ");
	add_hosts(text, names, report->node_count);
	if (ended)
		add_ending(text, report);
	else
		text_add_format(text, " %s%s after %s",
				report->outcome == OUTCOME_FAILED ? "has had a failure, and " : "",
				cut_short ? "was last seen running" : "is still running",
				time_word(report->elapsed));
	text_add_char(text, '.');
	free(names);
}

/* In the node's time zone, so that it is the same wherever the report is made. */
static void add_date(struct text *text, __u64 time, int offset)
{
	time_t local = (time_t)(time / SECOND) + offset;
	struct tm parts = {0};
	char date[64] = "";

	gmtime_r(&local, &parts);
	(void)strftime(date, sizeof(date), "%F %H:%M", &parts);
	text_add_format(text, "%s UTC", date);
	if (offset)
		text_add_format(text, "%c%02d:%02d", offset < 0 ? '-' : '+', abs(offset / 3600),
				abs(offset / 60 % 60));
}

static void add_request(struct text *text, const char *subject,
			const struct record_allocation *allocation)
{
	const struct job_request *request = &allocation->request;

	text_add_format(text, " %s asked for %u CPU%s", subject, allocation->cpus,
			allocation->cpus > 1 ? "s" : "");
	if (allocation->node_count > 1)
		text_add_format(text, " on %u nodes", allocation->node_count);
	if (request->memory) {
		text_add(text, request->time_limit ? ", " : " and ");
		text_add_size(text, request->memory);
		text_add(text, request->memory_unit == MEMORY_PER_CPU ? " for each CPU"
			       : allocation->node_count > 1	      ? " on each"
								      : " of memory");
	}
	if (request->time_limit) {
		__u64 minutes = request->time_limit / SECOND / 60;

		text_add_format(text, " and %s",
				minutes % 60 ? counted(minutes, "minute")
					     : counted(minutes / 60, "hour"));
	}
	text_add_char(text, '.');
}

static void add_identity(struct text *text, const struct report *report, bool of_array)
{
	const struct record_allocation *allocation = report->allocation;
	const struct job_request *request = allocation ? &allocation->request : NULL;

	text_add(text, report->nodes[0]->joined_late ? "Watched from " : "Started ");
	add_date(text, report->started, report->nodes[0]->of.facts->start.utc_offset);
	if (request && *request->user) {
		text_add(text, " by ");
		text_add_escaped(text, request->user, "");
	}
	if (request && *request->name) {
		text_add(text, " as \"");
		text_add_escaped(text, request->name, "\"");
		text_add_char(text, '"');
	}
	if (!of_array && (report->id.array_task != NO_PART || report->id.het_offset != NO_PART))
		text_add_format(text, ", with SLURM_JOB_ID %llu", report->job);
	text_add_char(text, '.');
	if (allocation && allocation->cpus)
		add_request(text, of_array ? "Each task" : "It", allocation);
}

void text_add_identity(struct text *text, const struct report *report)
{
	add_identity(text, report, false);
}

void text_add_array_identity(struct text *text, const struct report *report)
{
	add_identity(text, report, true);
}

const char *finding_title(const struct finding *finding)
{
	static const char *const titles[][2] = {
		[CAUSE] = {"Cause", "Likely cause"},
		[WARNING] = {"Warning", "Possible harm"},
		[NOTE] = {"Note", "Note"},
	};

	return titles[finding->severity][finding->is_doubtful];
}

void text_add_brief(struct text *text, const struct report *report)
{
	text_add_headline(text, report);
	if (report->outcome == OUTCOME_FAILED && !report_cause(report))
		text_add(text, " No cause was seen.");
	for (size_t i = 0; i < report->finding_count; i++)
		if (report->findings[i].severity != NOTE)
			text_add_format(text, " %s: %s.", finding_title(&report->findings[i]),
					finding_codes[report->findings[i].code]);
}

static void add_event(struct text *text, const struct report *report, const struct event *event,
		      size_t width)
{
	struct description words = {0};
	struct text line = {0};
	/* Evidence may be of another job or node, whose own `elapsed` would not compare. */
	__s64 since_start = (__s64)(event->time - report->started);
	size_t used;

	describe(&words, event);
	text_add_format(&line, "  %11.3f s  ", (double)since_start / SECOND);
	if (report->node_count > 1 || strcmp(event->of.node, report->nodes[0]->of.node) != 0) {
		text_add_escaped(&line, event->of.node, "");
		text_add_char(&line, ' ');
	}
	if (event->of.job != report->job)
		text_add_format(&line, "of job %s: ", job_word(event->of.facts, event->of.job));
	if (event->process.pid != UNKNOWN)
		text_add_format(&line, "pid %llu ", event->process.pid);
	text_add_format(&line, "%s ", event->event);
	used = display_width(text_string(&line)) + display_width(text_string(&words.after));
	text_add_fitted(&line, text_string(&words.name),
			max_u64(width - min_u64(used, width), NARROWEST_NAME));
	text_add(&line, text_string(&words.after));
	text_cut(&line, width);
	text_add_format(text, "%s\n", text_string(&line));
	description_free(&words);
	text_free(&line);
}

/* The first events and the last. */
static void add_evidence(struct text *text, const struct report *report,
			 const struct finding *finding, size_t width)
{
	size_t count = finding->evidence_count;

	for (size_t i = 0; i < count; i++)
		if (i < EVIDENCE_LINES / 2 || i + EVIDENCE_LINES / 2 >= count)
			add_event(text, report, &finding->evidence[i].event, width);
}

void text_add_finding_body(struct text *text, const struct finding *finding, size_t width)
{
	char *advice =
		formatted("What to do: %.*s", (int)finding->advice.length, finding->advice.bytes);

	text_add_paragraphs(text, "  ", finding->message.bytes, width, true);
	text_add(text, finding->quote.length ? "  It wrote:\n" : "");
	text_add_paragraphs(text, "      ", finding->quote.bytes, width, false);
	if (finding->advice.length)
		text_add_paragraph(text, "  ", advice, width, true);
	free(advice);
}

void text_add_finding(struct text *text, const struct report *report, const struct finding *finding,
		      size_t width)
{
	text_add_format(text, "%s: %s", finding_title(finding), finding_codes[finding->code]);
	if (report->node_count > 1) {
		text_add(text, " on ");
		add_hosts(text, finding->nodes, finding->node_count);
	}
	if (finding->node_count > 1) {
		text_add(text, ", first on ");
		add_hosts(text, finding->nodes, 1);
	}
	text_add_char(text, '\n');
	text_add_finding_body(text, finding, width);
}

/* A line of figures has a label, and goes on beneath its first value. */
static void add_figures(struct text *text, const char *line, size_t width)
{
	char indent[FIGURES_INDENT + 1] = "";
	size_t start = text->length;

	if (display_width(line) <= width) {
		text_add_format(text, "%s\n", line);
		return;
	}
	text_add_paragraph(text, memset(indent, ' ', FIGURES_INDENT), line + FIGURES_INDENT, width,
			   false);
	memcpy(text->bytes + start, line, FIGURES_INDENT);
}

void text_add_report(struct text *text, const struct report *report, size_t width)
{
	struct text line = {0};

	text_add_headline(&line, report);
	text_add_paragraph(text, "", text_string(&line), width, false);
	text_add_paragraph(text, "", report->verdict.bytes, width, true);
	line.length = 0;
	text_add_identity(&line, report);
	text_add_paragraph(text, "", text_string(&line), width, false);
	for (size_t i = 0; i < report->finding_count; i++) {
		const struct finding *finding = &report->findings[i];

		text_add_char(text, '\n');
		text_add_finding(text, report, finding, width);
		/* A single event says nothing that the message has not. */
		if (!i && finding->severity != NOTE && finding->evidence_count > 1)
			add_evidence(text, report, finding, width);
	}
	line.length = 0;
	text_add_totals(&line, report, width);
	for (char *rest = (char *)text_string(&line); rest;)
		add_figures(text, strsep(&rest, "\n"), width);
	text_free(&line);
}
