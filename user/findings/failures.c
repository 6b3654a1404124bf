// SPDX-License-Identifier: GPL-2.0-only
/* Weighs the evidence about one process's end: its signal, its message, and its failed calls. */
#include "findings/failures.h"

#include "findings/patterns.h"
#include "record/values.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127

struct failure *hold_failure(struct failure *failure)
{
	if (failure)
		failure->users++;
	return failure;
}

void release_failure(struct failure *failure)
{
	if (!failure || --failure->users)
		return;
	failed_call_free(failure->call);
	kept_event_free(&failure->end);
	kept_event_free(&failure->signal);
	quote_free(&failure->quote);
	free(failure->stderr_tail);
	free(failure->crash);
	free(failure);
}

void set_failure(struct failure **kept, struct failure *other)
{
	hold_failure(other);
	release_failure(*kept);
	*kept = other;
}

static struct failure *new_failure(const struct event *end)
{
	struct failure *failure = allocate(sizeof(*failure));

	failure->users = 1;
	failure->time = failure->started = failure->ended = end->time;
	failure->known = known_message_of("");
	keep_event(&failure->end, end);
	return failure;
}

static void blame_call(struct failure *failure, struct failed_call *call)
{
	failure->reason = REASON_CALL;
	failure->call = call;
	failure->time = call->time;
	failure->may_cascade = !call->kind->may_follow && call->kind->harm > OFTEN_IGNORED;
}

struct failure *failure_by_call(struct job_analysis *job, const struct failed_call *call,
				const struct event *end)
{
	struct failed_call *copy = examined_call(job, call);
	struct failure *failure = copy ? new_failure(end) : NULL;

	if (failure)
		blame_call(failure, copy);
	return failure;
}

static __u64 exit_delay(const struct event *exit)
{
	return min_u64(exit->exit.peak_rss / RSS_FOR_A_SECOND * SECOND, LONGEST_EXIT_DELAY);
}

bool has_status_of(__u64 wait_status, __u64 child_status)
{
	return wait_status == child_status ||
	       (WIFSIGNALED((int)child_status) &&
		WEXITSTATUS((int)wait_status) == shell_status(child_status));
}

/* A script that gives up may still stop its monitors. Then its status is not theirs. */
static bool ran_more_since(const struct process_state *shell, const struct event *exit, __u64 time)
{
	return shell->last_child_change > time ||
	       (shell->child_ended > time && has_status_of(exit->status, shell->child_status));
}

/* False if the text has nothing to say about this exit. */
static bool take_quote(struct failure *failure, const struct process_state *process,
		       const char *text, __u64 written, bool needs_error)
{
	const struct event *exit = &failure->end.event;
	__u64 age = exit->time - min_u64(exit->time, written);

	quote_free(&failure->quote);
	find_quote(&failure->quote, text);
	if (failure->quote.lines.length &&
	    !(process->role == ROLE_SHELL && ran_more_since(process, exit, written)) &&
	    (failure->quote.is_error ? age < TEARDOWN_TIME
				     : !needs_error && age < EXIT_TIME + exit_delay(exit))) {
		failure->known = known_message_of(failure->quote.context.bytes);
		failure->time = min_u64(exit->time, written);
		return true;
	}
	quote_free(&failure->quote);
	return false;
}

static void take_message(struct failure *failure, const struct process_state *process,
			 const struct message *message)
{
	bool output_is_last = message->output_time > message->errors_time;
	/* A shell's `echo >&2` goes through descriptor 1. Other programs print results there. */
	bool is_shell = process->role == ROLE_SHELL;

	failure->stderr_tail = whole_message(message);
	failure->stderr_is_discarded = message->is_discarded;
	if (!(is_shell && output_is_last &&
	      take_quote(failure, process, message->output, message->output_time, false)) &&
	    !take_quote(failure, process, message->errors, message->errors_time, false))
		take_quote(failure, process, message->output, message->output_time, !is_shell);
}

static int killing_signal(const struct event *exit)
{
	return WIFSIGNALED((int)exit->status) ? WTERMSIG((int)exit->status) : 0;
}

static bool is_crash_signal(int number)
{
	return number == SIGSEGV || number == SIGABRT || number == SIGBUS || number == SIGILL ||
	       number == SIGFPE || number == SIGSYS || number == SIGTRAP;
}

/* The record is of the last fault that no handler returned from, which may be an old one. */
static bool died_of(const struct failure *failure, const struct crash *crash)
{
	const struct event *exit = &failure->end.event;
	int number = killing_signal(exit);

	if (is_crash_signal(number))
		return number == (int)crash->number || number == SIGABRT;
	/* Its handler called exit, or was still printing when a launcher killed it. */
	return exit->time < crash->time + REACTION_TIME &&
	       (!failure->quote.is_error || has_any(failure->stderr_tail, "sig|segm|fault|abort"));
}

static enum support weigh_call(const struct failure *failure, const struct failed_call *call)
{
	const struct event *exit = &failure->end.event;
	bool is_recent =
		!call->went_on && exit->time <= call->time + call->window + exit_delay(exit);
	enum support support;

	/* A bus error is its own proof. */
	if (call->last.event.type == EVENT_SIGNAL)
		return is_recent ? CALL_IS_CONFIRMED : CALL_IS_CLEARED;
	support =
		call->kind->is_silent ? CALL_IS_POSSIBLE : support_for(failure, &call->last.event);
	if (support == CALL_IS_CONFIRMED ||
	    (killing_signal(exit) == SIGXFSZ && call->kind->code == CODE_KERNEL_LIMIT))
		return CALL_IS_CONFIRMED;
	/* A program gives up with abort(). It crashes otherwise only if it lacked something. */
	if (failure->crash && failure->crash->number != SIGABRT && call->kind->harm < SERIOUS)
		return CALL_IS_CLEARED;
	return is_recent ? support : CALL_IS_CLEARED;
}

static bool is_graver(const struct failed_call *a, const struct failed_call *b)
{
	return a->kind->harm != b->kind->harm ? a->kind->harm > b->kind->harm : a->time > b->time;
}

static bool find_call(struct job_analysis *job, struct failure *failure,
		      const struct process_state *process, enum harm least)
{
	enum support best_support = CALL_IS_POSSIBLE;
	struct failed_call *best = NULL;

	for (const struct failed_call *call = process->calls; call; call = call->next) {
		enum support support = weigh_call(failure, call);
		struct failed_call *copy =
			support >= best_support ? examined_call(job, call) : NULL;

		if (copy && copy->kind->harm >= least &&
		    (!best || support > best_support || is_graver(copy, best))) {
			failed_call_free(best);
			best = copy;
			best_support = support;
		} else {
			failed_call_free(copy);
		}
	}
	if (best)
		blame_call(failure, best);
	failure->is_confirmed = best_support == CALL_IS_CONFIRMED;
	return best;
}

/* In "line 3: module: command not found" and "sh: 1: conda: not found". */
static void take_role_of_missing_command(struct failure *failure)
{
	const char *line = failure->quote.lines.bytes, *end = strstr(line, ": command not found"),
		   *start;
	const char *name;

	end = end ? end : strstr(line, ": not found");
	start = end ? memrchr(line, ' ', end - line) : NULL;
	if (!start)
		return;
	name = phrase("%.*s", (int)(end - start - 1), start + 1);
	failure->role = role_of(name) == ROLE_HELPER ? ROLE_HELPER : ROLE_PROGRAM;
	failure->is_check |= !strchr(name, '/');
}

static void reason_from_message(struct failure *failure)
{
	int status = (int)failure->end.event.status;
	bool shell_could_not_run = WIFEXITED(status) && (WEXITSTATUS(status) == STATUS_CANNOT_RUN ||
							 WEXITSTATUS(status) == STATUS_NOT_FOUND);

	failure->reason = REASON_UNKNOWN;
	failure->only_follows = failure->known->meaning == MEANS_PEER_FAILED ||
				killing_signal(&failure->end.event) == SIGPIPE;
	if (!failure->quote.lines.length || failure->only_follows)
		return;
	failure->reason = REASON_MESSAGE;
	if (failure->known->meaning == MEANS_CANNOT_START ||
	    (shell_could_not_run &&
	     has_any(failure->quote.context.bytes,
		     "not found|No such file|Permission denied|Is a directory"))) {
		failure->reason = REASON_CANNOT_START;
		if (failure->role == ROLE_SHELL)
			failure->role = ROLE_PROGRAM;
		take_role_of_missing_command(failure);
	}
}

static enum sender sender_of(const struct process_state *process, const struct event *exit)
{
	const struct record_watch_start *start = &exit->of.facts->start;
	const struct event *signal = &process->signal.event;

	if (signal->event && exit->time < signal->time + TEARDOWN_TIME)
		return signal->signal.sender;
	/* Where Ctrl-C was not recorded, any SIGINT may have been one. */
	return killing_signal(exit) == SIGINT && (!start->has_activity ||
						  start->missing_hooks & HOOK_BIT(HOOK_SIGNALS))
		       ? SENDER_MANAGER
		       : SENDER_NONE;
}

bool is_stop_signal(const struct event *signal)
{
	return !signal->event || signal->status == SIGTERM || signal->status == SIGKILL ||
	       signal->status == SIGINT || signal->status == SIGHUP;
}

/* A launcher may kill a task that has failed, and is still saying why or has asked it to. */
static bool had_failed_already(const struct failure *failure)
{
	const struct event *signal = &failure->signal.event;
	bool by_launcher = signal->signal.sender == SENDER_MANAGER ||
			   (role_of(failure->signaller) == ROLE_LAUNCHER &&
			    strcmp(failure->signaller, "timeout") != 0);

	return signal->event && by_launcher && failure->quote.lines.length &&
	       failure->known->meaning != MEANS_PEER_FAILED && failure->time < signal->time &&
	       signal->time < failure->time + EXIT_TIME &&
	       has_any(failure->stderr_tail, "MPI_Abort|Fatal error in|Traceback (most");
}

static void reason_from_signal(struct failure *failure, enum sender sender)
{
	const struct event *signal = &failure->signal.event;

	failure->reason = REASON_SIGNAL;
	failure->time = signal->event ? signal->time : failure->end.event.time;
	if (sender == SENDER_JOB || (sender == SENDER_MANAGER && is_stop_signal(signal)))
		failure->stopped_by = sender;
	failure->may_cascade = !failure->stopped_by;
}

static void find_reason(struct job_analysis *job, struct failure *failure,
			const struct process_state *process, const struct event *exit)
{
	enum sender sender = sender_of(process, exit);
	int number = killing_signal(exit);

	if (sender && process->signal.event.event) {
		keep_event(&failure->signal, &process->signal.event);
		memcpy(failure->signaller, process->signaller, PROGRAM_SIZE);
	}
	if (process->oom_killed) {
		failure->reason = REASON_OOM;
		failure->time = exit->time;
		failure->may_cascade = true;
		return;
	}
	if (exit->exit.crash && died_of(failure, exit->exit.crash) &&
	    (!sender || exit->exit.crash->time < failure->signal.event.time))
		failure->crash = memcpy(allocate(sizeof(struct crash)), exit->exit.crash,
					sizeof(struct crash));
	if (failure->crash || had_failed_already(failure))
		sender = SENDER_NONE;
	if ((!sender || sender == SENDER_JOB) &&
	    find_call(job, failure, process, sender ? SERIOUS : OFTEN_IGNORED))
		return;
	if (sender || (is_limit_signal(number) && !is_format_1(job))) {
		reason_from_signal(failure, sender);
		return;
	}
	reason_from_message(failure);
	if (failure->crash || is_crash_signal(number)) {
		/* C++ aborts on an exception, which may only say that a peer has gone. */
		if (!is_format_1(job) && !(failure->only_follows && number == SIGABRT)) {
			failure->reason = REASON_CRASH;
			failure->only_follows = false;
		}
		failure->time = failure->crash ? failure->crash->time : exit->time;
	}
	failure->may_cascade =
		failure->crash || is_crash_signal(number) || process->listens || exit->is_top;
}

struct failure *failure_of(struct job_analysis *job, const struct process_state *process,
			   const struct event *exit)
{
	struct failure *failure = new_failure(exit);

	failure->role = process->role;
	failure->is_forked_copy = process->is_forked_copy;
	failure->cpu = exit->exit.cpu;
	failure->started = process->started;
	if (exit->exit.message)
		take_message(failure, process, exit->exit.message);
	/* Code on the command line is mostly a check. Code from a here-document is mostly not. */
	failure->is_check = failure->stderr_is_discarded ||
			    (is_interpreter(process->program) && !process->is_forked_copy &&
			     !(failure->stderr_tail && strstr(failure->stderr_tail, "<stdin>")));
	find_reason(job, failure, process, exit);
	return failure;
}

void review_call(struct job_analysis *job, struct failure *failure)
{
	const struct call_kind *kind = failure->call ? failure->call->kind : NULL;

	if (!kind || !kind->is_borne_out || kind->is_borne_out(job, failure->call))
		return;
	failed_call_free(failure->call);
	failure->call = NULL;
	reason_from_message(failure);
	if (failure->crash)
		failure->reason = REASON_CRASH;
}
