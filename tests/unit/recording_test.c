// SPDX-License-Identifier: GPL-2.0-only
#include "unit.h"

#include "record/reader.h"
#include "record/summary.h"
#include "script.h"

#include <sys/mman.h>
#include <unistd.h>

#define SEGMENT(number) ((struct segment_state){.id = (number), .links = 1, .bytes = PAGE})
#define ROUNDS 40

struct recording {
	struct text bytes;
	size_t block_ends[ROUNDS + 1];
	size_t checkpoint; /* where it begins */
	struct text log;
	struct text holders; /* at the end */
};

static void list_holders(struct script *script, struct text *holders)
{
	script->objects.length = 0;
	PUT(script, LIST_HOLDERS, 0, .header.size = sizeof(struct record_header));
	/* Times and segment numbers depend on what was seen, so only from the kind onwards. */
	for (const char *at = text_string(&script->objects); (at = strstr(at, ",posix,")); at++)
		text_add_bytes(holders, at, strcspn(at, "\n"));
}

/* A block for each round. Processes and segments come and go, and a checkpoint is near the end. */
static void record(struct recording *recording)
{
	struct writer writer;
	struct script script;

	*recording = (struct recording){0};
	writer_open(&writer, &recording->bytes);
	script_prepare(&script);
	script.writer = &writer;
	script_start(&script);
	for (__u32 round = 1; round <= ROUNDS; round++) {
		char *name = formatted("/dev/shm/%u", round);

		script_path(&script, RECORD_EXEC, 100 + round, "/bin/true", SEGMENT(0));
		script_path(&script, RECORD_SEGMENT, 100 + round, name, SEGMENT(round));
		PUT(&script, MAP, 100 + round,
		    .map = {.segment = SEGMENT(round), .address = PAGE, .length = PAGE});
		if (round > 3)
			PUT(&script, EXIT, 97 + round, .exit.started = round);
		if (round == ROUNDS - 2) {
			writer_flush(&writer);
			recording->checkpoint = recording->bytes.length;
			timeline_restate(script.timeline, writer_put, &writer);
		}
		writer_flush(&writer);
		recording->block_ends[round] = recording->bytes.length;
		free(name);
	}
	text_add(&recording->log, script_take(&script));
	list_holders(&script, &recording->holders);
	PUT(&script, WATCH_END, 0, .watch_end.cut_short = false);
	writer_flush(&writer);
	writer_free(&writer);
	script_end(&script);
}

static void recording_free(struct recording *recording)
{
	text_free(&recording->bytes);
	text_free(&recording->log);
	text_free(&recording->holders);
}

struct playback {
	bool opened;
	bool cut_short;
	struct text log;
	struct text holders;
};

static struct playback play(const char *bytes, size_t size)
{
	struct reader *reader = reader_open(fmemopen((void *)bytes, size, "r"), "a test's");
	struct playback playback = {.opened = reader};
	const union record *record;
	struct script script;

	script_prepare(&script);
	while (reader && (record = reader_next(reader))) {
		if (record->header.type == RECORD_WATCH_END) {
			playback.cut_short = record->watch_end.cut_short;
			text_add(&playback.log, script_take(&script));
			list_holders(&script, &playback.holders);
		}
		timeline_put(script.timeline, record);
		if (record->header.type == RECORD_JOB_START && !record->job_start.joined_late)
			script_take(&script);
	}
	assert_true(!reader || reader_close(reader));
	script_end(&script);
	return playback;
}

static void playback_free(struct playback *playback)
{
	text_free(&playback->log);
	text_free(&playback->holders);
}

TEST(a_replay_gives_what_the_run_gave)
{
	struct recording recording;
	struct playback playback;

	record(&recording);
	playback = play(recording.bytes.bytes, recording.bytes.length);
	assert_false(playback.cut_short);
	assert_non_null(strstr(text_string(&recording.holders), "/dev/shm/40,named"));
	assert_string_equal(text_string(&playback.log), text_string(&recording.log));
	assert_string_equal(text_string(&playback.holders), text_string(&recording.holders));
	playback_free(&playback);
	recording_free(&recording);
}

TEST(cut_anywhere_it_gives_every_whole_block)
{
	struct recording recording;
	size_t earlier = 0;
	int round = 1;

	record(&recording);
	for (size_t size = recording.block_ends[1]; size < recording.bytes.length; size++) {
		struct playback playback = play(recording.bytes.bytes, size);

		assert_true(playback.opened && playback.cut_short);
		assert_memory_equal(text_string(&playback.log), recording.log.bytes,
				    playback.log.length);
		if (round <= ROUNDS && size == recording.block_ends[round] && round++ != ROUNDS - 2)
			assert_true(playback.log.length > earlier);
		earlier = playback.log.length;
		playback_free(&playback);
	}
	assert_int_equal(earlier, recording.log.length);
	recording_free(&recording);
}

TEST(damage_is_told_and_the_next_checkpoint_resyncs)
{
	struct recording recording;
	uint64_t seed = 1;

	record(&recording);
	for (int trial = 0; trial < 100; trial++) {
		size_t from = FILE_HEADER_SIZE +
			      random_below(&seed, recording.checkpoint - FILE_HEADER_SIZE);
		size_t length = 1 + random_below(&seed, recording.checkpoint - from);
		struct text damaged = {0};
		struct playback playback;

		text_add_bytes(&damaged, recording.bytes.bytes, recording.bytes.length);
		for (size_t at = from; at < from + length; at++)
			((__u8 *)damaged.bytes)[at] ^= 0x80 | random_below(&seed, 0x80);
		playback = play(damaged.bytes, damaged.length);
		assert_true(playback.opened && !playback.cut_short);
		/* One that lost the start joins late instead; and some bits of a frame mean
		 * nothing. */
		assert_true(strstr(text_string(&playback.log), "lost") ||
			    from < recording.block_ends[1] ||
			    !strcmp(text_string(&playback.log), text_string(&recording.log)));
		assert_int_equal(playback.holders.length, recording.holders.length);
		for (int round = ROUNDS - 2; round <= ROUNDS; round++) {
			char *hold = formatted("/dev/shm/%d,named,0:0,0,4096,0,,%d,,mapping", round,
					       100 + round);

			assert_non_null(strstr(text_string(&playback.holders), hold));
			free(hold);
		}
		playback_free(&playback);
		text_free(&damaged);
	}
	recording_free(&recording);
}

/* An exit with a field more, and a record of type 200 with its own process, before a bare record.
 */
TEST(what_a_newer_writer_adds_is_skipped)
{
	static const __u8 bytes[] = {
		RECORD_EXIT, 17, 0, 2, 1,   1,	7,
		0,	     9,	 0, 0, 0,   0,	0,
		0,	     0,	 0, 3, 99,  99, 200,
		11,	     0,	 4, 1, 1,   7,	0,
		8,	     0,	 0, 1, 'x', 42, RECORD_ADOPT,
		2,	     0,	 2, 0,
	};
	struct cursor from = {bytes, bytes + sizeof(bytes), false};
	struct record_header previous = {0};
	union record record;

	assert_true(get_record(&from, &record, &previous));
	assert_int_equal(record.exit.wait_status, 3);
	assert_false(get_record(&from, &record, &previous));
	assert_true(get_record(&from, &record, &previous));
	assert_false(from.malformed);
	assert_int_equal(record.header.time, 4);
	assert_int_equal(record.header.pid, 8);
	assert_string_equal(record.header.comm, "x");
}

TEST(other_files_and_newer_versions_are_refused)
{
	struct recording recording;

	record(&recording);
	assert_false(play("time,elapsed,node,job,run,step,pid\r\n", 36).opened);
	assert_false(play(recording.bytes.bytes, FILE_HEADER_SIZE).opened);
	recording.bytes.bytes[SIGNATURE_SIZE]++;
	assert_false(play(recording.bytes.bytes, recording.bytes.length).opened);
	recording_free(&recording);
}

static bool summary_in(const struct text *bytes, size_t size, struct record_summary *summary)
{
	int fd = memfd_create("recording", 0);
	bool has =
		write(fd, bytes->bytes, size) == (ssize_t)size && read_summary(fd, size, summary);

	close(fd);
	return has;
}

/* Its texts are as long as they can be, and do not compress. */
TEST(a_summary_is_found_only_at_the_end_of_its_own_recording)
{
	struct record_summary summary, found;
	struct text bytes = {0};
	struct writer writer;
	unsigned int seed = 1;

	for (size_t i = 0; i < sizeof(summary); i++)
		((char *)&summary)[i] = (char)(1 + rand_r(&seed) % 255);
	writer_open(&writer, &bytes);
	writer_end_with_summary(&writer, &summary);
	assert_true(summary_in(&bytes, bytes.length, &found));
	assert_int_equal(found.cpu, summary.cpu);
	assert_memory_equal(found.nodes, summary.nodes, sizeof(found.nodes) - 1);
	for (size_t size = 0; size < bytes.length; size++)
		assert_false(summary_in(&bytes, size, &found));
	bytes.bytes[FILE_HEADER_SIZE - 1]++;
	assert_false(summary_in(&bytes, bytes.length, &found));
	writer_free(&writer);
	text_free(&bytes);
}

RUN_TESTS(cmocka_unit_test(a_summary_is_found_only_at_the_end_of_its_own_recording),
	  cmocka_unit_test(a_replay_gives_what_the_run_gave),
	  cmocka_unit_test(cut_anywhere_it_gives_every_whole_block),
	  cmocka_unit_test(damage_is_told_and_the_next_checkpoint_resyncs),
	  cmocka_unit_test(what_a_newer_writer_adds_is_skipped),
	  cmocka_unit_test(other_files_and_newer_versions_are_refused))
