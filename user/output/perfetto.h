/* SPDX-License-Identifier: GPL-2.0-only */
/* --perfetto: a trace in the JSON trace event format, written as the rows come. */
#pragma once

#include "findings/report.h"

/* Start from {.out = ...}. */
struct trace {
	struct text *out;
	struct trace_job *jobs;
	__u64 events;
};

void trace_begin(struct trace *trace);
void trace_put(struct trace *trace, enum row_kind kind, const void *row);
void trace_put_report(struct trace *trace, const struct report *report);
void trace_end(struct trace *trace);
