/* SPDX-License-Identifier: GPL-2.0-only */
/* Takes a recording in memory through the reader, the timeline, the findings and every format. */
#pragma once

#include "output/formats.h"
#include "output/live_table.h"
#include "output/page.h"
#include "output/perfetto.h"
#include "output/report.h"
#include "output/table.h"
#include "record/reader.h"
#include "timeline/timeline.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct text out;
static struct page *page;
static struct trace trace;
static struct table table;
static struct live_table *live_table;

static inline void take_line(void *context, const struct table_line *line)
{
	(void)context;
	table_add_line(&out, &table, line);
}

static inline void take_report(void *context, const struct report *report)
{
	(void)context;
	live_table_put_report(live_table, report);
	page_put_report(page, report);
	trace_put_report(&trace, report);
	text_add_report(&out, report, REPORT_WIDTH / 2);
	text_add_json(&out, json_of_report(report));
}

static inline void take_row(void *analysis, enum row_kind kind, const void *row)
{
	out.length = 0;
	live_table_put(live_table, kind, row);
	if (kind < ROW_WAITING)
		csv_add_row(&out, columns_of(kind), row);
	page_put(page, kind, row);
	trace_put(&trace, kind, row);
	analysis_put(analysis, kind, row);
}

static inline void replay(const void *bytes, size_t size)
{
	static const struct filter no_filter;
	FILE *file = size ? fmemopen((void *)bytes, size, "r") : NULL;
	struct reader *reader = file ? reader_open(file, "input") : NULL;
	struct analysis *analysis;
	struct timeline *timeline;
	const union record *record;

	if (!reader)
		return;
	page = page_new();
	table_init(&table, &(struct table_options){0}, REPORT_WIDTH, true);
	live_table = live_table_new(&(struct live_table_options){
		.filter = &no_filter, .is_replay = size % 4 < 2, .consume = take_line});
	trace = (struct trace){.out = &out};
	analysis = analysis_new(take_report, NULL, size % 2);
	timeline = timeline_new(take_row, analysis);
	while ((record = reader_next(reader)))
		timeline_put(timeline, record);
	analysis_finish(analysis);
	live_table_finish(live_table);
	table_free(&table);
	text_add_page(&out, page);
	trace_end(&trace);
	timeline_free(timeline);
	reader_close(reader);
}
