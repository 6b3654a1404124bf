// SPDX-License-Identifier: GPL-2.0-only
/* What a recording with gaps may claim, and that a thinned one keeps to its limit. */
#include "unit.h"

#include "daemon/thinner.h"
#include "record/reader.h"
#include "script.h"

#include <signal.h>
#include <stdio.h>

enum { STEPD = 1, SCRIPT = 10, PROGRAM = 11 };

#define STATUS(code) ((code) << 8)

static struct script script;
static struct text verdict, words, bytes;
static struct writer writer;
static struct thinner thinner;
static uint64_t seed;

static void take_report(void *context, const struct report *report)
{
	(void)context;
	verdict.length = words.length = 0;
	text_add(&verdict, outcome_names[report->outcome]);
	text_add(&words, report->verdict.bytes);
	for (size_t i = 0; i < report->finding_count; i++) {
		text_add_format(&verdict, ", %s", finding_codes[report->findings[i].code]);
		text_add(&words, report->findings[i].message.bytes);
	}
}

#define assert_says(text) assert_non_null(strstr(text_string(&words), text))

static void begin(void (*on_record)(const union record *record))
{
	script_prepare(&script);
	script.is_format_2 = script.has_activity = true;
	script.analysis = analysis_new(take_report, NULL, false);
	script.on_record = on_record;
	script.pace = MILLISECOND;
	script.step = STEP_BATCH;
	thinner.timeline = script.timeline;
	script_start(&script);
	script.ppid = STEPD;
	script_path(&script, RECORD_EXEC, SCRIPT, "/bin/solver", (struct segment_state){0});
}

static void end_script(int status)
{
	PUT(&script, EXIT, SCRIPT, .exit = {.wait_status = status, .parentage = PARENTAGE_TASK});
}

static void end_job(void)
{
	PUT(&script, JOB_END, 0, .header.pid = 0);
	PUT(&script, WATCH_END, 0, .watch_end.cut_short = false);
	analysis_finish(script.analysis);
	script_end(&script);
}

static void expect(const char *expected)
{
	end_job();
	assert_string_equal(text_string(&verdict), expected);
}

static void lose(enum loss loss)
{
	union record record = {0};

	record.lost.counts[loss] = 1;
	script_put(&script, RECORD_LOST, 0, &record);
}

static void controller_says(const char *state, int status)
{
	union record record = {
		.slurm_state = {.source = STATE_OF_CONTROLLER, .wait_status = status + 1}};

	(void)snprintf(record.slurm_state.state, SLURM_STATE_SIZE, "%s", state);
	script_put(&script, RECORD_SLURM_STATE, 0, &record);
}

TEST(an_end_that_was_not_seen_is_slurms_state_or_unknown)
{
	static const enum loss losses[] = {LOSS_RING, LOSS_DOWNTIME, LOSS_DAMAGE, LOSS_THINNED};
	static const struct {
		const char *state;
		int status;
		const char *verdict, *words;
	} ends[] = {
		{NULL, 0, "unknown", "sacct -j 7"},
		{"COMPLETED", 0, "completed", "Slurm shows COMPLETED"},
		{"FAILED", STATUS(7), "failed", "exited with status 7"},
		{"OUT_OF_MEMORY", 0, "failed, oom-kill", "The kill was not recorded"},
		{"TIMEOUT", 0, "cancelled", "Slurm shows TIMEOUT"},
		{"CANCELLED", 0, "cancelled", "Slurm shows CANCELLED"},
	};

	for (size_t loss = 0; loss < ARRAY_SIZE(losses); loss++) {
		for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
			begin(NULL);
			lose(losses[loss]);
			if (ends[i].state)
				controller_says(ends[i].state, ends[i].status);
			expect(ends[i].verdict);
			assert_says(ends[i].words);
		}
	}
}

TEST(a_script_that_was_seen_to_succeed_failed_only_if_slurm_saw_a_kill)
{
	for (int was_killed = false; was_killed <= true; was_killed++) {
		begin(NULL);
		lose(LOSS_DOWNTIME);
		end_script(0);
		if (was_killed)
			controller_says("OUT_OF_MEMORY", 0);
		expect(was_killed ? "failed, oom-kill" : "completed");
	}
}

TEST(an_exit_whose_fork_was_lost_is_not_the_scripts)
{
	begin(NULL);
	script.ppid = PROGRAM;
	PUT(&script, EXIT, PROGRAM + 1, .exit.parentage = PARENTAGE_OTHER);
	lose(LOSS_RING);
	expect("unknown");
}

/* As the daemon does. A checkpoint is due once the timeline has the record before. */
static void record_thinly(const union record *record)
{
	if (record->header.type == RECORD_JOB_END)
		thinner_finish(&thinner);
	else if (writer.sequence)
		thinner_advance(&thinner, false);
	thinner_put(&thinner, record);
}

static void begin_thinned(__u64 limit)
{
	bytes.length = 0;
	writer_open(&writer, &bytes);
	thinner = (struct thinner){.writer = &writer, .job = JOB, .limit = limit};
	begin(record_thinly);
}

/* Ends the job, and takes the report from its recording. */
static void replay(void)
{
	struct analysis *analysis = analysis_new(take_report, NULL, false);
	struct timeline *timeline = timeline_new(analysis_put, analysis);
	const union record *record;
	struct reader *reader;

	end_job();
	writer_flush(&writer);
	writer_free(&writer);
	assert_in_range(bytes.length, 1, thinner.limit);
	reader = reader_open(fmemopen(bytes.bytes, bytes.length, "r"), "thinned");
	while ((record = reader_next(reader))) {
		assert_false(record->header.type == RECORD_LOST &&
			     record->lost.counts[LOSS_DAMAGE]);
		timeline_put(timeline, record);
	}
	reader_close(reader);
	analysis_finish(analysis);
	timeline_free(timeline);
}

/* With a name that does not compress. */
static void put_path(int type, struct segment_state segment, size_t length)
{
	char path[PATH_PART_SIZE] = "/";

	for (size_t i = 1; i < length; i++)
		path[i] = (char)('0' + random_below(&seed, 200));
	script_path(&script, type, SCRIPT, path, segment);
}

static void act(int kind, __u64 id)
{
	if (kind == 0)
		put_path(RECORD_SEGMENT,
			 (struct segment_state){.id = id, .links = 1, .flags = SEGMENT_CREATED},
			 40);
	else if (kind == 1)
		put_path(RECORD_PATH_FAILED, (struct segment_state){0},
			 1 + random_below(&seed, 400));
	else if (kind == 2)
		PUT(&script, MEMORY, 0,
		    .memory.use = {seed, seed / 3, seed / 5, seed / 7, UNLIMITED});
	else if (kind == 3)
		PUT(&script, LOST, 0, .lost.counts = {seed >> 20, 0, seed >> 30});
	else
		PUT(&script, FORK, PROGRAM + id, .fork = {.started = seed, .forker = SCRIPT});
	random_below(&seed, 1);
	script_take(&script);
}

TEST(the_limit_holds_whatever_the_job_does_and_its_end_is_kept)
{
	enum { KINDS = 5, ACTS = 5000 };

	seed = 1;
	for (int trial = 0; trial < 2 * KINDS; trial++) {
		begin_thinned((64 + random_below(&seed, 32)) << 10);
		for (__u64 id = 1; id <= ACTS; id++) {
			act(trial < KINDS ? trial : (int)random_below(&seed, KINDS), id);
			if (!random_below(&seed, ACTS / 4))
				thinner_note_grave_failure(&thinner);
		}
		assert_true(thinner.is_on);
		end_script(trial % 2 ? STATUS(7) : 0);
		replay();
		assert_non_null(
			after_prefix(text_string(&verdict), trial % 2 ? "failed" : "completed"));
	}
}

static void leak(__u64 id, __u32 flags)
{
	struct segment_state segment = {
		.id = id, .bytes = 1 << 20, .resident = 1 << 20, .flags = flags};
	bool is_found = flags & SEGMENT_FOUND;

	segment.links = !is_found;
	script_path(&script, RECORD_SEGMENT, SCRIPT, "/dev/shm/leak", segment);
	PUT(&script, MAP, SCRIPT,
	    .map = {.segment = segment,
		    .address = id << 20,
		    .length = 1 << 20,
		    .call = is_found ? CALL_NONE : CALL_MMAP});
	segment.links = 0;
	if (!is_found)
		script_path(&script, RECORD_UNLINK, SCRIPT, "/dev/shm/leak", segment);
}

static void kill_for_memory(void)
{
	PUT(&script, OOM_KILL, SCRIPT, .oom_kill = {.limit = 64 << 20, .scope = OOM_JOB});
	end_script(SIGKILL);
}

TEST(a_leak_in_a_thinned_recording_has_its_true_time)
{
	begin_thinned(128 << 10);
	for (__u64 id = 1; id <= 53; id++) {
		script.time = id * 100 * MILLISECOND;
		script.pace = 0;
		leak(id, SEGMENT_CREATED);
		for (int i = 0; i < 100; i++)
			put_path(RECORD_UNLINK, (struct segment_state){0}, 100);
	}
	kill_for_memory();
	replay();
	assert_string_equal(text_string(&verdict), "failed, shm-retained, oom-kill");
	assert_says("Events were lost");
	assert_says("53 shared-memory segments");
	assert_says("built up within 5.2 s");
}

TEST(a_leak_that_was_found_in_part_has_no_time)
{
	begin(NULL);
	for (__u64 id = 1; id <= 53; id++)
		leak(id, id < 40 ? SEGMENT_FOUND : SEGMENT_CREATED);
	kill_for_memory();
	expect("failed, shm-retained, oom-kill");
	assert_says("They were still in use by");
}

RUN_TESTS(cmocka_unit_test(an_end_that_was_not_seen_is_slurms_state_or_unknown),
	  cmocka_unit_test(a_script_that_was_seen_to_succeed_failed_only_if_slurm_saw_a_kill),
	  cmocka_unit_test(an_exit_whose_fork_was_lost_is_not_the_scripts),
	  cmocka_unit_test(the_limit_holds_whatever_the_job_does_and_its_end_is_kept),
	  cmocka_unit_test(a_leak_in_a_thinned_recording_has_its_true_time),
	  cmocka_unit_test(a_leak_that_was_found_in_part_has_no_time))
