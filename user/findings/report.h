/* SPDX-License-Identifier: GPL-2.0-only */
/* From the timelines' rows to each job's verdict and findings. It does no I/O. */
#pragma once

#include "findings/codes.h"
#include "timeline/rows.h"

#define MAX_EVIDENCE 8
#define MAX_CITED_PROCESSES 256

enum severity { CAUSE, WARNING, NOTE };
enum outcome {
	OUTCOME_COMPLETED,
	OUTCOME_RUNNING,
	OUTCOME_CANCELLED,
	OUTCOME_FAILED,
	OUTCOME_UNKNOWN
};

extern const char *const severity_names[];
extern const char *const outcome_names[];

/* Its texts are escaped already. Commands in them stand between backquotes. */
struct finding {
	enum finding_code code;
	enum severity severity;
	struct text message; /* may have several lines */
	struct text quote;   /* the lines of a process's message that matter, each with a newline */
	struct text stderr_tail; /* all that was kept of it, in the same form */
	struct text advice;
	/* The advice may end with what memory to ask for, which for an array is said only once. */
	size_t memory_advice; /* where that starts */
	char *memory_option;  /* NULL if it does not */
	struct kept_event evidence[MAX_EVIDENCE];
	size_t evidence_count;
	/* What no event shows: the processes that hung, or that never mapped a segment. */
	struct cited_process {
		const char *node;
		__u32 pid;
	} * processes;
	size_t process_count;
	__u64 time;	    /* when the trouble began */
	__u64 size;	    /* that mem-overasked suggests; else 0 */
	bool is_doubtful;   /* it rests on timing, or on events that may have been missed */
	const char **nodes; /* the words are about the first; the others had the like */
	size_t node_count;
};

/* One run of one job, on all the nodes that it was seen on. */
struct report {
	__u64 job;
	struct job_id id; /* as its user knows it */
	__u64 run;
	__u64 started;
	const struct record_allocation *allocation; /* may be NULL */
	enum outcome outcome;
	struct job_end end;
	__u64 elapsed;
	__u64 cpu;  /* may be UNKNOWN */
	__u64 idle; /* before its stop, or until now; UNKNOWN if it ended by itself */
	bool complete;
	bool all_went_well; /* it completed, and none of its work failed */
	bool seeks_deleter; /* it died on a file that another job may have deleted */
	const char
		*program; /* raw: the one that failed or hung, or else the one that computed most */
	__u64 program_cpu; /* of that last one */
	__u64 lost_events;
	__u64 suggested_mem;	   /* UNKNOWN if there is none */
	struct text verdict;	   /* escaped; what there is to say besides the findings */
	struct text missing_nodes; /* a host list */
	struct finding *findings;  /* the most telling first */
	size_t finding_count;
	const struct event *first_failure; /* only if it failed and has no cause; may be NULL */
	const struct job_summary **nodes;
	size_t node_count;
};

/* The first; NULL if it has none. */
const struct finding *report_cause(const struct report *report);
/* Whether it failed, or has a cause or a warning. */
bool report_has_trouble(const struct report *report);

/* The report is valid only during the call. */
typedef void report_consumer(void *context, const struct report *report);

struct analysis;

/* Reports come as jobs end; or, if several timelines are to be merged, at analysis_finish(). */
struct analysis *analysis_new(report_consumer *consume, void *context, bool merges);
/* Its context is the analysis. */
row_consumer analysis_put;
/*
 * When merging: until when other jobs' timelines could tell who deleted a file; 0 if none is asked
 * for. Their rows then go to analysis_put_overlapping(), and they get no reports.
 */
__u64 analysis_needs_overlapping(const struct analysis *analysis);
row_consumer analysis_put_overlapping;

/* Frees it. The timelines must be there still. */
void analysis_finish(struct analysis *analysis);

/* As sbatch --mem takes it. */
void text_add_mem(struct text *text, __u64 bytes);
