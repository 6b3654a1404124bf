// SPDX-License-Identifier: GPL-2.0-only
/* From looks at processes to a verdict, over hours that a live test could only sleep through. */
#include "unit.h"

#include "activity/sampler.h"
#include "script.h"
#include "slurm/notices.h"

#include <signal.h>
#include <stdio.h>

#define MINUTE (60 * SECOND)
#define INTERVAL (5 * SECOND)
#define MOST_PROCESSES 64

enum { STEPD = 1, SCRIPT = 10, FIRST = 11 };

enum doing { COMPUTING, BLOCKED, SPINNING, PRINTING, WAKING_THREADS, ON_THE_GPU, HALF_IN_MPI };

static struct script script;
static struct sampler sampler;
static struct text verdict, message;
static struct record_activity looks[MOST_PROCESSES];
static size_t process_count, records;
static uint64_t seed;
static struct record_memory memory, each_sample;

static void take_report(void *context, const struct report *report)
{
	(void)context;
	verdict.length = message.length = 0;
	text_add_format(&verdict, "%s %s", outcome_names[report->outcome], report->end.state);
	for (size_t i = 0; i < report->finding_count; i++) {
		text_add_format(&verdict, ", %s%s",
				report->findings[i].is_doubtful ? "doubtful " : "",
				finding_codes[report->findings[i].code]);
		text_add_format(&message, "%s %s ", report->findings[i].message.bytes,
				report->findings[i].advice.bytes);
	}
}

static void start(const char *program)
{
	__u32 pid = FIRST + process_count;

	looks[process_count++] = (struct record_activity){.started = script.time};
	PUT(&script, FORK, pid, .fork = {.started = script.time, .forker = SCRIPT});
	script_path(&script, RECORD_EXEC, pid, program, (struct segment_state){0});
}

static void begin(__u64 time_limit, __u32 cpus)
{
	script_prepare(&script);
	script.is_format_2 = script.has_activity = true;
	script.analysis = analysis_new(take_report, NULL, false);
	script.pace = 0;
	script.time = SECOND;
	script.step = STEP_BATCH;
	script_start(&script);
	PUT(&script, ALLOCATION, 0,
	    .allocation = {.cpus = cpus, .node_count = 1, .request.time_limit = time_limit});
	script.ppid = STEPD;
	script_path(&script, RECORD_EXEC, SCRIPT, "/bin/sh", (struct segment_state){0});
	script.ppid = SCRIPT;
	process_count = records = 0;
	memory = each_sample = (struct record_memory){0};
}

static void act(struct record_activity *look, enum doing doing, __u64 span)
{
	static const char *const libraries[] = {
		[COMPUTING] = "solver", [SPINNING] = "libmpi.so.40", [ON_THE_GPU] = "libcuda.so.1"};

	if (doing == HALF_IN_MPI)
		doing = random_below(&seed, 2) ? COMPUTING : SPINNING;
	look->running = doing == COMPUTING || doing == SPINNING || doing == ON_THE_GPU;
	(void)snprintf(look->library, FILE_NAME_SIZE, "%s", look->running ? libraries[doing] : "");
	look->wait.kind = look->running ? WAIT_NONE : WAIT_FUTEX;
	look->asleep_for = doing == BLOCKED ? look->asleep_for + span : 0;
	look->counters.cpu += look->running ? span - random_below(&seed, span / 10 + 1) : 0;
	look->counters.ticked_cpu = look->counters.cpu;
	look->counters.writes += doing == PRINTING || doing == WAKING_THREADS;
	look->counters.written +=
		doing == PRINTING || doing == WAKING_THREADS ? strlen("step 10\n") : 0;
	look->files.has_eventfd = doing == WAKING_THREADS;
}

static void look_at(size_t index, __u32 flags)
{
	static union record record;

	record.activity = looks[index];
	record.activity.flags = flags;
	record.header = make_header(RECORD_ACTIVITY, sizeof(looks[0]), script.time, JOB);
	record.header.pid = FIRST + index;
	if (sampler_take(&sampler, &record)) {
		script_put(&script, RECORD_ACTIVITY, FIRST + index, &record);
		records++;
	}
}

/* The first process does one thing, and all others another. */
static void run_for(__u64 span, enum doing first, enum doing others)
{
	for (__u64 end = script.time + span; script.time < end;) {
		script.time += INTERVAL;
		for (size_t i = 0; i < process_count; i++) {
			act(&looks[i], i ? others : first, INTERVAL);
			look_at(i, 0);
		}
		memory.cpu = sampler_cpu_use(&sampler, JOB);
		memory.cpu.blocked = each_sample.cpu.blocked;
		memory.pressure.throttles += each_sample.pressure.throttles;
		memory.pressure.major_faults += each_sample.pressure.major_faults;
		PUT(&script, MEMORY, 0, .memory = memory);
	}
}

static void end_all(int status)
{
	for (size_t i = 0; i < process_count; i++)
		PUT(&script, EXIT, FIRST + i,
		    .exit = {.wait_status = status,
			     .started = script.time,
			     .cpu = looks[i].counters.cpu});
	script.ppid = STEPD;
	PUT(&script, EXIT, SCRIPT, .exit = {.wait_status = status, .started = script.time});
	PUT(&script, JOB_END, 0, .header.pid = 0);
}

static void expect(const char *expected)
{
	PUT(&script, WATCH_END, 0, .watch_end.cut_short = false);
	analysis_finish(script.analysis);
	script_end(&script);
	sampler_free(&sampler);
	assert_string_equal(text_string(&verdict), expected);
}

static void signal_from_slurm(__u32 pid)
{
	PUT(&script, SIGNAL, pid,
	    .signal = {.number = SIGTERM, .sender = STEPD, .sender_comm = "slurmstepd"});
}

/* `reason` is NULL where slurmstepd's notice is not seen. */
static void stop(const char *reason)
{
	char *line = formatted(
		"slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-01-31T14:00:00%s ***\n",
		reason ? reason : "");
	union record state = {0};

	for (size_t i = 0; i < process_count; i++)
		look_at(i, ACTIVITY_AT_STOP);
	if (reason && read_state(line, &state.slurm_state))
		script_put(&script, RECORD_SLURM_STATE, 0, &state);
	free(line);
	script.ppid = STEPD;
	signal_from_slurm(SCRIPT);
	script.ppid = SCRIPT;
	for (size_t i = 0; i < process_count; i++)
		signal_from_slurm(FIRST + i);
	end_all(SIGTERM);
}

#define TIME_LIMIT " DUE TO TIME LIMIT"
#define assert_says(words) assert_non_null(strstr(text_string(&message), words))

TEST(a_hang_is_20_s_and_a_quarter_of_the_run_or_10_minutes)
{
	seed = 1;
	for (int round = 0; round < 300; round++) {
		__u64 work = INTERVAL * (1 + random_below(&seed, round % 2 ? 30 : 800));
		__u64 idle = INTERVAL * random_below(&seed, round % 2 ? 12 : 200);
		bool is_hang =
			idle >= 20 * SECOND && (idle >= 10 * MINUTE || 4 * idle >= work + idle);

		begin(0, 1);
		start("/bin/solver");
		start("/bin/worker");
		run_for(work, random_below(&seed, 2) ? COMPUTING : PRINTING, BLOCKED);
		run_for(idle, random_below(&seed, 2) ? BLOCKED : WAKING_THREADS, BLOCKED);
		stop("");
		expect(is_hang ? "cancelled CANCELLED, hang" : "cancelled CANCELLED");
	}
}

TEST(a_pause_that_has_ended_is_no_hang)
{
	begin(60 * MINUTE, 1);
	start("/bin/solver");
	run_for(59 * MINUTE, BLOCKED, BLOCKED);
	run_for(MINUTE, COMPUTING, BLOCKED);
	stop(TIME_LIMIT);
	expect("cancelled TIMEOUT, time-limit");
}

TEST(a_short_wait_at_the_limit_is_named_and_lowers_the_claim)
{
	begin(60 * MINUTE, 1);
	start("/bin/solver");
	run_for(55 * MINUTE, COMPUTING, BLOCKED);
	run_for(5 * MINUTE, BLOCKED, BLOCKED);
	stop(TIME_LIMIT);
	expect("cancelled TIMEOUT, doubtful time-limit");
	assert_says("until 5 min before");
	assert_says("futex");
}

TEST(without_slurms_word_only_the_time_suggests_the_limit)
{
	for (__u64 run = 30 * MINUTE; run <= 60 * MINUTE; run *= 2) {
		begin(60 * MINUTE, 1);
		start("/bin/solver");
		run_for(run, COMPUTING, BLOCKED);
		stop(NULL);
		expect(run == 60 * MINUTE ? "cancelled , doubtful time-limit" : "cancelled ");
	}
	assert_says("endless loop");
}

TEST(ranks_that_all_spin_share_a_line_and_one_that_computes_is_progress)
{
	for (enum doing first = COMPUTING; first <= SPINNING; first += SPINNING) {
		begin(0, MOST_PROCESSES);
		while (process_count < MOST_PROCESSES)
			start("/bin/solver");
		run_for(5 * MINUTE, first, SPINNING);
		stop("");
		expect(first == SPINNING ? "cancelled CANCELLED, hang" : "cancelled CANCELLED");
	}
	assert_says("spins in MPI (libmpi.so.40), waiting for another rank. So do 63 other solver");
}

TEST(a_wait_for_the_gpu_is_only_likely_a_hang)
{
	begin(0, 1);
	start("/bin/train");
	run_for(5 * MINUTE, ON_THE_GPU, BLOCKED);
	stop("");
	expect("cancelled CANCELLED, doubtful hang");
	assert_says("cannot see whether its GPU was working");
}

TEST(a_monitor_is_no_progress_and_a_notebook_does_not_hang)
{
	static const char *const programs[][2] = {
		{"/bin/nvidia-smi", "cancelled CANCELLED, hang"},
		{"/bin/bash", "cancelled CANCELLED, hang"},
		{"/bin/wget", "cancelled CANCELLED"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		begin(0, 1);
		start("/bin/solver");
		start(programs[i][0]);
		run_for(5 * MINUTE, BLOCKED, PRINTING);
		stop("");
		expect(programs[i][1]);
	}
	begin(5 * MINUTE, 1);
	start("/bin/jupyter-lab");
	run_for(5 * MINUTE, BLOCKED, BLOCKED);
	stop(TIME_LIMIT);
	expect("cancelled TIMEOUT");
}

TEST(each_of_slurms_reasons_is_a_state)
{
	static const char *const reasons[][2] = {
		{" DUE TO PREEMPTION", "cancelled PREEMPTED"},
		{" DUE TO NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS", "cancelled NODE_FAIL"},
		{" DUE TO JOB REQUEUE", "cancelled REQUEUED"},
		{" DUE to SIGNAL Terminated", "cancelled CANCELLED"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++) {
		begin(0, 1);
		start("/bin/solver");
		run_for(MINUTE, COMPUTING, BLOCKED);
		stop(reasons[i][0]);
		expect(reasons[i][1]);
	}
	assert_false(read_state("slurmstepd: error: x error: *** JOB 7 ON n1 DUE TO TIME LIMIT",
				&(struct record_slurm_state){0}));
}

TEST(a_notice_is_read_whole_however_its_writes_are_cut_and_mixed)
{
	static const char *const lines[] = {
		"slurmstepd: error: *** JOB 7 STEPD TERMINATED ON n1 AT 2026-01-31T14:00:00 DUE TO "
		"JOB NOT ENDING WITH SIGNALS ***\n",
		"[2026-01-31T14:00:00.000] error: *** STEP 7.12 STEPD TERMINATED ON n1 AT "
		"2026-01-31T14:00:00 ***\n",
	};
	static const __u32 steps[] = {STEP_BATCH, 12};
	static struct notice_reader reader;
	size_t done[2] = {0};

	seed = 1;
	for (__u64 time = 1; time < 2000; time++) {
		size_t which = random_below(&seed, 2);
		struct record_notice notice = {.header = {.time = time, .pid = 100 + which}};
		const char *line;

		strncpy(notice.text, lines[which] + done[which], 1 + random_below(&seed, 80));
		done[which] = (done[which] + strlen(notice.text)) % strlen(lines[which]);
		line = take_notice(&reader, &notice);
		assert_string_equal(line ? line : "", done[which] ? "" : lines[which]);
		assert_int_equal(read_abandoned_step(line ? line : ""),
				 line ? steps[which] : NO_STEP);
	}
}

TEST(fewer_cpus_are_advised_only_if_no_stretch_needed_them)
{
	for (__u64 parallel = 0; parallel <= MINUTE; parallel += MINUTE) {
		begin(0, 8);
		while (process_count < 8)
			start("/bin/solver");
		run_for(30 * MINUTE, COMPUTING, BLOCKED);
		run_for(parallel, COMPUTING, COMPUTING);
		end_all(0);
		expect(parallel ? "completed COMPLETED" : "completed COMPLETED, cpu-overasked");
	}
}

TEST(a_steady_job_is_recorded_four_times_an_hour)
{
	static const enum doing steady[] = {COMPUTING, BLOCKED, SPINNING, PRINTING, HALF_IN_MPI};

	for (size_t i = 0; i < ARRAY_SIZE(steady); i++) {
		begin(0, MOST_PROCESSES);
		while (process_count < MOST_PROCESSES)
			start("/bin/solver");
		run_for(5 * MINUTE, steady[i], steady[i]);
		records = 0;
		run_for(60 * MINUTE, steady[i], steady[i]);
		assert_int_equal(records, steady[i] == BLOCKED ? 0 : 4 * MOST_PROCESSES);
		expect(steady[i] == BLOCKED || steady[i] == SPINNING ? "running , hang"
								     : "running ");
	}
}

TEST(a_wait_for_memory_is_neither_a_hang_nor_a_want_of_time)
{
	static const struct {
		__u64 anon, swap; /* MiB, of 1024 that it asked for */
		__u64 throttles, faults, blocked;
		enum doing doing;
		const char *verdict;
	} cases[] = {
		{1100, 0, 9, 0, 1, BLOCKED, "cancelled TIMEOUT, mem-throttled"},
		{1000, 900, 0, 500, 1, BLOCKED, "cancelled TIMEOUT, swapping"},
		/* Swap in compressed memory. */
		{1000, 900, 0, 50000, 0, COMPUTING, "cancelled TIMEOUT, swapping"},
		/* What is swapped out is never used again. */
		{1000, 900, 0, 0, 0, COMPUTING, "cancelled TIMEOUT, time-limit"},
		/* Page cache fills the rest, and a mapped file is read. */
		{300, 0, 9, 500, 1, COMPUTING, "cancelled TIMEOUT, time-limit"},
		/* Over its request, and stuck for another reason. */
		{1100, 0, 0, 0, 1, BLOCKED, "cancelled TIMEOUT, hang"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		begin(60 * MINUTE, 1);
		start("/bin/solver");
		run_for(30 * MINUTE, COMPUTING, BLOCKED);
		memory.use =
			(struct memory_use){.anon = cases[i].anon << 20, .limit = 4096ULL << 20};
		memory.pressure.request = 1024 << 20;
		memory.pressure.swap = cases[i].swap << 20;
		each_sample.pressure.throttles = cases[i].throttles;
		each_sample.pressure.major_faults = cases[i].faults;
		each_sample.cpu.blocked = cases[i].blocked;
		run_for(30 * MINUTE, cases[i].doing, BLOCKED);
		stop(TIME_LIMIT);
		expect(cases[i].verdict);
	}
}

TEST(faults_that_are_counted_in_batches_are_one_wait)
{
	begin(10 * MINUTE, 1);
	start("/bin/solver");
	memory.use.anon = memory.pressure.request = memory.pressure.swap = 1024 << 20;
	memory.cpu.blocked = 1;
	for (int second = 0; second < 630; second++) {
		script.time += SECOND;
		memory.pressure.major_faults += second % 3 ? 0 : 128;
		PUT(&script, MEMORY, 0, .memory = memory);
	}
	stop(TIME_LIMIT);
	expect("cancelled TIMEOUT, swapping");
	assert_non_null(strstr(text_string(&message), "for about 10 min"));
}

RUN_TESTS(cmocka_unit_test(a_hang_is_20_s_and_a_quarter_of_the_run_or_10_minutes),
	  cmocka_unit_test(a_pause_that_has_ended_is_no_hang),
	  cmocka_unit_test(a_short_wait_at_the_limit_is_named_and_lowers_the_claim),
	  cmocka_unit_test(without_slurms_word_only_the_time_suggests_the_limit),
	  cmocka_unit_test(ranks_that_all_spin_share_a_line_and_one_that_computes_is_progress),
	  cmocka_unit_test(a_wait_for_the_gpu_is_only_likely_a_hang),
	  cmocka_unit_test(a_monitor_is_no_progress_and_a_notebook_does_not_hang),
	  cmocka_unit_test(each_of_slurms_reasons_is_a_state),
	  cmocka_unit_test(a_notice_is_read_whole_however_its_writes_are_cut_and_mixed),
	  cmocka_unit_test(fewer_cpus_are_advised_only_if_no_stretch_needed_them),
	  cmocka_unit_test(a_steady_job_is_recorded_four_times_an_hour),
	  cmocka_unit_test(a_wait_for_memory_is_neither_a_hang_nor_a_want_of_time),
	  cmocka_unit_test(faults_that_are_counted_in_batches_are_one_wait))
