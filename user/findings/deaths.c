// SPDX-License-Identifier: GPL-2.0-only
#include "findings/deaths.h"

#include <signal.h>
#include <sys/wait.h>

/* Between a death and the errors that others get because of it. */
#define AT_ONCE (2 * SECOND)
/* Slurm's KillWait is 30 s by default. */
#define SIGNAL_TAKES_EFFECT (60 * SECOND)

#define RSS_FOR_A_SECOND (48 * MIB)
#define LONGEST_GRACE (8 * SECOND)

struct death *hold_death(struct death *death)
{
	if (death)
		death->users++;
	return death;
}

void release_death(struct death *death)
{
	if (!death || --death->users)
		return;
	fault_free(death->fault);
	kept_event_free(&death->end);
	kept_event_free(&death->signal);
	free(death);
}

static struct death *new_death(const struct event *end)
{
	struct death *death = allocate(sizeof(*death));

	death->users = 1;
	death->time = end->time;
	keep_event(&death->end, end);
	return death;
}

struct death *death_by(struct inquiry *inquiry, const struct fault *fault, const struct event *end)
{
	struct fault *copy = copy_fault(fault);
	struct death *death;

	if (copy->kind->examine && !copy->kind->examine(inquiry, copy)) {
		fault_free(copy);
		return NULL;
	}
	death = new_death(end);
	death->fault = copy;
	death->time = copy->time;
	death->weight = copy->kind->weight;
	death->is_explained = true;
	death->is_weighty = !copy->kind->may_follow && death->weight > FAINT;
	return death;
}

struct charge *charge_of(struct inquiry *inquiry, const struct fault_kind *kind)
{
	struct blame *blame = &inquiry->blame;
	struct charge *charge;

	for (size_t i = 0; i < blame->charge_count; i++)
		if (blame->charges[i].kind == kind)
			return &blame->charges[i];
	charge = APPEND(blame->charges, blame->charge_count);
	*charge = (struct charge){.kind = kind};
	return charge;
}

void press_charge(struct inquiry *inquiry, struct death *death, enum severity severity)
{
	struct charge *charge =
		death && death->fault ? charge_of(inquiry, death->fault->kind) : NULL;

	if (!charge || (charge->example && charge->severity <= severity))
		return;
	release_death(charge->example);
	charge->example = hold_death(death);
	charge->severity = severity;
}

/* A large process is slow to die: Julia, at 220 MiB, takes 2.5 s to print an error and exit. */
static __u64 grace_for(const struct event *exit)
{
	return min_u64(exit->source->exit.peak_rss / RSS_FOR_A_SECOND * SECOND, LONGEST_GRACE);
}

static bool is_graver(const struct death *a, const struct death *b)
{
	return a->weight != b->weight ? a->weight > b->weight : a->time > b->time;
}

/* The gravest of the faults that it died soon after. */
static struct death *death_by_own_fault(struct inquiry *inquiry, const struct suspect *suspect,
					const struct event *exit)
{
	struct death *best = NULL;

	for (const struct fault *fault = suspect->faults; fault; fault = fault->next) {
		bool is_close = exit->time <= fault->time + fault->window + grace_for(exit);
		struct death *death = is_close || fault->kind->weight >= SERIOUS
					      ? death_by(inquiry, fault, exit)
					      : NULL;

		if (!death)
			continue;
		if (death->weight >= SERIOUS)
			press_charge(inquiry, death, WARNING);
		if (is_close && (!best || is_graver(death, best))) {
			release_death(best);
			best = death;
		} else {
			release_death(death);
		}
	}
	if (best)
		charge_of(inquiry, best->fault->kind)->deaths++;
	return best;
}

static bool is_crash(int status)
{
	static const int signals[] = {SIGSEGV, SIGABRT, SIGBUS, SIGILL, SIGFPE, SIGSYS, SIGTRAP};

	for (size_t i = 0; WIFSIGNALED(status) && i < ARRAY_SIZE(signals); i++)
		if (WTERMSIG(status) == signals[i])
			return true;
	return false;
}

/* Ctrl-C is not among the signals that are seen as they are sent. */
static enum sender inducer_of(const struct suspect *suspect, const struct event *exit)
{
	int status = (int)exit->status;

	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGINT)
		return SENDER_MANAGER;
	return exit->time < suspect->signalled_at + SIGNAL_TAKES_EFFECT ? suspect->signalled_by
									: SENDER_NONE;
}

struct death *death_of(struct inquiry *inquiry, struct suspect *suspect, const struct event *exit)
{
	enum sender sender = inducer_of(suspect, exit);
	const struct event *signal = &inquiry->blame.last_signal.event;
	struct death *death = NULL;

	/* A launcher may kill a task that has failed and is still printing why. */
	if (!suspect->oom_killed && (sender == SENDER_NONE || sender == SENDER_JOB))
		death = death_by_own_fault(inquiry, suspect, exit);
	if (death && sender == SENDER_JOB && death->weight < SERIOUS) {
		charge_of(inquiry, death->fault->kind)->deaths--;
		release_death(death);
		death = NULL;
	}
	if (death)
		return death;

	death = new_death(exit);
	if (signal->event && signal->process.pid == suspect->pid && sender != SENDER_NONE)
		keep_event(&death->signal, signal);
	if (suspect->oom_killed) {
		death->is_explained = death->is_weighty = true;
		death->weight = FATAL;
	} else if (sender == SENDER_JOB || sender == SENDER_MANAGER) {
		death->induced_by = sender;
	} else {
		death->is_weighty = is_crash((int)exit->status) || sender != SENDER_NONE ||
				    suspect->listens || exit->is_top;
	}
	return death;
}

static bool may_follow(const struct death *death)
{
	return death->fault && death->fault->kind->may_follow;
}

static struct death *first_of(struct death *earlier, struct death *later)
{
	bool at_once = later->time < earlier->time + AT_ONCE;

	if (later->induced_by || earlier->induced_by)
		return later->induced_by ? earlier : later;
	if (earlier->is_explained)
		return later->weight > earlier->weight && !earlier->is_weighty && !may_follow(later)
			       ? later
			       : earlier;
	if (earlier->is_weighty)
		return earlier;
	if (later->is_weighty || (later->is_explained && !may_follow(later)))
		return later;
	return at_once ? earlier : later;
}

void keep_first(struct death **kept, struct death *other)
{
	struct death *first = other;

	if (*kept)
		first = (*kept)->time <= other->time ? first_of(*kept, other)
						     : first_of(other, *kept);
	hold_death(first);
	release_death(*kept);
	*kept = first;
}
