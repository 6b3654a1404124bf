// SPDX-License-Identifier: GPL-2.0-only
/* What depends on time, or on events being missed, which a live test could only sleep for. */
#include "unit.h"

#include "base/hostlist.h"
#include "script.h"

#include <errno.h>
#include <signal.h>

enum { STEPD = 1, SCRIPT = 10, PROGRAM = 11, OTHER = 12 };

#define NO_SEGMENT ((struct segment_state){0})
#define STATUS(code) ((code) << 8)

static struct script script;
static struct text verdict;
static struct peaks peaks;

static void take_report(void *context, const struct report *report)
{
	(void)context;
	verdict.length = 0;
	text_add(&verdict, outcome_names[report->outcome]);
	for (size_t i = 0; i < report->finding_count; i++)
		text_add_format(&verdict, ", %s%s %s",
				report->findings[i].is_doubtful ? "doubtful " : "",
				severity_names[report->findings[i].severity],
				finding_codes[report->findings[i].code]);
	peaks = report->nodes[0]->peaks;
}

static void begin_in_format(int version)
{
	script_prepare(&script);
	script.is_format_2 = version == 2;
	script.analysis = analysis_new(take_report, NULL, false);
	script.pace = MILLISECOND;
	script.step = STEP_BATCH;
	script.comm = "program";
	script_start(&script);
	script.ppid = STEPD;
	script_path(&script, RECORD_EXEC, SCRIPT, "/bin/sh", NO_SEGMENT);
	script.ppid = SCRIPT;
}

static void begin(void)
{
	begin_in_format(1);
}

static void start(__u32 pid)
{
	PUT(&script, FORK, pid, .fork = {.started = script.time, .forker = SCRIPT});
}

static void end(__u32 pid, int status)
{
	script.ppid = pid == SCRIPT ? STEPD : SCRIPT;
	PUT(&script, EXIT, pid, .exit = {.wait_status = status, .started = script.time});
	script.ppid = SCRIPT;
}

static void wait_seconds(int seconds)
{
	script.time += seconds * SECOND;
}

static void fail_on_path(int type, __u32 pid, const char *path, int error)
{
	union record record = {.path.error = error};

	memcpy(record.path.text, path, strlen(path) + 1);
	record.header.size = offsetof(struct record_path, text) + strlen(path) + 1;
	script_put(&script, type, pid, &record);
}

static void connect_record(int type, __u32 pid, int error)
{
	union record record = {.connect = {.id = pid, .started = script.time, .error = error}};

	record.connect.remote = (struct endpoint){{[10] = 0xff, 0xff, 10, 1, 4, 7}, 9000, true};
	script_put(&script, type, pid, &record);
}

static void connect_gives(__u32 pid, int error)
{
	connect_record(RECORD_CONNECT_START, pid, 0);
	connect_record(RECORD_CONNECT_END, pid, error);
}

static void cancel(void)
{
	PUT(&script, SIGNAL, SCRIPT,
	    .signal = {.number = SIGTERM, .sender = STEPD, .sender_comm = "slurmstepd"});
	end(SCRIPT, SIGTERM);
}

static void expect(const char *expected)
{
	PUT(&script, JOB_END, 0, .header.size = 0);
	analysis_finish(script.analysis);
	script_end(&script);
	assert_string_equal(text_string(&verdict), expected);
}

TEST(a_fault_is_a_cause_only_if_the_exit_follows_closely)
{
	for (int pause = 1; pause <= 3; pause += 2) {
		begin();
		fail_on_path(RECORD_UNLINK, SCRIPT, "/work/a.out", ENOENT);
		wait_seconds(pause);
		end(SCRIPT, STATUS(1));
		expect(pause == 1 ? "failed, cause unlink-race" : "failed");
	}
}

TEST(a_grave_fault_long_before_the_exit_is_a_warning)
{
	begin();
	connect_gives(SCRIPT, ETIMEDOUT);
	wait_seconds(60);
	end(SCRIPT, STATUS(1));
	expect("failed, warning connect-timeout");
}

TEST(a_failed_command_that_the_script_passes_over_is_no_cause)
{
	begin();
	start(PROGRAM);
	fail_on_path(RECORD_UNLINK, PROGRAM, "/work/old.log", ENOENT);
	end(PROGRAM, STATUS(1));
	start(OTHER);
	end(OTHER, STATUS(1));
	end(SCRIPT, STATUS(1));
	expect("failed");
}

TEST(a_script_may_clean_up_before_it_passes_a_failure_on)
{
	begin();
	start(PROGRAM);
	fail_on_path(RECORD_PATH_FAILED, PROGRAM, "/dev/shm/lock", EEXIST);
	end(PROGRAM, STATUS(3));
	start(OTHER);
	end(OTHER, 0);
	end(SCRIPT, STATUS(3));
	expect("failed, cause shm-collision");
}

TEST(a_failed_clean_up_after_a_childs_failure_is_no_cause)
{
	begin();
	start(PROGRAM);
	end(PROGRAM, STATUS(1));
	fail_on_path(RECORD_UNLINK, SCRIPT, "/work/result", ENOENT);
	end(SCRIPT, STATUS(1));
	expect("failed");
}

TEST(the_first_cause_is_told_from_what_followed)
{
	begin();
	start(PROGRAM);
	start(OTHER);
	connect_gives(OTHER, ECONNREFUSED);
	PUT(&script, LISTEN, PROGRAM, .listen = {.call = CALL_BIND, .error = EADDRINUSE});
	end(PROGRAM, STATUS(1));
	for (int retry = 0; retry < 100; retry++) {
		wait_seconds(1);
		connect_gives(OTHER, ECONNREFUSED);
	}
	end(OTHER, STATUS(1));
	end(SCRIPT, STATUS(1));
	expect("failed, cause port-in-use");
}

TEST(a_connect_that_hangs_is_why_a_job_was_cancelled)
{
	for (int pause = 0; pause <= 30; pause += 30) {
		begin();
		start(PROGRAM);
		connect_record(RECORD_CONNECT_START, PROGRAM, 0);
		wait_seconds(pause);
		cancel();
		expect(pause ? "cancelled, cause connect-timeout" : "cancelled");
	}
}

TEST(an_old_refusal_is_not)
{
	begin();
	for (int retry = 0; retry < 5; retry++)
		connect_gives(SCRIPT, ECONNREFUSED);
	wait_seconds(3600);
	cancel();
	expect("cancelled");
}

TEST(an_oom_kill_is_the_cause_although_the_victims_exit_overtook_it)
{
	begin();
	start(PROGRAM);
	PUT(&script, SIGNAL, PROGRAM, .signal = {.number = SIGKILL, .sender = SENT_BY_KERNEL});
	end(PROGRAM, SIGKILL);
	PUT(&script, OOM_KILL, PROGRAM, .oom_kill = {.scope = OOM_JOB, .limit = 1 << 30});
	end(SCRIPT, STATUS(137));
	expect("failed, cause oom-kill");
}

TEST(a_sender_whose_events_were_lost_is_no_outsider)
{
	for (int is_of_job = 0; is_of_job < 2; is_of_job++) {
		begin_in_format(2);
		start(PROGRAM);
		PUT(&script, LOST, 0, .lost.counts[LOSS_RING] = 5);
		PUT(&script, SIGNAL, PROGRAM,
		    .signal = {.number = SIGTERM,
			       .sender = OTHER,
			       .sender_comm = "sh",
			       .sender_is_of_job = is_of_job});
		wait_seconds(5);
		end(PROGRAM, SIGTERM);
		end(SCRIPT, 0);
		expect(is_of_job ? "completed" : "completed, warning hidden-failure");
	}
}

TEST(lost_events_lower_the_claim)
{
	begin();
	connect_gives(SCRIPT, EHOSTUNREACH);
	PUT(&script, LOST, 0, .lost.counts[LOSS_RING] = 5);
	end(SCRIPT, STATUS(1));
	expect("failed, doubtful cause connect-unreachable");
}

static void share_with_nobody(enum loss loss, const char *expected)
{
	struct segment_state segment = {
		.id = 5, .bytes = PAGE, .links = 1, .flags = SEGMENT_CREATED};
	union record lost = {0};

	begin_in_format(2);
	start(PROGRAM);
	script_path(&script, RECORD_SEGMENT, SCRIPT, "/dev/shm/array", segment);
	script_map(&script, SCRIPT, segment.id, 0, 1);
	script_map(&script, SCRIPT, segment.id, 1, 1);
	lost.lost.counts[loss] = 1;
	script_put(&script, RECORD_LOST, 0, &lost);
	segment.links = segment.flags = 0;
	script_path(&script, RECORD_UNLINK, SCRIPT, "/dev/shm/array", segment);
	end(PROGRAM, 0);
	end(SCRIPT, STATUS(1));
	expect(expected);
}

TEST(not_shared_is_given_up_only_for_a_loss_that_may_hide_a_mapping)
{
	static const enum loss may_hide[] = {LOSS_RING, LOSS_HOOK_BUSY, LOSS_UNREADABLE,
					     LOSS_SHARER_TABLE};
	static const enum loss cannot[] = {LOSS_CONNECT_TABLE, LOSS_WRITER_TABLE, LOSS_CRASH_TABLE};

	for (size_t i = 0; i < ARRAY_SIZE(may_hide); i++)
		share_with_nobody(may_hide[i], "failed, doubtful warning not-shared");
	for (size_t i = 0; i < ARRAY_SIZE(cannot); i++)
		share_with_nobody(cannot[i], "failed, doubtful cause not-shared");
}

TEST(ten_thousand_look_alikes_are_one_finding)
{
	begin();
	for (__u32 pid = 100; pid < 10100; pid++)
		start(pid);
	for (__u32 pid = 100; pid < 10100; pid++) {
		connect_gives(pid, ETIMEDOUT);
		end(pid, STATUS(1));
		script_take(&script);
	}
	end(SCRIPT, STATUS(1));
	expect("failed, cause connect-timeout");
}

static void run(__u32 pid, const char *program)
{
	start(pid);
	script_path(&script, RECORD_EXEC, pid, program, NO_SEGMENT);
}

/* `words` may be NULL. */
static void finish(__u32 pid, int status, __u64 cpu, const char *words)
{
	union record record = {
		.message = {.totals = {words ? strlen(words) : 0}, .errors_time = script.time}};

	if (words) {
		memcpy(record.message.text, words, strlen(words));
		script_put(&script, RECORD_MESSAGE, pid, &record);
	}
	PUT(&script, EXIT, pid,
	    .exit = {.wait_status = status, .started = script.time, .cpu = cpu});
}

TEST(a_message_confirms_or_clears_a_failed_call)
{
	static const struct {
		int pause;
		const char *words, *expected;
	} cases[] = {
		{0, NULL, "failed, doubtful cause shm-missing"},
		{60, NULL, "failed"},
		{60, "cannot attach to /table", "failed, cause shm-missing"},
		{0, "shm_open: No such file or directory", "failed, doubtful cause shm-missing"},
		{0, "tables.txt: No such file or directory", "failed, cause program-error"},
		{0, "KeyError: 'rate'", "failed, cause program-error"},
		{0, "Connection closed by peer", "failed"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		begin_in_format(2);
		run(PROGRAM, "/work/solve");
		fail_on_path(RECORD_PATH_FAILED, PROGRAM, "/dev/shm/table", ENOENT);
		wait_seconds(cases[i].pause);
		finish(PROGRAM, STATUS(1), SECOND, cases[i].words);
		end(SCRIPT, STATUS(1));
		expect(cases[i].expected);
	}
}

TEST(a_hidden_failure_is_weighed_against_the_work_around_it)
{
	static const struct {
		__u64 before, after; /* seconds of work, beside the failure's 10 */
		int status;
		const char *expected;
	} cases[] = {
		{0, 0, STATUS(1), "failed, cause program-error"},
		{30, 1, STATUS(1), "failed, cause program-error"},
		{900, 0, STATUS(1), "completed, warning hidden-failure"},
		{0, 10, STATUS(1), "completed, note hidden-failure"},
		{900, 0, SIGSEGV, "failed, cause crash"},
		{0, 10, SIGSEGV, "completed, warning hidden-failure"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		begin_in_format(2);
		run(OTHER, "/work/prepare");
		finish(OTHER, 0, cases[i].before * SECOND, NULL);
		run(PROGRAM, "/work/solve");
		finish(PROGRAM, cases[i].status, 10 * SECOND, "error: diverged");
		run(OTHER, "/work/analyse");
		finish(OTHER, 0, cases[i].after * SECOND, NULL);
		end(SCRIPT, 0);
		expect(cases[i].expected);
	}
}

TEST(work_that_made_up_for_a_failure_may_be_among_lost_events)
{
	begin_in_format(2);
	run(PROGRAM, "/work/solve");
	finish(PROGRAM, STATUS(1), SECOND, "error: diverged");
	PUT(&script, LOST, 0, .lost.counts[LOSS_RING] = 5);
	end(SCRIPT, 0);
	expect("completed, warning hidden-failure");
}

TEST(a_crash_is_found_among_thousands_of_harmless_failures)
{
	begin_in_format(2);
	for (__u32 pid = 100; pid < 5100; pid++) {
		run(pid, pid == 2000 ? "/work/solve" : "/bin/ls");
		finish(pid, pid == 2000 ? SIGSEGV : STATUS(2), MILLISECOND,
		       "ls: cannot access 'a'");
		script_take(&script);
	}
	end(SCRIPT, 0);
	expect("failed, cause crash");
}

TEST(the_upper_bound_is_the_highest_sum_of_living_peaks)
{
	enum { LIVES = 60 };

	for (uint64_t trial = 0, seed = 1; trial < 50; trial++) {
		__u64 peak[LIVES], sums[2 * LIVES] = {0}, highest = 0;
		int born[LIVES], count = 0, ended = 0;

		begin();
		for (int time = 0; ended < LIVES; time++) {
			int life = (int)random_below(&seed, count + 1);

			if (life == count && count < LIVES) {
				born[count] = time;
				peak[count] = PAGE * (1 + random_below(&seed, 1000));
				start(100 + count++);
			} else if (life < count && born[life] >= 0) {
				PUT(&script, EXIT, 100 + life,
				    .exit = {.peak_rss = peak[life], .started = 1});
				for (int at = born[life]; at <= time; at++)
					highest = max_u64(highest, sums[at] += peak[life]);
				born[life] = -1;
				ended++;
			} else {
				time--;
			}
		}
		end(SCRIPT, 0);
		expect("completed");
		assert_int_equal(peaks.at_most, highest);
	}
}

TEST(hosts_are_folded_into_lists)
{
	const char *hosts[] = {"node10", "gpu",	   "node09", "node02",
			       "node01", "node09", "n9",     "n10"};
	const char *seen[] = {"r1n02", "login"};

	assert_adds("gpu,n[9-10],node[01-02,09-10]",
		    text_add_hosts(&out, hosts, ARRAY_SIZE(hosts)));
	assert_adds("r1n[01,03,07],r2n[01-03,07]",
		    text_add_hosts_except(&out, "login,r[1-2]n[01-03,07]", seen, ARRAY_SIZE(seen)));
}

RUN_TESTS(cmocka_unit_test(a_fault_is_a_cause_only_if_the_exit_follows_closely),
	  cmocka_unit_test(a_grave_fault_long_before_the_exit_is_a_warning),
	  cmocka_unit_test(a_failed_command_that_the_script_passes_over_is_no_cause),
	  cmocka_unit_test(a_script_may_clean_up_before_it_passes_a_failure_on),
	  cmocka_unit_test(a_failed_clean_up_after_a_childs_failure_is_no_cause),
	  cmocka_unit_test(the_first_cause_is_told_from_what_followed),
	  cmocka_unit_test(a_connect_that_hangs_is_why_a_job_was_cancelled),
	  cmocka_unit_test(an_old_refusal_is_not), cmocka_unit_test(lost_events_lower_the_claim),
	  cmocka_unit_test(not_shared_is_given_up_only_for_a_loss_that_may_hide_a_mapping),
	  cmocka_unit_test(a_sender_whose_events_were_lost_is_no_outsider),
	  cmocka_unit_test(an_oom_kill_is_the_cause_although_the_victims_exit_overtook_it),
	  cmocka_unit_test(ten_thousand_look_alikes_are_one_finding),
	  cmocka_unit_test(the_upper_bound_is_the_highest_sum_of_living_peaks),
	  cmocka_unit_test(a_message_confirms_or_clears_a_failed_call),
	  cmocka_unit_test(a_hidden_failure_is_weighed_against_the_work_around_it),
	  cmocka_unit_test(work_that_made_up_for_a_failure_may_be_among_lost_events),
	  cmocka_unit_test(a_crash_is_found_among_thousands_of_harmless_failures),
	  cmocka_unit_test(hosts_are_folded_into_lists))
