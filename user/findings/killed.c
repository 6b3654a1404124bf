// SPDX-License-Identifier: GPL-2.0-only
/* killed: another process's signal ended it. Also the signals that the kernel sends at a limit. */
#include "findings/failures.h"

#include <signal.h>
#include <sys/wait.h>

bool is_limit_signal(int number)
{
	return number == SIGXCPU || number == SIGXFSZ;
}

static void explain_limit(const struct event *exit, struct finding *finding)
{
	bool of_cpu = WTERMSIG((int)exit->status) == SIGXCPU;

	add_sentence(&finding->message, "%s %s, because it reached the limit on %s.", who(exit),
		     ending_word(exit->status), of_cpu ? "its CPU time" : "the size of a file");
	add_sentence(&finding->advice,
		     "Raise it with `ulimit -%c unlimited`. Slurm may have copied it from "
		     "the shell that submitted the job.",
		     of_cpu ? 't' : 'f');
}

static const char *sender_word(const struct failure *failure)
{
	const struct event *signal = &failure->signal.event;
	const char *process = process_word(signal->signal.sender_pid, failure->signaller, UNKNOWN);

	if (signal->signal.sender == SENDER_MANAGER)
		return "Slurm";
	if (signal->signal.sender == SENDER_JOB)
		return phrase("%s of this same job", process);
	return phrase("%s, which %s ran outside the job", process,
		      signal->signal.sender_uid ? "the job's owner" : "an administrator (root)");
}

static const char *advice_for(const struct failure *failure)
{
	const struct event *signal = &failure->signal.event;

	if (signal->signal.sender == SENDER_MANAGER && signal->status == SIGKILL)
		return "Slurm sends that signal when somebody cancels the step with `scancel`, or "
		       "when a task aborts it. The job's output may say which.";
	if (signal->signal.sender == SENDER_MANAGER && signal->status == SIGTERM)
		return "Slurm sends that signal near the time limit if the job has `--signal`, "
		       "before it preempts a job, and for `scancel --signal`. If time ran out, "
		       "raise `--time`, or have the program save its work and go on in a new job.";
	if (signal->signal.sender == SENDER_MANAGER)
		return "Slurm sends that signal for `--signal` or `scancel --signal`. Have the "
		       "program catch it.";
	if (signal->signal.sender == SENDER_JOB && !strcmp(failure->signaller, "timeout"))
		return "It ran for longer than the `timeout` command allows. Give that command "
		       "more time.";
	if (signal->signal.sender == SENDER_JOB)
		return "This was not a limit of Slurm's. Look for a limit of memory or time in the "
		       "settings of the program that killed it.";
	return signal->signal.sender_uid
		       ? "Check your other jobs and logins on this node for `kill` or `pkill`."
		       : "Ask the administrators why, and give them this report.";
}

void explain_signal(const struct failure *failure, struct finding *finding)
{
	const struct event *exit = &failure->end.event, *signal = &failure->signal.event;

	if (!signal->event)
		return explain_limit(exit, finding);
	add_sentence(&finding->message, "%s was killed with %s by %s.", who(exit),
		     status_word(signal->status), sender_word(failure));
	add_sentence(&finding->message, "It had run for %s, and had used up to %s of memory.",
		     time_word(exit->duration), size_word(exit->exit.peak_rss));
	add_sentence(&finding->advice, "%s", advice_for(failure));
}
