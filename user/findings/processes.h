/* SPDX-License-Identifier: GPL-2.0-only */
/* A job's living processes, and the failed calls that each may yet die of. */
#pragma once

#include "findings/analysis.h"
#include "findings/roles.h"

enum harm {
	OFTEN_IGNORED,
	OFTEN_HANDLED, /* healthy jobs have it too */
	SERIOUS,       /* worth a warning even if the job went on */
};

struct failed_call;

struct call_kind {
	enum finding_code code;
	enum harm harm;
	bool may_follow; /* from another process's failure */
	/* Nothing failed that the program could report, and its working on does not undo it. */
	bool is_silent;
	/* At the exit. False if it was harmless after all. May change the kind. Optional. */
	bool (*examine)(struct job_analysis *job, struct failed_call *call);
	/* At the end, with every recording read. False if nothing bears it out. Optional. */
	bool (*is_borne_out)(struct job_analysis *job, const struct failed_call *call);
	/* Writes the message and the advice. */
	void (*explain)(struct job_analysis *job, const struct failed_call *call,
			struct finding *finding);
};

/* One process's failed calls of one kind, with no progress between them. */
struct failed_call {
	const struct call_kind *kind;
	__u64 count;
	struct kept_event first;
	struct kept_event last;
	struct kept_event related; /* what led to it */
	__u64 time;		   /* when it was last felt */
	__u64 window;	/* how soon after that the process must end, for timing to count */
	__u64 number;	/* whatever the kind's rule needs to explain it */
	__u32 pids[16]; /* the same: other processes that it concerns, up to a 0 */
	bool went_on;	/* so only its message can still make this the cause */
	bool is_retried;
	bool may_hang; /* the process may wait for ever instead */
	struct failed_call *next;
};

struct process_state {
	__u32 pid;
	__u64 step;
	__u64 started;
	__u64 pipeline_started; /* of a shell's child: when its pipeline's first command did */
	__u64 last_pipeline;	/* of a shell: the same, for its last child */
	char comm[COMM_SIZE + 1];
	char program[PROGRAM_SIZE];
	enum role role;
	bool is_forked_copy; /* of its parent, with no exec since */
	bool listens;
	bool oom_killed;
	/* When a child last started (helpers aside) or failed (requested stops aside). */
	__u64 last_child_change;
	struct failed_call *calls;
	struct kept_event signal; /* the last from another process or the kernel */
	char signaller[PROGRAM_SIZE];

	struct failure *child_failure; /* that it would pass on */
	__u64 child_status;
	__u64 child_ended;
	bool went_on; /* after that */
	UT_hash_handle hh;
};

struct process_state *find_process_state(const struct job_analysis *job, __u64 pid);
void follow_processes(struct job_analysis *job, const struct event *event);
void remove_process_state(struct job_analysis *job, struct process_state *process);

/* Notes the event against its process; NULL if that is not the job's. */
struct failed_call *note_failed_call(struct job_analysis *job, const struct call_kind *kind,
				     const struct event *event);
void forget_failed_call(struct process_state *process, const struct call_kind *kind);

/* A copy as its kind's examine() leaves it; NULL if that finds it harmless. */
struct failed_call *examined_call(struct job_analysis *job, const struct failed_call *call);
void failed_call_free(struct failed_call *call);
