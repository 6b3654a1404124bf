// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/thinner.h"

#include "record/types.h"

#define LONGEST_PERIOD (30 * SECOND)
#define LARGEST_PERIOD (2 << 20)
#define RECORDS_FOR_EACH_CHECKPOINT_BYTE 2
/* More than a block's own header and its compression can add. */
#define BLOCK_OVERHEAD 128

/* How many percent of the limit each thing may fill, so that it leaves room for those below. */
enum quota {
	FOR_EVERYTHING = 50,
	FOR_WHOLE_PERIODS = 75,
	FOR_FAILURES = 80,
	FOR_SAMPLES =
		85, /* of memory, and counts of losses: both come for as long as the job runs */
	FOR_KILLS_AND_TASKS = 88,
	FOR_LAST_PERIODS = 95,
	FOR_LAST_TASKS = 97,
	FOR_TOTALS = 99,
};

static __u64 room_within(const struct thinner *thinner, enum quota quota)
{
	__u64 bound = thinner->limit / 100 * quota;

	return bound - min_u64(bound, thinner->writer->size);
}

static bool write_if_room(struct thinner *thinner, const union record *record, enum quota quota)
{
	/* A number may grow as it is encoded. */
	__u64 needed = 2 * record->header.size + BLOCK_OVERHEAD;

	/* Only compressing the block tells how much it takes. */
	if (thinner->writer->block.length + needed > room_within(thinner, quota))
		writer_flush(thinner->writer);
	if (needed > room_within(thinner, quota))
		return false;
	writer_put(thinner->writer, record);
	return true;
}

/* Takes back what was written since the mark, unless it has fitted. */
static bool keep_if_room(struct thinner *thinner, struct writer mark, enum quota quota)
{
	writer_flush(thinner->writer);
	if (room_within(thinner, quota))
		return true;
	writer_rewind(thinner->writer, mark);
	return false;
}

static void keep_in_checkpoint(void *checkpoint, const union record *record)
{
	/* With that, the writer would make it one that readers skip. */
	if (record->header.type != RECORD_WATCH_START)
		keep_record(checkpoint, record);
}

static void begin_period(struct thinner *thinner)
{
	struct text *checkpoint = &thinner->newer.checkpoint;

	thinner->is_on = true;
	thinner->newer.began = now();
	if (now() >= thinner->crowded_until)
		timeline_restate(thinner->timeline, keep_in_checkpoint, checkpoint);
	/* Compressed, it then takes a fraction of the room, and leaves the rest for two periods. */
	if (checkpoint->length > room_within(thinner, FOR_LAST_PERIODS)) {
		thinner->crowded_until = now() + LONGEST_PERIOD;
		text_free(checkpoint);
	}
	if (!checkpoint->length)
		timeline_restate_without_segments(thinner->timeline, keep_in_checkpoint,
						  checkpoint);
	timeline_state_totals(thinner->timeline, thinner->job, keep_record, checkpoint);
}

static void free_period(struct period *period)
{
	text_free(&period->checkpoint);
	text_free(&period->records);
	text_free(&period->failures);
	*period = (struct period){0};
}

static void tell_gap(struct thinner *thinner, enum quota quota)
{
	static const __u64 none[LOSS_COUNT];
	union record lost = {.lost = thinner->gap.untold};

	lost.header = make_header(RECORD_LOST, sizeof(lost.lost), 0, thinner->job);
	if (!memcmp(lost.lost.counts, none, sizeof(none)) || !write_if_room(thinner, &lost, quota))
		return;
	thinner->gap.untold = (struct record_lost){0};
	thinner->gap.told = now();
}

static void leave_out(struct thinner *thinner, __u64 count)
{
	thinner->gap.untold.counts[LOSS_THINNED] += count;
	if (count && !thinner->gap.is_open) {
		thinner->gap.is_open = true;
		tell_gap(thinner, FOR_LAST_TASKS);
	}
}

static bool is_always_kept(const union record *record)
{
	return record_is(record, TYPE_ALWAYS_KEPT) ||
	       (record->header.type == RECORD_EXIT && record->exit.parentage == PARENTAGE_TASK);
}

static enum quota quota_of(const struct thinner *thinner, const union record *record)
{
	if (record->header.type == RECORD_MEMORY || record->header.type == RECORD_LOST)
		return FOR_SAMPLES;
	if (!is_always_kept(record))
		return FOR_FAILURES;
	return thinner->is_finished ? FOR_LAST_TASKS : FOR_KILLS_AND_TASKS;
}

static void write_or_count(void *context, const union record *record)
{
	struct thinner *thinner = context;

	if (write_if_room(thinner, record, quota_of(thinner, record)))
		return;
	for (int loss = 0; record->header.type == RECORD_LOST && loss < LOSS_COUNT; loss++)
		thinner->gap.untold.counts[loss] += record->lost.counts[loss];
	leave_out(thinner, 1);
}

static void write_thinned(struct thinner *thinner, const struct period *period)
{
	leave_out(thinner, period->routine);
	if (now() >= thinner->gap.told + LONGEST_PERIOD)
		tell_gap(thinner, FOR_SAMPLES);
	for_each_kept_record(&period->failures, write_or_count, thinner);
}

/* Writes all of these periods, or nothing. */
static bool write_whole(struct thinner *thinner, const struct period *periods, size_t count,
			enum quota quota)
{
	struct writer mark = writer_mark(thinner->writer);
	struct gap gap = thinner->gap;

	for (size_t i = 0; i < count; i++) {
		if (thinner->gap.is_open && periods[i].checkpoint.length) {
			tell_gap(thinner, FOR_TOTALS);
			for_each_kept_record(&periods[i].checkpoint, writer_put, thinner->writer);
			thinner->gap.is_open = false;
		}
		for_each_kept_record(&periods[i].records, writer_put, thinner->writer);
	}
	if (keep_if_room(thinner, mark, quota))
		return true;
	thinner->gap = gap;
	return false;
}

void thinner_put(struct thinner *thinner, const union record *record)
{
	struct period *period = &thinner->newer;

	if (thinner->is_finished)
		return writer_put(thinner->writer, record);
	if (!thinner->is_on && write_if_room(thinner, record, FOR_EVERYTHING))
		return;
	if (!thinner->is_on)
		begin_period(thinner);
	keep_record(&period->records, record);
	/* Its segment's own records may be left out, and with them its name. */
	if (record_is(record, TYPE_NEEDS_SEGMENT))
		timeline_restate_segment(thinner->timeline, record->segment.segment.id, keep_record,
					 &period->failures);
	if (record_is_failure(record) || is_always_kept(record))
		keep_record(&period->failures, record);
	else
		period->routine++;
}

static void write_checkpoint(struct thinner *thinner)
{
	struct writer mark = writer_mark(thinner->writer);

	timeline_restate(thinner->timeline, writer_put, thinner->writer);
	if (!keep_if_room(thinner, mark, FOR_EVERYTHING))
		begin_period(thinner);
}

static bool period_is_over(const struct thinner *thinner)
{
	const struct period *period = &thinner->newer;
	__u64 size = min_u64(LARGEST_PERIOD, room_within(thinner, FOR_LAST_PERIODS) / 2);

	size = max_u64(size, period->checkpoint.length * RECORDS_FOR_EACH_CHECKPOINT_BYTE);
	return period->records.length >= size || now() >= period->began + LONGEST_PERIOD;
}

void thinner_advance(struct thinner *thinner, bool needs_checkpoint)
{
	struct period *older = &thinner->older;

	if (thinner->is_finished)
		return;
	if (!thinner->is_on && (needs_checkpoint || writer_wants_checkpoint(thinner->writer)))
		write_checkpoint(thinner);
	if (!thinner->is_on || !period_is_over(thinner))
		return;
	if (!older->is_grave || !write_whole(thinner, older, 1, FOR_WHOLE_PERIODS))
		write_thinned(thinner, older);
	free_period(older);
	*older = thinner->newer;
	thinner->newer = (struct period){0};
	begin_period(thinner);
}

void thinner_note_grave_failure(struct thinner *thinner)
{
	thinner->older.is_grave = thinner->newer.is_grave = thinner->is_on;
}

static void write_totals(void *thinner, const union record *record)
{
	write_if_room(thinner, record, FOR_TOTALS);
}

void thinner_finish(struct thinner *thinner)
{
	const struct period last[] = {thinner->older, thinner->newer};

	thinner->is_finished = true;
	if (!thinner->is_on)
		return;
	if (!write_whole(thinner, last, 2, FOR_LAST_PERIODS)) {
		write_thinned(thinner, &last[0]);
		if (!write_whole(thinner, &last[1], 1, FOR_LAST_PERIODS))
			write_thinned(thinner, &last[1]);
	}
	tell_gap(thinner, FOR_TOTALS);
	timeline_state_totals(thinner->timeline, thinner->job, write_totals, thinner);
	free_period(&thinner->older);
	free_period(&thinner->newer);
	thinner->is_on = false;
}
