// SPDX-License-Identifier: GPL-2.0-only
/* Orders of records that a live test cannot bring about at will. */
#include "unit.h"

#include "script.h"

static struct script script;

#define assert_log(expected) assert_string_equal(script_take(&script), expected)

static int begin(void **state __attribute__((unused)))
{
	script_begin(&script);
	script_path(&script, RECORD_SEGMENT, 1, "/s",
		    (struct segment_state){.id = 5, .links = 1, .flags = SEGMENT_CREATED});
	script_take(&script);
	return 0;
}

static int end(void **state __attribute__((unused)))
{
	script_end(&script);
	return 0;
}

static void unlink_it(__u32 pid, __u32 flags)
{
	script_path(&script, RECORD_UNLINK, pid, "/s",
		    (struct segment_state){.id = 5, .flags = flags});
}

static void free_it(__u32 pid)
{
	PUT(&script, FREE, pid, .segment.segment = {.id = 5, .bytes = 9, .resident = 8});
}

static void find_it_gone(void)
{
	PUT(&script, FREE, 0, .segment.segment = {.id = 5, .flags = SEGMENT_GONE});
}

static size_t count_of(enum segment_selection selection)
{
	size_t count;

	free(timeline_select_segments(script.timeline, selection, &count));
	return count;
}

TEST(free_follows_the_unlink_that_caused_it)
{
	free_it(2);
	assert_log("");
	unlink_it(2, SEGMENT_GONE);
	assert_log("2 unlink /s 8; 2 free /s 8; ");
	assert_string_equal(
		text_string(&script.objects),
		"n1,7,0,1,posix,/s,1,1970-01-01T00:00:03.000000Z,,"
		"1970-01-01T00:00:05.000000Z,,1970-01-01T00:00:05.000000Z,9,8,0,freed\r\n");
}

TEST(free_follows_an_exit_that_is_reported_late_and_twice)
{
	script_map(&script, 1, 5, 1, 1);
	unlink_it(1, 0);
	script_take(&script);
	free_it(1);
	PUT(&script, EXIT, 1, .exit = {.started = 1, .wait_status = 9});
	PUT(&script, EXIT, 1, .exit = {.started = 1, .wait_status = 9});
	assert_log("1 munmap /s exit; 1 free /s 8; 1 exit SIGKILL; ");
	PUT(&script, EXIT, 1, .exit = {.started = 2});
	assert_log("1 exit 0; ");
}

TEST(free_is_told_in_the_end_when_its_cause_was_lost)
{
	script_map(&script, 1, 5, 1, 1);
	script_take(&script);
	free_it(1);
	script.time += 60 * SECOND;
	find_it_gone();
	assert_log("1 free /s 8; ");
	PUT(&script, FORK, 2, .fork.forker = 1);
	script_unmap(&script, 1, 1, 1);
	assert_log("2 fork; ");
}

TEST(nor_does_it_wait_for_an_answer_while_events_are_being_lost)
{
	free_it(1);
	PUT(&script, LOST, 0, .lost.counts[LOSS_RING] = 5);
	assert_int_equal(count_of(SEGMENTS_ALL), 1);
	script.time += 60 * SECOND;
	PUT(&script, LOST, 0, .lost.counts[LOSS_RING] = 5);
	assert_int_equal(count_of(SEGMENTS_ALL), 0);
	assert_non_null(strstr(script_take(&script), "1 free /s 8; "));
}

TEST(free_is_the_unlinkers_although_our_question_reports_it)
{
	unlink_it(2, SEGMENT_GONE);
	find_it_gone();
	assert_log("2 unlink /s 0; 2 free /s 0 inferred; ");
}

TEST(a_segment_found_gone_waits_for_the_unlink_to_return)
{
	script.pace = MILLISECOND;
	find_it_gone();
	find_it_gone();
	assert_log("");
	unlink_it(2, SEGMENT_GONE);
	assert_log("2 unlink /s 0; 2 free /s 0 inferred; ");
}

TEST(a_segment_found_gone_twice_is_freed_without_an_unlink)
{
	find_it_gone();
	assert_int_equal(count_of(SEGMENTS_IN_DOUBT), 1);
	find_it_gone();
	assert_log("free /s 0 inferred; ");
}

TEST(a_segment_that_went_while_it_was_being_found_does_not_come_back)
{
	unlink_it(1, SEGMENT_GONE);
	free_it(1);
	script_take(&script);
	script_path(&script, RECORD_SEGMENT, 1, "/s",
		    (struct segment_state){.id = 5, .links = 1, .flags = SEGMENT_FOUND});
	find_it_gone();
	find_it_gone();
	assert_log("");
	assert_int_equal(count_of(SEGMENTS_ALL), 0);
}

static void find_too_late_and_unlink(const char *path, __u32 flags)
{
	union record unlink = {
		.path = {.segment = {.id = 4, .flags = SEGMENT_GONE}, .flags = flags}};

	script_path(&script, RECORD_SEGMENT, 1, "/s",
		    (struct segment_state){.id = 4, .links = 1, .flags = SEGMENT_FOUND});
	unlink.header.size = stpcpy(unlink.path.text, path) + 1 - (char *)&unlink;
	script_put(&script, RECORD_UNLINK, 1, &unlink);
}

TEST(nor_does_it_take_the_unlink_of_its_successor)
{
	find_too_late_and_unlink("/s", PATH_AMBIGUOUS);
	find_it_gone();
	assert_log("1 unlink /s 0; 1 free /s 0 inferred; ");
}

TEST(nor_that_of_a_namesake)
{
	find_too_late_and_unlink("/disk/s", 0);
	assert_log("1 unlink /disk/s; ");
}

TEST(an_unmount_frees_without_an_unlink)
{
	script.job = NO_JOB;
	PUT(&script, FREE, 3, .segment.segment = {.id = 5, .resident = 8, .links = 1});
	assert_log("3 free /s 8 none; ");
}

TEST(only_a_segment_that_nothing_is_known_to_hold_is_asked_about)
{
	script_map(&script, 1, 5, 1, 1);
	unlink_it(1, 0);
	assert_int_equal(count_of(SEGMENTS_IN_DOUBT), 0);
	script_unmap(&script, 1, 1, 1);
	assert_int_equal(count_of(SEGMENTS_NEWLY_IN_DOUBT), 1);
	assert_int_equal(count_of(SEGMENTS_NEWLY_IN_DOUBT), 0);
	assert_int_equal(count_of(SEGMENTS_IN_DOUBT), 1);
}

TEST(a_mapping_that_overtakes_another_threads_munmap)
{
	script_map(&script, 1, 5, 1, 2);
	script_take(&script);
	script_map(&script, 1, 5, 2, 1);
	assert_log("1 munmap /s munmap; 1 mmap /s 0 mmap; ");
}

TEST(time_never_goes_back_and_job_end_is_last)
{
	PUT(&script, CONNECT_START, 1, .connect.id = 1);
	script.time = 0;
	free_it(1);
	PUT(&script, JOB_END, 0, .header.size = 0);
	PUT(&script, FORK, 2, .fork.forker = 1);
	assert_log("1 connect_start; 1 free /s 8; job_end; ");
	assert_non_null(strstr(text_string(&script.objects), ",EINPROGRESS\r\n"));
	assert_non_null(strstr(text_string(&script.objects), "T00:00:04.000000Z,9,8,0,freed"));
}

TEST(a_process_is_oom_killed_once)
{
	PUT(&script, OOM_KILL, 1, .oom_kill = {.rss.anon = 3, .scope = OOM_NODE});
	PUT(&script, OOM_KILL, 1, .oom_kill = {.rss.anon = 3, .scope = OOM_NODE});
	assert_log("1 oom_kill 3 node; ");
}

TEST(a_second_victim_of_a_limit_is_not_the_nodes_although_there_is_room_again)
{
	script.pace = MILLISECOND;
	PUT(&script, OOM_KILL, 1, .oom_kill = {.rss.anon = 3, .scope = OOM_JOB, .limit = 9});
	PUT(&script, OOM_KILL, 2, .oom_kill = {.rss.anon = 4, .scope = OOM_NODE});
	script.time += 10 * SECOND;
	PUT(&script, OOM_KILL, 3, .oom_kill = {.rss.anon = 5, .scope = OOM_NODE});
	assert_log("1 oom_kill 3 job; 2 oom_kill 4 job; 3 oom_kill 5 node; ");
}

TEST(a_victim_that_exits_before_it_is_marked_is_still_one_process)
{
	size_t count;

	PUT(&script, EXIT, 1, .exit = {.started = 1, .wait_status = 9});
	PUT(&script, OOM_KILL, 1, .oom_kill = {.rss.anon = 3, .scope = OOM_NODE});
	PUT(&script, OOM_KILL, 1, .oom_kill = {.rss.anon = 3, .scope = OOM_NODE});
	assert_log("1 exit SIGKILL; 1 oom_kill 3 node; ");
	free(timeline_select_processes(script.timeline, PROCESSES_ALL, &count));
	assert_int_equal(count, 0);
}

TEST(pid_0_is_no_process)
{
	static const int types[] = {RECORD_FORK, RECORD_OOM_KILL, RECORD_SIGNAL, RECORD_EXIT};

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		union record record = {
			.header = {.type = types[i], .job = JOB, .watched = true},
		};

		timeline_put(script.timeline, &record);
	}
	assert_log("");
}

TEST(a_mapping_keeps_to_its_node_unless_it_would_number_a_segment)
{
	const union record map = {.map = {.header.type = RECORD_MAP, .segment.id = 77}};

	script.job = JOB + 1;
	script_path(&script, RECORD_SEGMENT, 2, "/dev/shm/theirs", map.map.segment);
	script.job = JOB;
	assert_false(timeline_keeps_to_node(script.timeline, &map));
	script_map(&script, 1, 77, 0, 1);
	assert_true(timeline_keeps_to_node(script.timeline, &map));
}

static void add_path(struct text *text, const char *parts, size_t size, __u32 flags)
{
	struct record_path record = {.flags = flags};

	memcpy(record.text, parts, size);
	record.header.size = offsetof(struct record_path, text) + size;
	record_full_path(&record, text);
}

TEST(paths_are_joined_and_cuts_are_marked)
{
	assert_adds("/a/bc/f", add_path(&out, "f\0bc\0a", 7, PATH_IN_DIRECTORY));
	assert_adds("/f", add_path(&out, "f", 2, PATH_IN_DIRECTORY));
	assert_adds(".../bc/f", add_path(&out, "f\0bc", 5, PATH_IN_DIRECTORY | PATH_CUT));
	assert_adds("/long...", add_path(&out, "/long", 6, PATH_ARGUMENT_CUT));
}

#define SCRIPTED(test) cmocka_unit_test_setup_teardown(test, begin, end)

RUN_TESTS(SCRIPTED(free_follows_the_unlink_that_caused_it),
	  SCRIPTED(free_follows_an_exit_that_is_reported_late_and_twice),
	  SCRIPTED(free_is_told_in_the_end_when_its_cause_was_lost),
	  SCRIPTED(nor_does_it_wait_for_an_answer_while_events_are_being_lost),
	  SCRIPTED(free_is_the_unlinkers_although_our_question_reports_it),
	  SCRIPTED(a_segment_found_gone_waits_for_the_unlink_to_return),
	  SCRIPTED(a_segment_found_gone_twice_is_freed_without_an_unlink),
	  SCRIPTED(a_segment_that_went_while_it_was_being_found_does_not_come_back),
	  SCRIPTED(nor_does_it_take_the_unlink_of_its_successor), SCRIPTED(nor_that_of_a_namesake),
	  SCRIPTED(an_unmount_frees_without_an_unlink),
	  SCRIPTED(only_a_segment_that_nothing_is_known_to_hold_is_asked_about),
	  SCRIPTED(a_mapping_that_overtakes_another_threads_munmap),
	  SCRIPTED(time_never_goes_back_and_job_end_is_last),
	  SCRIPTED(a_process_is_oom_killed_once),
	  SCRIPTED(a_second_victim_of_a_limit_is_not_the_nodes_although_there_is_room_again),
	  SCRIPTED(a_victim_that_exits_before_it_is_marked_is_still_one_process),
	  SCRIPTED(pid_0_is_no_process),
	  SCRIPTED(a_mapping_keeps_to_its_node_unless_it_would_number_a_segment),
	  cmocka_unit_test(paths_are_joined_and_cuts_are_marked))
