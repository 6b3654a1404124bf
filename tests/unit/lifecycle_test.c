// SPDX-License-Identifier: GPL-2.0-only
/* The life cycle, case by case. lifecycle_random_test.c mixes the cases. */
#include "node.h"
#include "unit.h"

#define SLUID "sEKNKTV3WPV500"
#define NEXT_SLUID "sEKNKTV3WPV501"

static struct node node;
static struct text story;
static __u64 end_time;

static void take(void *context, const union record *record)
{
	const struct record_header *header = &record->header;

	(void)context;
	if (header->type == RECORD_JOB_START)
		text_add_format(&story, "start:%u.%u ", header->job, record->job_start.run);
	else if (header->type == RECORD_JOB_END)
		text_add_format(&story, "end:%u ", header->job);
	else if (header->type == RECORD_ADOPT)
		text_add_format(&story, "pid:%u ", header->pid);
	else if (header->type == RECORD_SLURM_STATE)
		text_add_format(&story, "%s ", record->slurm_state.state);
	if (header->type == RECORD_JOB_END)
		end_time = header->time;
}

#define assert_told(expected)                                                                      \
	do {                                                                                       \
		assert_string_equal(text_string(&story), expected);                                \
		text_free(&story);                                                                 \
	} while (0)

static void open_with(struct policy policy)
{
	if (node.time)
		node_close(&node);
	node = (struct node){.policy = policy};
	node.policy.consume = take;
	node_open(&node);
}

static void slurm_says(__u32 restarts, const char *state)
{
	struct job_part part = part_of(7, restarts, state);

	assert_string_equal(text_string(&node.question), "7");
	answer(&node, &part, 1);
}

static void begin_job_7(enum job_ending ending, __u32 step)
{
	open_with((struct policy){.ending = ending});
	make_job(&node, 1, "job_7");
	begin_step(&node, 1, step, 7);
	node_turn(&node);
	assert_told("start:7.0 ");
}

static void leave(__u32 key, __u32 step)
{
	end_step(&node, key, step);
	remove_job(&node, key);
}

TEST(a_batch_job_takes_one_question)
{
	begin_job_7(END_WITH_LASTING_STEP, STEP_BATCH);
	slurm_says(0, "RUNNING");
	node_wait(&node, 3600 * SECOND);
	leave(1, STEP_BATCH);
	node_turn(&node);
	assert_told("end:7 ");
	node_turn(&node);
	assert_int_equal(node.questions, 1);
	assert_null(node.stream.jobs.jobs);
}

TEST(a_short_job_waits_for_its_answer_but_not_for_ever)
{
	__u64 left;

	begin_job_7(END_WITH_LASTING_STEP, STEP_BATCH);
	leave(1, STEP_BATCH);
	left = node.time;
	node_wait(&node, 20 * SECOND);
	assert_told("");
	node_wait(&node, 11 * SECOND);
	assert_told("end:7 ");
	assert_in_range(end_time, left - MILLISECOND, left);
	slurm_says(0, "FAILED");
	assert_told("");
}

TEST(a_job_between_steps_outlasts_a_controller_that_is_down)
{
	begin_job_7(END_WITH_LASTING_STEP, 0);
	slurm_says(0, "RUNNING");
	leave(1, 0);
	for (__u64 end = node.time + 3600 * SECOND; node.time < end; node_wait(&node, SECOND))
		if (node.question.length)
			fail_to_answer(&node);
	assert_in_range(node.questions, 2, 3600 / 10 + 1);
	node_wait(&node, 10 * SECOND);
	assert_told("");
	slurm_says(0, "CANCELLED");
	assert_told("CANCELLED end:7 ");
}

TEST(without_slurm_a_job_between_steps_ends_after_a_while)
{
	open_with((struct policy){.ending = END_WHEN_SLURM_SAYS, .without_slurm = true});
	make_job(&node, 1, "job_7");
	begin_step(&node, 1, 0, 7);
	node_turn(&node);
	leave(1, 0);
	node_wait(&node, GRACE_WITHOUT_SLURM - 2 * SECOND);
	assert_told("start:7.0 ");
	node_wait(&node, 3 * SECOND);
	assert_told("end:7 ");
	assert_int_equal(node.questions, 0);
}

TEST(after_a_loss_the_final_state_is_awaited)
{
	begin_job_7(END_WITH_LASTING_STEP, STEP_BATCH);
	slurm_says(0, "RUNNING");
	lose_event(&node);
	leave(1, STEP_BATCH);
	node_wait(&node, SECOND);
	slurm_says(0, "COMPLETING");
	node_wait(&node, SECOND);
	assert_told("");
	slurm_says(0, "FAILED");
	assert_told("FAILED end:7 ");
}

TEST(but_not_if_the_script_was_seen_to_end)
{
	begin_job_7(END_WITH_LASTING_STEP, STEP_BATCH);
	slurm_says(0, "RUNNING");
	lose_event(&node);
	end_script(&node, 1);
	leave(1, STEP_BATCH);
	node_turn(&node);
	assert_told("end:7 ");
}

TEST(a_requeue_within_one_drain_is_two_runs)
{
	open_with((struct policy){.ending = END_WITH_LASTING_STEP});
	for (__u32 key = 1; key <= 2; key++) {
		make_job(&node, key, "job_7");
		begin_step(&node, key, STEP_BATCH, 7);
		act(&node, key, STEP_BATCH, 100 * key);
		leave(key, STEP_BATCH);
	}
	node_turn(&node);
	assert_told("start:7.0 pid:100 end:7 start:7.1 pid:200 ");
}

TEST(an_earlier_run_is_ended_once_the_next_sluid_has_its_id)
{
	open_with((struct policy){.ending = END_WITH_LASTING_STEP});
	make_job(&node, 1, SLUID);
	begin_step(&node, 1, STEP_BATCH, 7);
	node_turn(&node);
	make_job(&node, 2, NEXT_SLUID);
	begin_step(&node, 2, STEP_EXTERN, 0);
	act(&node, 1, STEP_BATCH, 100);
	leave(1, STEP_BATCH);
	act(&node, 2, STEP_EXTERN, 200);
	node_turn(&node);
	assert_told("start:7.0 pid:100 ");
	begin_step(&node, 2, STEP_BATCH, 7);
	node_turn(&node);
	assert_told("end:7 start:7.1 pid:200 ");
	/* The question was about the first. */
	slurm_says(0, "FAILED");
	assert_told("");
}

TEST(a_sluid_without_an_id_holds_up_others_for_a_moment)
{
	begin_job_7(END_WITH_LASTING_STEP, STEP_BATCH);
	make_job(&node, 2, SLUID);
	begin_step(&node, 2, STEP_BATCH, 0);
	act(&node, 2, STEP_BATCH, 200);
	act(&node, 1, STEP_BATCH, 100);
	node_wait(&node, SECOND);
	assert_told("");
	node_wait(&node, 2 * SECOND);
	assert_told("pid:100 ");
}

TEST(a_job_that_ended_while_no_daemon_ran_gets_its_state_and_time)
{
	struct job_part part = part_of(7, 2, "OUT_OF_MEMORY");

	open_with((struct policy){.ending = END_WITH_LASTING_STEP});
	node.time = 1000 * SECOND;
	node.life.began = node.time;
	lifecycle_resume(&node.life, &(struct earlier_run){7, 2, 100 * SECOND, 200 * SECOND, true});
	node_wait(&node, SECOND);
	part.time_used = 400 * SECOND;
	answer(&node, &part, 1);
	assert_told("OUT_OF_MEMORY end:7 ");
	assert_int_equal(end_time, 500 * SECOND);
}

TEST(a_later_runs_state_is_not_taken_for_a_resumed_one)
{
	open_with((struct policy){.ending = END_WITH_LASTING_STEP});
	lifecycle_resume(&node.life, &(struct earlier_run){7, 0, 1, 2, true});
	node_turn(&node);
	slurm_says(1, "COMPLETED");
	assert_told("end:7 ");
}

TEST(a_job_that_was_between_steps_at_a_restart_goes_on)
{
	open_with((struct policy){.ending = END_WITH_LASTING_STEP});
	lifecycle_resume(&node.life, &(struct earlier_run){7, 0, 1, 2, false});
	node_turn(&node);
	slurm_says(0, "RUNNING");
	node_wait(&node, 600 * SECOND);
	make_job(&node, 1, "job_7");
	begin_step(&node, 1, 1, 7);
	act(&node, 1, 1, 100);
	node_turn(&node);
	assert_told("pid:100 ");
}

TEST(a_step_without_processes_is_asked_about)
{
	begin_job_7(END_WITH_LASTING_STEP, STEP_BATCH);
	slurm_says(0, "RUNNING");
	node_wait(&node, 60 * SECOND);
	lifecycle_take_scan(&node.life, node.time);
	node_wait(&node, SECOND);
	slurm_says(0, "NODE_FAIL");
	assert_told("NODE_FAIL end:7 ");
	/* slurmstepd enters the directories that were left. */
	begin_step(&node, 1, STEP_BATCH, 7);
	node_turn(&node);
	assert_told("start:7.1 ");
}

static enum interest want_step_1(void *context, struct tracked_job *job)
{
	(void)context;
	*APPEND(job->wanted_as, job->wanted_as_count) = (struct job_id){.step = 1};
	return WANTED;
}

TEST(a_watch_of_one_step_ends_with_it)
{
	open_with((struct policy){.ending = END_WHEN_SLURM_SAYS, .choose = want_step_1});
	make_job(&node, 1, "job_7");
	for (__u32 step = 0; step < 3; step++) {
		begin_step(&node, 1, step, 7);
		act(&node, 1, step, 100 + step);
		node_turn(&node);
		end_step(&node, 1, step);
		node_turn(&node);
	}
	assert_told("start:7.0 pid:101 end:7 ");
}

TEST(new_jobs_may_share_a_question)
{
	open_with((struct policy){.ending = END_WITH_LAST_STEP, .asks_together = true});
	make_job(&node, 1, "job_7");
	make_job(&node, 2, "job_8");
	begin_step(&node, 1, 0, 7);
	begin_step(&node, 2, 0, 8);
	node_turn(&node);
	assert_string_equal(text_string(&node.question), "7,8");
	leave(2, 0);
	node_turn(&node);
	assert_told("start:7.0 start:8.0 end:8 ");
}

RUN_TESTS(cmocka_unit_test(a_batch_job_takes_one_question),
	  cmocka_unit_test(a_short_job_waits_for_its_answer_but_not_for_ever),
	  cmocka_unit_test(a_job_between_steps_outlasts_a_controller_that_is_down),
	  cmocka_unit_test(without_slurm_a_job_between_steps_ends_after_a_while),
	  cmocka_unit_test(after_a_loss_the_final_state_is_awaited),
	  cmocka_unit_test(but_not_if_the_script_was_seen_to_end),
	  cmocka_unit_test(a_requeue_within_one_drain_is_two_runs),
	  cmocka_unit_test(an_earlier_run_is_ended_once_the_next_sluid_has_its_id),
	  cmocka_unit_test(a_sluid_without_an_id_holds_up_others_for_a_moment),
	  cmocka_unit_test(a_job_that_ended_while_no_daemon_ran_gets_its_state_and_time),
	  cmocka_unit_test(a_later_runs_state_is_not_taken_for_a_resumed_one),
	  cmocka_unit_test(a_job_that_was_between_steps_at_a_restart_goes_on),
	  cmocka_unit_test(a_step_without_processes_is_asked_about),
	  cmocka_unit_test(a_watch_of_one_step_ends_with_it),
	  cmocka_unit_test(new_jobs_may_share_a_question))
