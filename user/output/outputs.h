/* SPDX-License-Identifier: GPL-2.0-only */
/* Sends the timeline's rows to the table and to every file that was asked for. */
#pragma once

#include "findings/report.h"
#include "output/array_report.h"
#include "output/file.h"
#include "output/filter.h"
#include "output/live_table.h"
#include "output/page.h"
#include "output/perfetto.h"
#include "output/table.h"
#include "record/writer.h"

enum output {
	OUTPUT_CSV,
	OUTPUT_SEGMENTS_CSV,
	OUTPUT_CONNECTIONS_CSV,
	OUTPUT_PROCESSES_CSV,
	OUTPUT_MEMORY_CSV,
	OUTPUT_HOLDERS_CSV,
	OUTPUT_JSONL,
	OUTPUT_HTML,
	OUTPUT_PERFETTO,
	OUTPUT_RECORD,
	OUTPUT_TABLE, /* on standard output, unless a file is */
	OUTPUT_REPORT,
	OUTPUT_COUNT,
};

enum report_form {
	REPORT_BESIDE, /* on standard error, beside the table, as in a live run */
	REPORT_NONE,
	REPORT_AS_TEXT, /* these on standard output, and alone */
	REPORT_AS_JSON,
	REPORT_IN_BRIEF,
};

struct output_options {
	const char *paths[OUTPUT_TABLE];
	struct filter filter;
	struct table_options table;
	enum report_form report;
	row_consumer *tap;	      /* if set, it takes every row, and nothing is written */
	report_consumer *take_report; /* the same for every report */
	void *tap_context;
};

struct outputs {
	const struct output_options *options;
	struct output_file files[OUTPUT_COUNT];
	struct times_seen times_seen;
	struct table table;
	struct live_table *live_table; /* NULL unless the usual table is shown */
	bool is_replay;		       /* set it before the start */
	struct writer writer;	       /* its `out` is NULL without --record */
	__u64 recording_flushed;
	struct analysis *analysis;
	size_t reports;
	struct array_report *arrays;
	struct seen_set lone_tasks; /* raw ids: these get reports of their own */
	struct page *page;
	struct trace trace;	/* its `out` is NULL without --perfetto */
	bool has_progress_line; /* on standard error, to be wiped before anything else is shown */
};

/* Gives 0, or an exit status with a message. Changes no file. Either way, close them. */
int outputs_open(struct outputs *outputs, const struct output_options *options);

/* Empties the files and writes their headers. The table's waits for the first flush. */
void outputs_start(struct outputs *outputs, enum watch_subject subject, bool merges);

row_consumer outputs_put;

/* Writes all that is pending. Times are since 1970; gives when to call again, at the latest. */
__u64 outputs_flush(struct outputs *outputs, __u64 time);

bool outputs_have_table(const struct outputs *outputs);

/* False if there is only the report. */
bool outputs_show_rows(const struct outputs *outputs);

/* False once there is nowhere left to write to. */
bool outputs_are_alive(const struct outputs *outputs);

/* False if any write failed. The timelines must be there still. */
bool outputs_close(struct outputs *outputs);
