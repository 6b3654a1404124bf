/* SPDX-License-Identifier: GPL-2.0-only */
/* One process that ended badly, and why. */
#pragma once

#include "findings/known_messages.h"
#include "findings/processes.h"
#include "findings/quotes.h"

enum reason {
	REASON_UNKNOWN,
	REASON_CALL,
	REASON_OOM,
	REASON_CRASH,
	REASON_CANNOT_START,
	REASON_MESSAGE, /* it reported an error of its own */
	REASON_SIGNAL,	/* from another process, or from the kernel at a limit */
};

struct failure {
	size_t users;
	enum reason reason;
	__u64 time;	       /* when the trouble began */
	struct kept_event end; /* the exit; for a job that hung, the signal that stopped it */
	enum role role;
	bool is_forked_copy;
	bool is_check;	   /* it looks like a test whether something is there */
	bool may_cascade;  /* others may well fail because of it */
	bool only_follows; /* it shows no more than that another process had gone */

	/* The evidence. Any may be missing. */
	struct failed_call *call;
	bool is_confirmed; /* the call, by more than timing */
	struct crash *crash;
	struct kept_event signal;
	char signaller[PROGRAM_SIZE];
	enum sender stopped_by; /* SENDER_JOB or SENDER_MANAGER, if it died only of their signal */
	char *stderr_tail;
	bool stderr_is_discarded;
	struct quote quote;
	const struct known_message *known; /* never NULL */

	/* With the like failures that it stands for, and the parents that passed it on. */
	__u64 others;
	__u64 cpu;
	__u64 started, ended;
	bool is_passed_on;
	bool has_working_parent; /* a program, which may handle it; not a shell or launcher */
	bool is_task;		 /* of a launcher, or of a step */
	bool reached_top;
};

/* Each of these gives a reference, for release_failure(). */
struct failure *hold_failure(struct failure *failure);
/* Of the process itself, leaving its children aside. */
struct failure *failure_of(struct job_analysis *job, const struct process_state *process,
			   const struct event *exit);
/* As if the call had been fatal; NULL if it proves harmless. */
struct failure *failure_by_call(struct job_analysis *job, const struct failed_call *call,
				const struct event *end);

void release_failure(struct failure *failure);
/* Makes *kept the other, which may be NULL. */
void set_failure(struct failure **kept, struct failure *other);

/* Call at the end. If nothing bears out its call, its message is all that is left. */
void review_call(struct job_analysis *job, struct failure *failure);

/* Of a signal from Slurm. Any other is one that the job asked for with --signal. */
bool is_stop_signal(const struct event *signal);

static inline bool was_signalled_by_slurm(const struct failure *failure)
{
	return failure->reason == REASON_SIGNAL && failure->signal.event.event &&
	       failure->signal.event.signal.sender == SENDER_MANAGER;
}

static inline bool has_own_reason(const struct failure *failure)
{
	return failure->reason != REASON_UNKNOWN && failure->reason != REASON_SIGNAL;
}

static inline bool call_may_follow(const struct failure *failure)
{
	return failure->call && failure->call->kind->may_follow;
}

static inline bool has_serious_call(const struct failure *failure)
{
	return failure->call && failure->call->kind->harm == SERIOUS;
}

/* call_evidence.c */
enum support { CALL_IS_CLEARED, CALL_IS_POSSIBLE, CALL_IS_CONFIRMED };

/* What the failure's message says of the failed call. */
enum support support_for(const struct failure *failure, const struct event *failed);

/* explanations.c. A failure with no reason is told only as a CODE_HIDDEN_FAILURE. */
bool code_of(const struct failure *failure, enum finding_code *code);
struct finding *add_failure(struct job_analysis *job, const struct failure *failure,
			    enum finding_code code, enum severity severity);
/* Escaped, each line with its newline. */
void text_add_quoted_lines(struct text *text, const char *raw);
/* All that was kept of a process's standard error, which may be NULL. */
void add_last_words(struct finding *finding, const char *raw);
void text_add_quote(struct text *text, const struct failure *failure);

/* crash.c and killed.c write the message and the advice. */
void explain_crash(const struct job_analysis *job, const struct failure *failure,
		   struct finding *finding);
void explain_signal(const struct failure *failure, struct finding *finding);
bool is_limit_signal(int number);
/* Whether it is the status that a shell gives for a child that ended so. */
bool has_status_of(__u64 wait_status, __u64 child_status);
