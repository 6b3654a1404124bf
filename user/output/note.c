// SPDX-License-Identifier: GPL-2.0-only
#include "output/note.h"

#include "findings/words.h"
#include "output/report.h"
#include "output/wrap.h"
#include "store/store.h"

/* A second cause often has the remedy for the first. */
#define MOST_EXPLAINED 2

static void add_findings(struct text *text, const struct report *report)
{
	for (size_t i = 0; i < report->finding_count && report->findings[i].severity != NOTE; i++) {
		const struct finding *finding = &report->findings[i];

		if (i < MOST_EXPLAINED && finding->severity == report->findings[0].severity)
			text_add_finding(text, report, finding, REPORT_WIDTH);
		else
			text_add_format(text, "%s: %s (see the whole report)\n",
					finding_title(finding), finding_codes[finding->code]);
	}
}

void text_add_note(struct text *text, const struct report *report, const char *directory,
		   const char *node)
{
	struct text words = {0};

	text_add_format(text, "=== shmwatch: job %s", id_word(&report->id));
	if (report->run)
		text_add_format(text, ", run %llu", report->run);
	text_add_format(text, ", started at %s ===\n",
			clock_word(report->started, report->nodes[0]->of.facts->start.utc_offset));
	text_add_headline(&words, report);
	if (report->verdict.length)
		add_sentence(&words, "%s", report->verdict.bytes);
	if (report->node_count < (report->allocation ? report->allocation->node_count : 0))
		add_sentence(&words, "either the job ran nothing there, or it was not published in "
				     "time, and then the whole report may say more.");
	text_add_paragraph(text, "", text_string(&words), REPORT_WIDTH, true);
	add_findings(text, report);
	text_add_format(text, "The whole report%s%s: shmwatch report -j %s", node ? ", on " : "",
			node ? name_word(node) : "", id_word(&report->id));
	if (strcmp(directory, DEFAULT_DIRECTORY) != 0 && is_safe_to_paste(directory))
		text_add_format(text, " --dir %s", directory);
	text_add_char(text, '\n');
	text_free(&words);
}
