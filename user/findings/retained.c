// SPDX-License-Identifier: GPL-2.0-only
/*
 * shm-retained: deleted segments build up. Deleted and mapped is the healthy state of many, so it
 * takes growth, from one source, up to a shortage or to the holders' end.
 */
#include "findings/rules.h"

#include "findings/runtimes.h"

struct moment {
	struct pile pile; /* its count is 0 until there has been one */
	struct kept_event event;
	__u64 time;
	__u64 room;    /* what ran out, if it is known; 0 if nothing did, or it was no bytes */
	__u64 bytes;   /* exact only once the segments have gone */
	__u64 largest; /* of one segment */
};

struct piles {
	struct moment shortage; /* the first */
	struct moment largest;	/* that was held to a process's end, or the watch's */
};

static void keep_moment(struct moment *moment, const struct pile *pile, const struct event *event,
			__u64 time)
{
	moment->pile = *pile;
	moment->time = time;
	moment->bytes = moment->largest = 0;
	keep_event(&moment->event, event);
}

static __u64 span_of(const struct pile *pile)
{
	return pile->newest.since - pile->oldest.since;
}

static bool led_to_shortage(const struct pile *pile, __u64 time)
{
	return pile->grew && time - pile->newest.since <= max_u64(span_of(pile), SLOW_EXIT_TIME) &&
	       (pile->most_by_one_creator >= FEWEST_RETAINED_FOR_A_CAUSE ||
		(pile->count >= FEWEST_RETAINED_FOR_A_WARNING && 2 * pile->let_go >= pile->count));
}

static bool looks_like_a_leak(const struct pile *pile, __u64 time)
{
	bool kept_growing = span_of(pile) >= SECOND && time - pile->newest.since <= span_of(pile);

	return pile->grew && pile->most_by_one_creator >= FEWEST_RETAINED_FOR_A_WARNING &&
	       2 * pile->count >= pile->deleted_ever &&
	       (kept_growing || 2 * pile->let_go >= pile->count);
}

static void on_event(struct job_analysis *job, void *state, const struct event *event)
{
	struct piles *piles = state;
	const struct pile *pile = event->pile;

	(void)job;
	if (!pile)
		return;
	if (event->type == EVENT_EXIT) {
		if (looks_like_a_leak(pile, event->time))
			keep_moment(&piles->largest, pile, event, event->time);
	} else if ((!piles->shortage.pile.count || event->type == EVENT_OOM_KILL) &&
		   led_to_shortage(pile, event->time)) {
		keep_moment(&piles->shortage, pile, event, event->time);
		if (event->type == EVENT_OOM_KILL)
			piles->shortage.room = event->bytes;
		else if (event->type == EVENT_SIGNAL)
			piles->shortage.room = event->signal.tmpfs_size;
		else if (event->failed.shortage.resource == RESOURCE_TMPFS)
			piles->shortage.room = event->failed.shortage.limit;
	}
}

static void weigh(struct moment *moment, const struct segment_row *row)
{
	if (moment->pile.count && row->piled_since && row->piled_since <= moment->time &&
	    (row->freed == UNKNOWN || row->freed >= moment->time)) {
		moment->bytes += row->peak_resident;
		moment->largest = max_u64(moment->largest, row->peak_resident);
	}
}

static void on_row(struct job_analysis *job, void *state, enum row_kind kind, const void *row)
{
	const struct job_summary *summary = row;
	struct piles *piles = state;

	(void)job;
	if (kind == ROW_SEGMENT) {
		weigh(&piles->shortage, row);
		weigh(&piles->largest, row);
	} else if (summary->pile && looks_like_a_leak(summary->pile, summary->time)) {
		keep_moment(&piles->largest, summary->pile, &(struct event){0}, summary->time);
	}
}

static const char *holders_word(const struct pile *pile)
{
	size_t shown = min_u64(pile->holder_count, LARGEST_HOLDERS);
	size_t items = shown + (pile->holder_count > shown);
	struct text list = {0};
	const char *words;

	if (!shown)
		return "descriptors that no sample has found";
	for (size_t i = 0; i < shown; i++)
		add_item(&list, i, items,
			 phrase("%s%s",
				process_word(pile->holders[i].pid, pile->holders[i].comm, UNKNOWN),
				pile->holders[i].count == pile->count
					? ""
					: phrase(" with %s of them",
						 count_word(pile->holders[i].count))));
	if (items > shown)
		add_item(&list, shown, items, counted(pile->holder_count - shown, "other"));
	words = phrase("%s", text_string(&list));
	text_free(&list);
	return words;
}

static const char *growth_words(const struct pile *pile, __u64 bytes)
{
	__u64 span = span_of(pile);

	if (pile->is_untimed)
		return "";
	if (span < SECOND)
		return phrase("built up within %s, and ", time_word(span));
	return phrase("built up within %s, at %s a minute, and ", time_word(span),
		      size_word((__u64)((double)bytes * 60 * SECOND / (double)span)));
}

static void report(struct job_analysis *job, const struct moment *moment, enum severity severity,
		   __u64 bytes)
{
	const struct pile *pile = &moment->pile;
	const struct runtime *runtime = runtime_of(pile->name);
	struct finding *finding = add_finding(job, CODE_SHM_RETAINED, severity, pile->oldest.since);

	note_shared_peak(job, bytes);
	/* A lost munmap looks the same, until a snapshot corrects it. */
	finding->is_doubtful = may_lack_segment_events(&job->summary);
	add_evidence(finding, find_unlink(job, pile->oldest.segment));
	add_evidence(finding, find_unlink(job, pile->newest.segment));
	add_evidence(finding, &moment->event.event);
	add_sentence(&finding->message,
		     "%s that had been deleted still took %s of memory, though no directory listed "
		     "them.",
		     counted(pile->count, runtime->noun), size_word(bytes));
	add_sentence(&finding->message, "they %swere still in use by %s.",
		     growth_words(pile, bytes), holders_word(pile));
	add_sentence(&finding->advice, "%s",
		     runtime->if_retained
			     ? runtime->if_retained
			     : "Deleting a segment frees nothing until every process has "
			       "unmapped and closed it. Have each do so when it is done with one.");
}

/* Whether the shortage did fail the job, and the pile was a fair part of what ran out. */
static bool is_cause(const struct job_analysis *job, const struct moment *moment, __u64 bytes)
{
	const struct event *event = &moment->event.event;
	const struct finding *shortage;

	/* One large segment beside a few small ones is no leak. */
	if (!moment->pile.count || (moment->room && moment->largest > bytes / 2))
		return false;
	if (event->type == EVENT_OOM_KILL)
		return is_own_oom(event) && bytes >= moment->room / 3;
	shortage = find_finding(job, moment->room ? CODE_SHM_FULL : CODE_KERNEL_LIMIT);
	if (!shortage || shortage->severity != CAUSE)
		return false;
	return moment->room ? bytes >= moment->room / 3
			    : 2 * moment->pile.let_go >= moment->pile.count;
}

static __u64 bytes_of(const struct moment *moment)
{
	__u64 bytes = max_u64(moment->bytes, moment->pile.resident);

	return moment->room ? min_u64(bytes, moment->room) : bytes;
}

static void conclude(struct job_analysis *job, void *state)
{
	const struct piles *piles = state;

	if (is_cause(job, &piles->shortage, bytes_of(&piles->shortage)))
		report(job, &piles->shortage, CAUSE, bytes_of(&piles->shortage));
	else if (piles->largest.pile.count && bytes_of(&piles->largest) >= LEAST_RETAINED)
		report(job, &piles->largest, WARNING, bytes_of(&piles->largest));
}

static void release(void *state)
{
	struct piles *piles = state;

	kept_event_free(&piles->shortage.event);
	kept_event_free(&piles->largest.event);
}

const struct rule retained_rule = {
	.state_size = sizeof(struct piles),
	.events = BIT(EVENT_EXIT) | BIT(EVENT_OOM_KILL) | BIT(EVENT_ERROR) | BIT(EVENT_SIGNAL),
	.on_event = on_event,
	.rows = BIT(ROW_SEGMENT) | BIT(ROW_SUMMARY),
	.on_row = on_row,
	.conclude = conclude,
	.release = release,
};
