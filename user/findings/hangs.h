/* SPDX-License-Identifier: GPL-2.0-only */
/* What a job was doing when it was stopped, or is doing if it still runs. */
#pragma once

#include "findings/failures.h"
#include "findings/wait_graph.h"

enum doing {
	DOING_UNKNOWN,
	DOING_WORK,
	DOING_NOTHING_YET, /* for too short a time to be a hang */
	DOING_NOTHING_BY_DESIGN,
	DOING_NOTHING_HERE, /* its programs are on nodes that have no recording */
	DOING_HANG,
};

struct standstill {
	enum doing doing;
	bool was_stopped;
	const char *stopper; /* if only a part of the job was stopped: by what */
	bool lacks_nodes;
	__u64 time; /* of the stop, or of the last record */
	__u64 started;
	__u64 since; /* its last progress */
	double recent_cpus;
	struct wait_graph graph;
	struct chains chains;
};

static inline bool worked_lately(const struct standstill *still)
{
	return still->doing == DOING_WORK || still->doing == DOING_NOTHING_YET;
}

/* `time` is when it was stopped; NEVER if it still runs. */
void find_standstill(struct standstill *still, struct job_analysis **nodes, size_t count,
		     __u64 time);
void standstill_free(struct standstill *still);

/* Whether the job hung for want of what this process would have done. */
bool led_to_hang(const struct standstill *still, const struct failure *failure, bool is_recovered);

/* Whether nothing but launchers and shells is here, and the job has other nodes. */
bool waits_for_other_nodes(const struct wait_graph *graph,
			   const struct record_allocation *allocation);

/* Call after all other causes have been added. */
void add_hang(const struct standstill *still, struct job_analysis **nodes, size_t count);

/* time_limit.c */
/* Of a job that works. */
bool is_mostly_waiting(const struct standstill *still);
void add_time_limit(const struct standstill *still, struct job_analysis **nodes, size_t count);
