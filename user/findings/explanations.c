// SPDX-License-Identifier: GPL-2.0-only
/* Turns a failure into a finding, and words program-error, cannot-start and hidden-failure. */
#include "findings/failures.h"

#include "findings/patterns.h"

#include <sys/wait.h>

#define LONGEST_QUOTED_LINE 400

bool code_of(const struct failure *failure, enum finding_code *code)
{
	switch (failure->reason) {
	case REASON_CALL:
		*code = failure->call->kind->code;
		return true;
	case REASON_CRASH:
		*code = CODE_CRASH;
		return true;
	case REASON_CANNOT_START:
		*code = CODE_CANNOT_START;
		return true;
	case REASON_MESSAGE:
		*code = CODE_PROGRAM_ERROR;
		return true;
	case REASON_SIGNAL:
		*code = failure->signal.event.event ? CODE_KILLED : CODE_KERNEL_LIMIT;
		/* The kernel's SIGKILL is left to the OOM rule. */
		return failure->signal.event.event
			       ? failure->signal.event.signal.sender != SENDER_KERNEL
			       : !failure->stopped_by;
	default:
		return false;
	}
}

static void explain_call(struct job_analysis *job, const struct failure *failure,
			 struct finding *finding)
{
	const struct failed_call *call = failure->call;
	const struct event *end = &failure->end.event;
	__u64 delay = end->time - min_u64(end->time, failure->time);
	bool is_late = end->time > call->time + call->window && call->kind->harm < SERIOUS &&
		       !call->related.event.event;

	/* What it did next may be among what was lost. */
	finding->is_doubtful = !failure->is_confirmed && lost_events(&job->summary);
	if (end->type == EVENT_EXIT)
		finding->is_doubtful |= is_format_1(job) ? is_late : !failure->is_confirmed;
	add_evidence(finding, &call->related.event);
	add_evidence(finding, &call->first.event);
	add_evidence(finding, &call->last.event);
	call->kind->explain(job, call, finding);
	if (end->type == EVENT_EXIT && delay < SECOND)
		add_sentence(&finding->message, "Right after that, it %s.",
			     ending_word(end->status));
	else if (end->type == EVENT_EXIT)
		add_sentence(&finding->message, "Then, %s later, it %s.", time_word(delay),
			     ending_word(end->status));
	else if (end->event)
		add_sentence(&finding->message, "It got no further until the job was stopped.");
}

static void explain_exit(const struct failure *failure, struct finding *finding)
{
	const struct event *exit = &failure->end.event;

	add_sentence(&finding->message, "%s %s %s after %s.", who(exit),
		     failure->quote.lines.length ? "reported an error, and" : "gave no reason, and",
		     failure->signal.event.event && has_own_reason(failure)
			     ? "was stopped by its launcher"
			     : ending_word(exit->status),
		     time_word(exit->duration));
	/* A script's last line may be no more than a remark. */
	finding->is_doubtful = failure->reason == REASON_MESSAGE && failure->role == ROLE_SHELL &&
			       !failure->quote.is_error;
	if (failure->known->advice)
		add_sentence(&finding->advice, "%s", failure->known->advice);
	else if (failure->reason == REASON_MESSAGE)
		add_sentence(&finding->advice,
			     "This error comes from the program itself. Correct its "
			     "input or its code. The job's output may say more.");
	else
		add_sentence(&finding->advice,
			     "Look in the job's output, and in the program's own log.");
}

static void explain_cannot_start(const struct failure *failure, struct finding *finding)
{
	const struct event *exit = &failure->end.event;
	const char *advice = failure->known->advice;

	if (failure->is_forked_copy || role_of(program_of(&exit->process)) >= ROLE_LAUNCHER ||
	    failure->known->meaning != MEANS_CANNOT_START)
		add_sentence(&finding->message, "%s could not start a program.", who(exit));
	else
		add_sentence(&finding->message, "%s could not start.", who(exit));
	if (has_any(failure->quote.lines.bytes, "Permission denied"))
		advice = "Make the file executable with `chmod +x`. If it is already, its "
			 "filesystem "
			 "may not allow programs (noexec).";
	else if (failure->known->meaning != MEANS_CANNOT_START)
		advice = known_message_of("command not found")->advice;
	add_sentence(&finding->advice, "%s", advice);
}

/* Tabs and backquotes are common in messages, and harmless where these lines stand alone. */
static void add_lines(struct text *text, const char *raw, size_t width)
{
	char *copy = duplicate(raw);
	struct text line = {0};

	for (char *tab = copy; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	for (char *rest = copy; rest && *rest;) {
		line.length = 0;
		text_add_escaped(&line, strsep(&rest, "\n"), "");
		text_cut(&line, width);
		text_add_format(text, "%s\n", text_string(&line));
	}
	text_free(&line);
	free(copy);
}

void text_add_quoted_lines(struct text *text, const char *raw)
{
	add_lines(text, raw, LONGEST_QUOTED_LINE);
}

void add_last_words(struct finding *finding, const char *raw)
{
	if (raw)
		add_lines(&finding->stderr_tail, raw, SIZE_MAX);
}

void text_add_quote(struct text *text, const struct failure *failure)
{
	if (failure->quote.lines.length)
		text_add_quoted_lines(text, failure->quote.lines.bytes);
}

static void explain(struct job_analysis *job, const struct failure *failure,
		    struct finding *finding)
{
	enum finding_code code;

	if (failure->reason == REASON_CALL)
		explain_call(job, failure, finding);
	else if (failure->reason == REASON_CRASH)
		explain_crash(job, failure, finding);
	else if (failure->reason == REASON_CANNOT_START)
		explain_cannot_start(failure, finding);
	else if (failure->reason == REASON_SIGNAL && code_of(failure, &code))
		explain_signal(failure, finding);
	else
		explain_exit(failure, finding);
}

struct finding *add_failure(struct job_analysis *job, const struct failure *failure,
			    enum finding_code code, enum severity severity)
{
	const struct finding *twin = find_finding(job, code);
	struct finding *finding;

	if (twin && twin->severity <= severity)
		return NULL;
	finding = add_finding(job, code, severity, failure->time);
	explain(job, failure, finding);
	/* It may be on purpose, so how to correct it is only for a warning. */
	if (severity == NOTE)
		finding->advice.length = 0;
	if (code == CODE_HIDDEN_FAILURE)
		add_sentence(&finding->advice,
			     "Unless you expected this failure, check the job's results.");
	add_evidence(finding, &failure->signal.event);
	add_evidence(finding, &failure->end.event);
	if (failure->others)
		add_sentence(&finding->message, "%s on this node failed in the same way.",
			     counted(failure->others, "other process/es"));

	/* What a process was saying when another killed it is not about its end. */
	if (failure->reason != REASON_SIGNAL &&
	    (failure->reason != REASON_CRASH || failure->quote.is_error))
		text_add_quote(&finding->quote, failure);
	add_last_words(finding, failure->stderr_tail);
	return finding;
}
