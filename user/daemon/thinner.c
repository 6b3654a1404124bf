// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/thinner.h"

#include "record/types.h"

#define LONGEST_PERIOD (30 * SECOND)
#define LARGEST_PERIOD (2 << 20)
#define RECORDS_FOR_EACH_CHECKPOINT_BYTE 4

static bool is_within(const struct thinner *thinner, int eighths)
{
	return thinner->writer->size < thinner->limit / 8 * eighths;
}

static void keep_in_checkpoint(void *checkpoint, const union record *record)
{
	/* With that, the writer would make it one that readers skip. */
	if (record->header.type != RECORD_WATCH_START)
		keep_record(checkpoint, record);
}

static void begin_period(struct thinner *thinner)
{
	struct period *period = &thinner->newer;

	period->began = now();
	timeline_restate(thinner->timeline, keep_in_checkpoint, &period->checkpoint);
	timeline_state_totals(thinner->timeline, thinner->job, keep_record, &period->checkpoint);
}

static void tell_gap(struct thinner *thinner)
{
	union record lost = {.lost.counts[LOSS_THINNED] = thinner->untold};

	lost.header = make_header(RECORD_LOST, sizeof(lost.lost), 0, thinner->job);
	if (thinner->untold)
		writer_put(thinner->writer, &lost);
	thinner->untold = 0;
	thinner->told = now();
}

static void write_if_room(void *context, const union record *record)
{
	struct thinner *thinner = context;

	if (record_is(record, TYPE_ALWAYS_KEPT) || is_within(thinner, 7))
		writer_put(thinner->writer, record);
	else
		thinner->untold++;
	thinner->has_gap |= thinner->untold > 0;
}

static void write_period(struct thinner *thinner, struct period *period, bool whole)
{
	if (whole && thinner->has_gap && period->checkpoint.length) {
		tell_gap(thinner);
		for_each_kept_record(&period->checkpoint, writer_put, thinner->writer);
		thinner->has_gap = false;
	}
	if (whole) {
		for_each_kept_record(&period->records, writer_put, thinner->writer);
	} else if (period->records.length) {
		thinner->untold += period->routine;
		if (!thinner->has_gap || now() >= thinner->told + LONGEST_PERIOD)
			tell_gap(thinner);
		thinner->has_gap |= period->routine > 0;
		for_each_kept_record(&period->failures, write_if_room, thinner);
	}
	text_free(&period->checkpoint);
	text_free(&period->records);
	text_free(&period->failures);
	*period = (struct period){0};
}

void thinner_put(struct thinner *thinner, const union record *record)
{
	struct period *period = &thinner->newer;

	if (!thinner->is_on) {
		writer_put(thinner->writer, record);
		return;
	}
	keep_record(&period->records, record);
	/* Its segment's own records may be left out, and with them its name. */
	if (record_is(record, TYPE_NEEDS_SEGMENT))
		timeline_restate_segment(thinner->timeline, record->segment.segment.id, keep_record,
					 &period->failures);
	if (record_is_failure(record) || record_is(record, TYPE_ALWAYS_KEPT))
		keep_record(&period->failures, record);
	else
		period->routine++;
}

void thinner_advance(struct thinner *thinner, bool needs_checkpoint)
{
	const struct period *period = &thinner->newer;
	size_t size = period->records.length,
	       least = period->checkpoint.length * RECORDS_FOR_EACH_CHECKPOINT_BYTE;

	if (!thinner->is_on) {
		if (needs_checkpoint || writer_wants_checkpoint(thinner->writer))
			timeline_restate(thinner->timeline, writer_put, thinner->writer);
		thinner->is_on = !is_within(thinner, 4);
		if (thinner->is_on)
			begin_period(thinner);
		return;
	}
	if (size < max_u64(min_u64(LARGEST_PERIOD, thinner->limit / 4), least) &&
	    now() < period->began + LONGEST_PERIOD)
		return;
	write_period(thinner, &thinner->older, thinner->older.is_grave && is_within(thinner, 6));
	thinner->older = thinner->newer;
	thinner->newer = (struct period){0};
	begin_period(thinner);
}

void thinner_note_grave_failure(struct thinner *thinner)
{
	thinner->older.is_grave = thinner->newer.is_grave = thinner->is_on;
}

void thinner_finish(struct thinner *thinner)
{
	if (!thinner->is_on)
		return;
	write_period(thinner, &thinner->older, true);
	write_period(thinner, &thinner->newer, true);
	timeline_state_totals(thinner->timeline, thinner->job, writer_put, thinner->writer);
	thinner->is_on = false;
}
