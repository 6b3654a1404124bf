// SPDX-License-Identifier: GPL-2.0-only
/* The verdict first, then the findings, then the figures. It is the same on any terminal. */
#include "output/report.h"

#include "base/units.h"
#include "output/describe.h"
#include "output/totals.h"
#include "slurm/hostlist.h"

#include <stdlib.h>
#include <string.h>

#define WIDTH 100
#define EVIDENCE_LINES 4
#define NARROWEST_NAME 24

/* Up to the next space that is not within a command. */
static size_t word_length(const char *words)
{
	size_t length = 0;

	for (bool in_command = false; words[length] && (in_command || words[length] != ' ');
	     length++)
		in_command ^= words[length] == '`';
	return length;
}

static void add_paragraph(struct text *text, const char *indent, const char *words)
{
	struct text word = {0};
	size_t column = 0;

	for (; *words; words += strspn(words, " ")) {
		size_t width;

		word.length = 0;
		text_add_bytes(&word, words, word_length(words));
		words += word.length;
		width = display_width(text_string(&word));
		if (column && column + 1 + width > WIDTH) {
			text_add_char(text, '\n');
			column = 0;
		}
		text_add(text, column ? " " : indent);
		text_add(text, text_string(&word));
		column += width + (column ? 1 : strlen(indent));
	}
	if (column)
		text_add_char(text, '\n');
	text_free(&word);
}

static void add_hosts(struct text *text, const char *const *names, size_t count)
{
	const char **copy = memcpy(allocate(count * sizeof(*copy)), names, count * sizeof(*copy));
	struct text list = {0};

	text_add_hosts(&list, copy, count);
	text_add_escaped(text, text_string(&list), "`");
	text_free(&list);
	free(copy);
}

void text_add_headline(struct text *text, const struct report *report)
{
	static const char *const verbs[] = {
		[OUTCOME_COMPLETED] = "completed",
		[OUTCOME_RUNNING] = "is still running",
		[OUTCOME_CANCELLED] = "was cancelled",
		[OUTCOME_FAILED] = "failed",
	};
	const char **names = allocate(report->node_count * sizeof(*names));
	bool ended = true, cut_short = false;
	__u64 elapsed = 0;

	for (size_t i = 0; i < report->node_count; i++) {
		names[i] = report->nodes[i]->of.node;
		elapsed = max_u64(elapsed, report->nodes[i]->elapsed);
		ended &= report->nodes[i]->ended;
		cut_short |= report->nodes[i]->cut_short;
	}
	text_add_format(text, "Job %llu ", report->job);
	if (report->run)
		text_add_format(text, "(run %llu) ", report->run);
	text_add(text, "on ");
	add_hosts(text, names, report->node_count);
	if (ended)
		text_add_format(text, " %s after ", verbs[report->outcome]);
	else
		text_add_format(text, " %s%s after ",
				report->outcome == OUTCOME_FAILED ? "has had a failure, and " : "",
				cut_short ? "was last seen running" : verbs[OUTCOME_RUNNING]);
	text_add_duration(text, elapsed);
	text_add_char(text, '.');
	free(names);
}

static const char *title_of(const struct finding *finding)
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
	if (report->outcome == OUTCOME_FAILED &&
	    !(report->finding_count && report->findings[0].severity == CAUSE))
		text_add(text, " No cause was seen.");
	for (size_t i = 0; i < report->finding_count; i++)
		if (report->findings[i].severity != NOTE)
			text_add_format(text, " %s: %s.", title_of(&report->findings[i]),
					report->findings[i].code);
}

static void add_event(struct text *text, const struct report *report, const struct event *event)
{
	struct description words = {0};
	struct text line = {0};
	/* Evidence may be of another job or node, whose own `elapsed` would not compare. */
	__s64 since_start =
		(__s64)(event->time - (report->nodes[0]->time - report->nodes[0]->elapsed));
	size_t used;

	describe(&words, event);
	text_add_format(&line, "  %11.3f s  ", (double)since_start / SECOND);
	if (report->node_count > 1 || strcmp(event->of.node, report->nodes[0]->of.node) != 0) {
		text_add_escaped(&line, event->of.node, "");
		text_add_char(&line, ' ');
	}
	if (event->of.job != report->job)
		text_add_format(&line, "of job %llu: ", event->of.job);
	if (event->process.pid != UNKNOWN)
		text_add_format(&line, "pid %llu ", event->process.pid);
	text_add_format(&line, "%s ", event->event);
	used = display_width(text_string(&line)) + display_width(text_string(&words.after));
	text_add_fitted(&line, text_string(&words.name),
			max_u64(WIDTH - min_u64(used, WIDTH), NARROWEST_NAME));
	text_add(&line, text_string(&words.after));
	text_cut(&line, WIDTH);
	text_add_format(text, "%s\n", text_string(&line));
	description_free(&words);
	text_free(&line);
}

/* The first events and the last. */
static void add_evidence(struct text *text, const struct report *report,
			 const struct finding *finding)
{
	size_t count = finding->evidence_count;

	for (size_t i = 0; i < count; i++)
		if (i < EVIDENCE_LINES / 2 || i + EVIDENCE_LINES / 2 >= count)
			add_event(text, report, &finding->evidence[i].event);
}

static void add_finding(struct text *text, const struct report *report,
			const struct finding *finding)
{
	char *advice = formatted("What to do: %s", finding->advice.bytes);

	text_add_format(text, "\n%s: %s", title_of(finding), finding->code);
	if (report->node_count > 1) {
		text_add(text, " on ");
		add_hosts(text, finding->nodes, finding->node_count);
	}
	if (finding->node_count > 1) {
		text_add(text, ", first on ");
		add_hosts(text, finding->nodes, 1);
	}
	text_add_char(text, '\n');
	add_paragraph(text, "  ", finding->message.bytes);
	add_paragraph(text, "  ", advice);
	if (finding == report->findings)
		add_evidence(text, report, finding);
	free(advice);
}

void text_add_report(struct text *text, const struct report *report)
{
	text_add_headline(text, report);
	text_add_char(text, '\n');
	add_paragraph(text, "", report->verdict.bytes);
	for (size_t i = 0; i < report->finding_count; i++)
		add_finding(text, report, &report->findings[i]);
	text_add_totals(text, report);
}
