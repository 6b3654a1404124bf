// SPDX-License-Identifier: GPL-2.0-only
#include "findings/importance.h"

#include "findings/patterns.h"

#include <signal.h>

static __u64 work_of(const struct failure *failure)
{
	return max_u64(failure->cpu, LEAST_WORK);
}

static bool has_share(const struct failure *failure, const struct work_around *work,
		      unsigned int percent)
{
	return is_at_least(work_of(failure), percent,
			   work_of(failure) + work->after + work->otherwise);
}

bool is_recovered(const struct failure *failure, const struct work_around *work)
{
	if (work->after && failure->is_check && failure->cpu < SLOW_CHECK && !is_grave(failure))
		return true;
	return work->same_program_after ||
	       is_at_least(work->after, COMPARABLE_WORK, work_of(failure));
}

/* A script may try a server that does not answer, but does not try to fill a disk. */
bool is_grave(const struct failure *failure)
{
	return failure->reason == REASON_OOM || failure->reason == REASON_CRASH ||
	       (failure->reason == REASON_SIGNAL && !failure->stopped_by) ||
	       (has_serious_call(failure) && failure->call->kind->code != CODE_CONNECT_TIMEOUT);
}

/* Such a process ran in the background, as a monitor does, and the real work did not need it. */
static bool work_went_on(const struct failure *failure, const struct work_around *work)
{
	return work->last_ended > failure->ended + EXIT_TIME && !work->same_program_otherwise &&
	       !has_share(failure, work, MAIN_WORK);
}

/* Its parent is a program, and did not pass the failure on. */
static enum importance of_subprocess(const struct failure *failure, const struct work_around *work)
{
	bool did_most = failure->cpu >= QUICK_CHECK && has_share(failure, work, MOST_WORK);

	if (is_grave(failure))
		return did_most ? FAILS_THE_JOB : WORTH_A_WARNING;
	if (!has_own_reason(failure) || failure->is_check)
		return HARMLESS;
	if (failure->is_forked_copy)
		return did_most ? FAILS_THE_JOB : WORTH_A_WARNING;
	return did_most ? WORTH_A_WARNING : HARMLESS;
}

/* The script started it, and no comparable work succeeded after it. */
static enum importance of_command(const struct failure *failure, const struct work_around *work)
{
	bool is_all_work = !work->after && !work->otherwise;
	bool is_quick = failure->cpu < QUICK_CHECK;

	if (is_grave(failure))
		return work_went_on(failure, work) ? WORTH_A_WARNING : FAILS_THE_JOB;
	if (failure->stopped_by)
		return is_all_work || (!is_quick && has_share(failure, work, MOST_WORK))
			       ? FAILS_THE_JOB
			       : WORTH_A_NOTE;
	/* A status alone may be an answer, as grep's is. So may a discarded error. */
	if (!has_own_reason(failure) || failure->stderr_is_discarded)
		return failure->role == ROLE_PROGRAM &&
				       (is_all_work ||
					(!is_quick && has_share(failure, work, MOST_WORK)))
			       ? WORTH_A_WARNING
			       : HARMLESS;
	if (is_quick && !is_all_work && failure->reason != REASON_CANNOT_START &&
	    (failure->is_check || failure->role == ROLE_TOOL || failure->role == ROLE_SHELL))
		return WORTH_A_NOTE;
	if (work_went_on(failure, work))
		return WORTH_A_NOTE;
	return has_share(failure, work, MAIN_WORK) || work->same_program_otherwise
		       ? FAILS_THE_JOB
		       : WORTH_A_WARNING;
}

/* What it followed was not seen to fail, but the job's work stopped all the same. */
static enum importance of_follower(const struct failure *failure, const struct work_around *work)
{
	/* `head` closes its pipe on purpose. */
	bool has_words = failure->quote.lines.length &&
			 !has_any(failure->quote.lines.bytes, "Broken pipe|BrokenPipe");

	return has_words && failure->role == ROLE_PROGRAM && !failure->has_working_parent &&
			       !is_recovered(failure, work) && has_share(failure, work, MAIN_WORK)
		       ? WORTH_A_WARNING
		       : HARMLESS;
}

/* Scripts try a build for a newer CPU, and fall back to another. */
static bool tests_the_cpu(const struct failure *failure)
{
	return failure->crash && failure->crash->number == SIGILL && failure->cpu < QUICK_CHECK;
}

enum importance importance_of(const struct failure *failure, const struct work_around *work)
{
	if (failure->only_follows)
		return of_follower(failure, work);
	if (failure->stopped_by == SENDER_MANAGER ||
	    (failure->stopped_by && !failure->is_passed_on) ||
	    (failure->role == ROLE_HELPER &&
	     (!is_grave(failure) || failure->reason == REASON_SIGNAL)))
		return HARMLESS;
	if (!is_recovered(failure, work))
		return failure->has_working_parent ? of_subprocess(failure, work)
						   : of_command(failure, work);
	if (is_grave(failure))
		return work->same_program_after || failure->stderr_is_discarded ||
				       tests_the_cpu(failure)
			       ? WORTH_A_NOTE
			       : WORTH_A_WARNING;
	return failure->role == ROLE_PROGRAM && !failure->is_check &&
			       !failure->has_working_parent &&
			       (has_own_reason(failure) || failure->stopped_by)
		       ? WORTH_A_NOTE
		       : HARMLESS;
}
