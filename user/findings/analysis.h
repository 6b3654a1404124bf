/* SPDX-License-Identifier: GPL-2.0-only */
/* What the rules share. A job_analysis is of one run of one job on one node. */
#pragma once

#include "base/tables.h"
#include "findings/report.h"
#include "findings/thresholds.h"
#include "findings/words.h"

struct job_analysis {
	struct {
		const struct node_facts *facts;
		__u64 job;
	} key;
	struct analysis *analysis;
	struct node_ports *ports;
	struct process_state *processes; /* that are alive */
	__u64 process_changes;		 /* of that set, or of their names */
	__u64 last_progress;		 /* of any of them */
	struct failures *failures;
	struct work *work;
	struct progress *progress;  /* NULL in a recording without samples of activity */
	char busiest[PROGRAM_SIZE]; /* the program of the process that computed most */
	__u64 busiest_cpu;
	void **states; /* of each rule */

	/* Once the job, or its watch, is over. */
	struct job_summary summary;
	struct record_allocation *allocation; /* as soon as it is known */
	const struct conclusion *conclusion;
	__u64 suggested_mem;
	bool lacked_memory_at_stop; /* so it neither hung nor needed more time */
	struct finding *findings;
	size_t finding_count;
	struct job_analysis *prev, *next;
	UT_hash_handle hh;
};

/* Of a job on all its nodes. */
struct conclusion {
	enum outcome outcome;
	const struct failure *failure; /* the job's first; may be NULL */
	bool script_succeeded;
	bool all_work_succeeded;
	struct job_end end; /* from the node that knows best */
	bool hit_time_limit;
	bool seeks_deleter;
	struct standstill *standstill; /* what it was doing when it was stopped, or last seen */
	__u64 largest_request;	       /* of memory, on any node; 0 if none is known */
};

struct analysis {
	report_consumer *consume;
	void *context;
	bool merges;
	struct job_analysis *open;
	struct job_analysis *latest;
	struct job_analysis *closed;
	struct node_ports *ports;
	struct deletions *deletions;
};

/* Any function may be NULL. Each job_analysis has `state_size` zeroed bytes for the rule. */
struct rule {
	size_t state_size;
	__u32 events; /* a bit for each event_type that on_event() wants */
	void (*on_event)(struct job_analysis *job, void *state, const struct event *event);
	__u32 rows; /* and for each other row_kind */
	void (*on_row)(struct job_analysis *job, void *state, enum row_kind kind, const void *row);
	void (*conclude)(struct job_analysis *job, void *state);
	void (*release)(void *state);
};

#define BIT(number) (1U << (number))

/* Format 1 has no CPU times, crashes or messages. */
static inline bool is_format_1(const struct job_analysis *job)
{
	return !job->key.facts->start.has_cpu_and_crashes;
}

/* rules.c */
extern const struct rule *const rules[];
extern const size_t rule_count;
void *state_of(const struct job_analysis *job, const struct rule *rule);

/* findings.c */
/* Valid until the next is added. */
struct finding *add_finding(struct job_analysis *job, enum finding_code code,
			    enum severity severity, __u64 time);
const struct finding *find_finding(const struct job_analysis *job, enum finding_code code);
/* An empty event, or one that is there already, is left out. */
void add_evidence(struct finding *finding, const struct event *event);
void cite_process(struct finding *finding, const struct job_analysis *job, __u32 pid);
void finding_free(struct finding *finding);
/* Whether the first came before the second, even if their nodes' clocks differ. */
bool is_clearly_before(const struct event *first, const struct event *second);
__u64 lost_events(const struct job_summary *summary);
bool may_lack_segment_events(const struct job_summary *summary);
bool saw_whole_job(const struct job_summary *summary);

/* causes.c and causes_v1.c: each finds the outcome, and adds the failures' findings. */
void find_causes(struct conclusion *conclusion, struct job_analysis **nodes, size_t count);
void find_causes_v1(struct conclusion *conclusion, struct job_analysis **nodes, size_t count);

/* verdict.c: makes one report from a job's nodes, and hands it on. */
void deliver_report(struct analysis *analysis, struct job_analysis **nodes, size_t count);
