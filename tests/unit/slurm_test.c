// SPDX-License-Identifier: GPL-2.0-only
#include "unit.h"

#include "base/hostlist.h"
#include "base/units.h"
#include "slurm/dates.h"
#include "slurm/job_range.h"
#include "slurm/layout.h"
#include "slurm/notices.h"
#include "slurm/squeue.h"

#include <stdlib.h>

static struct job_id id_of(const char *text)
{
	struct job_id id;

	if (!job_id_parse(text, &id))
		fail_msg("'%s' is refused", text);
	return id;
}

TEST(ids_in_every_spelling)
{
	static const char *const cases[][2] = {
		{"123", "123"},
		{"0123.BATCH", "123.batch"},
		{"123_4.0", "123_4.0"},
		{"123+1.extern", "123+1.extern"},
		{"123.0+1", "123.0+1"},
		{"4000000000", "4000000000"},
		{"Seknktv3wpv5ol.1", "sEKNKTV3WPV501.1"},
	};
	static const char *const malformed[] = {
		"",
		"0",
		"-1",
		"12x",
		"123.",
		"123_",
		"123_4+1",
		"123.first",
		"4294967296",
		"123.0.0",
		"sEKNKTV3WPV50",
		"sEKNKTV3WPV50U",
		"123_[1-3]",
		"123.99999999",
	};
	struct job_id id;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		id = id_of(cases[i][0]);
		assert_adds(cases[i][1], text_add_job_id(&out, &id));
	}
	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++)
		if (job_id_parse(malformed[i], &id))
			fail_msg("'%s' is accepted", malformed[i]);
}

static bool takes_in(const char *text, const char *directory)
{
	struct job_id id = id_of(text);

	return job_id_has_step(&id, layout_parse_step(directory));
}

TEST(a_step_takes_in_its_components)
{
	assert_true(takes_in("1", "step_interactive"));
	assert_true(takes_in("1.0", "step_0+1"));
	assert_false(takes_in("1.0+1", "step_0+0"));
	assert_false(takes_in("1.0", "step_10"));
	assert_false(takes_in("1.batch", "step_extern"));
	assert_false(takes_in("1.16777211", "step_batch"));
}

TEST(directory_names_and_titles)
{
	__u32 number;

	assert_true(layout_holds_jobs("uid_1000") && layout_holds_jobs("n1_slurmstepd.scope"));
	assert_false(layout_holds_jobs("uid_") || layout_holds_jobs("slurmd.service"));
	assert_true(layout_parse_job("job_4000000000", &number) && number == 4000000000U);
	assert_true(layout_parse_job("sEKNKTV3WPV500", &number) && number == 0);
	assert_false(layout_parse_job("job_12x", &number) || layout_parse_job("system", &number));
	assert_int_equal(layout_parse_title("slurmstepd: [123.batch]"), 123);
	assert_int_equal(layout_parse_title("slurmstepd: [123.extern stepmgr]"), 123);
	assert_int_equal(layout_parse_title("slurmstepd: [123.extern:namespace]"), 0);
	assert_int_equal(layout_parse_title("slurmstepd infinity"), 0);
}

TEST(host_lists)
{
	static const char list[] = "gpu3,rack[1-2]n[08-11,20],c[9-100]-ib";
	static const char *const in[] = {"gpu3",     "rack1n08", "rack2n11",
					 "rack2n20", "c9-ib",	 "c100-ib"};
	static const char *const out[] = {"gpu", "gpu33",  "rack1n8", "rack3n08",
					  "20",	 "c09-ib", "c9",      ""};

	for (size_t i = 0; i < ARRAY_SIZE(in); i++)
		assert_true(hostlist_contains(list, in[i]));
	for (size_t i = 0; i < ARRAY_SIZE(out); i++)
		assert_false(hostlist_contains(list, out[i]));
	assert_false(hostlist_contains("n[1-", "n1"));
}

/* Gives each part as RAW_ID:STATE, or "?" if Slurm could not be asked. */
static void add_answer(struct text *text, const char *typed, bool succeeded, const char *output)
{
	struct command command = {.succeeded = succeeded};
	struct squeue_answer answer = {0};
	struct job_id id = id_of(typed);

	text_add(&command.output, output);
	if (!squeue_read(&command, &id, "n7 host7", &answer))
		text_add(text, "?");
	for (size_t i = 0; i < answer.count; i++)
		text_add_format(text, "%u:%c ", answer.parts[i].raw_id,
				"PHEF"[answer.parts[i].state]);
	squeue_answer_free(&answer);
	command_free(&command);
}

TEST(what_squeue_says)
{
	assert_adds("0:P 6:H 7:E 8:F ", add_answer(&out, "1", true,
						   "squeue: warning: something\n"
						   "1|5,7-9|N/A|PENDING|0|\n"
						   "6|1|N/A|RUNNING|0|n[5-8]\n"
						   "7|2|N/A|SUSPENDED|0|n70\n"
						   "8|3|N/A|COMPLETING|0|n7\n"));
	assert_adds("3:P ",
		    add_answer(&out, "2+1", true, "3|N/A|1|PENDING|0|\n2|N/A|0|PENDING|0|\n"));
	assert_adds("", add_answer(&out, "9", false,
				   "slurm_load_jobs error: Invalid job id specified"));
	assert_adds("?", add_answer(&out, "9", false, "Unable to contact slurm controller"));
}

TEST(slurms_own_kill_for_memory)
{
	struct record_memory_kill kill = {0};

	assert_false(read_memory_kill("slurmstepd: error: StepId=7.0 failed", &kill));
	assert_true(read_memory_kill("slurmstepd: error: Exceeded job memory limit", &kill));
	assert_int_equal(kill.used, 0);
	assert_true(read_memory_kill("slurmstepd: error: StepId=7.batch exceeded memory limit "
				     "(6442450944 > 104857600), being killed",
				     &kill));
	assert_int_equal(kill.used, 6442450944);
	assert_int_equal(kill.limit, 104857600);
	assert_false(kill.is_virtual);
	assert_true(read_memory_kill("[2026-01-31T14:00:00.000] error: StepId=7.0 exceeded virtual "
				     "memory limit (2 > 1), being killed",
				     &kill));
	assert_true(kill.is_virtual);
}

/* Which of the tasks 0 to 9 of array 123 it has. */
static const char *tasks_in(const char *typed)
{
	struct job_ranges ranges = {0};
	bool is_valid = job_ranges_add(&ranges, typed);
	static char tasks[11];
	size_t count = 0;

	for (__u32 task = 0; task < 10; task++)
		if (job_ranges_have(&ranges, 200 + task,
				    &(struct job_id){123, task, NO_PART, NO_STEP, ""}))
			tasks[count++] = (char)('0' + task);
	tasks[count] = '\0';
	free(ranges.list);
	return is_valid ? tasks : "refused";
}

TEST(ranges_of_tasks)
{
	static const char *const cases[][2] = {
		{"123", "0123456789"},
		{"123_4", "4"},
		{"204", "4"},
		{"123+4", ""},
		{"124_[0-9]", ""},
		{"123_[1-3]", "123"},
		{"123_[0, 3-9:3%2]", "0369"},
		{"123_[3-1]", "refused"},
		{"123_[1-3:0]", "refused"},
		{"123_[]", "refused"},
		{"123_[1,]", "refused"},
		{"123_[1-3", "refused"},
		{"0_[1]", "refused"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(tasks_in(cases[i][0]), cases[i][1]);
}

/* Summer time began there the day before. */
TEST(times_as_sacct_reads_them)
{
	static const char *const cases[][2] = {
		{"now", "2026-03-30T10:30"},
		{"now-2hours", "2026-03-30T08:30"},
		{"NOW - 90", "2026-03-30T10:28:30"},
		{"now-1week", "2026-03-23T09:30"},
		{"now+1day", "2026-03-31T10:30"},
		{"Today", "2026-03-30"},
		{"yesterday", "2026-03-29"},
		{"midnight", "2026-03-30"},
		{"teatime", "2026-03-30T16:00"},
		{"14:05", "2026-03-30T14:05"},
		{"2:05:07pm", "2026-03-30T14:05:07"},
		{"12:30AM", "2026-03-30T00:30"},
		{"03/01", "2026-03-01"},
		{"12.24", "2025-12-24"},
		{"0301-08:00", "2026-03-01T08:00"},
		{"122426", "2026-12-24"},
		{"1/2/24-9:15", "2024-01-02T09:15"},
		{"2026-01-31 14:00", "2026-01-31T14:00"},
	};
	static const char *const malformed[] = {
		"",	 "123",	  "now2",	"now-",	 "now-2months",
		"02/30", "25:00", "2026-02-30", "30.12", "0301-"};
	__u64 present, got, wanted;

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", true);
	tzset();
	assert_true(parse_date(cases[0][1], &present));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (!parse_date(cases[i][1], &wanted) ||
		    !parse_slurm_date(cases[i][0], present, &got) || got != wanted)
			fail_msg("'%s' is not read as %s", cases[i][0], cases[i][1]);
	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++)
		if (parse_slurm_date(malformed[i], present, &got))
			fail_msg("'%s' is taken", malformed[i]);
}

RUN_TESTS(cmocka_unit_test(ranges_of_tasks), cmocka_unit_test(times_as_sacct_reads_them),
	  cmocka_unit_test(ids_in_every_spelling), cmocka_unit_test(a_step_takes_in_its_components),
	  cmocka_unit_test(directory_names_and_titles), cmocka_unit_test(host_lists),
	  cmocka_unit_test(what_squeue_says), cmocka_unit_test(slurms_own_kill_for_memory))
