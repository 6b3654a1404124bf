// SPDX-License-Identifier: GPL-2.0-only
/*
 * Random jobs, with requeues, SLUIDs, losses, restarts, and a Slurm that answers late or not at
 * all. Each run must be one recording, with all its events and no other run's.
 */
#include "node.h"
#include "unit.h"

#include <stdio.h>

#define JOBS 4
#define SEEDS 400
#define MOVES 400

struct job {
	/* What is so. */
	const char *state;
	char name[CGROUP_TEXT_SIZE];
	__u64 launched;
	size_t acts;
	__u32 restarts;
	__u32 key; /* of the latest run, whose processes have it as their pid */
	__u32 step;
	bool has_step;
	bool has_title;
	bool was_answered;

	/* What the records say. */
	bool is_open;
	__u32 open_key; /* 0 until its first event */
	__u32 closed_key;
	size_t acts_told;
	__u64 last_told;
};

static struct node node;
static struct job jobs[JOBS];
static __u32 last_key;
static uint64_t seed;
static size_t runs_told, states_told, restarts_made;

static __u32 id_of(const struct job *job)
{
	return job - jobs + 1;
}

static bool is(const struct job *job, const char *state)
{
	return !strcmp(job->state, state);
}

static void take(void *context, const union record *record)
{
	const struct record_header *header = &record->header;
	struct job *job;

	(void)context;
	if (header->job == NO_JOB)
		return;
	assert_in_range(header->job, 1, JOBS);
	job = &jobs[header->job - 1];
	assert_true(job->is_open == (header->type != RECORD_JOB_START));
	job->last_told = node.time;
	if (header->type == RECORD_JOB_START) {
		job->is_open = true;
		job->open_key = 0;
		runs_told++;
	} else if (header->type == RECORD_JOB_END) {
		assert_false(job->open_key == job->key && job->has_step);
		assert_true(header->time <= node.time);
		job->is_open = false;
		job->closed_key = max_u64(job->closed_key, job->open_key);
	} else if (header->type == RECORD_ADOPT) {
		assert_true(header->pid > job->closed_key);
		assert_true(!job->open_key || job->open_key == header->pid);
		job->open_key = header->pid;
		job->acts_told++;
	} else if (header->type == RECORD_SLURM_STATE) {
		assert_string_equal(record->slurm_state.state, "FAILED");
		states_told++;
	}
}

static void enter(struct job *job, bool with_title)
{
	make_job(&node, job->key, job->name);
	begin_step(&node, job->key, job->step, with_title ? id_of(job) : 0);
	job->has_step = true;
	job->has_title = with_title;
}

static void act_in(struct job *job)
{
	act(&node, job->key, job->step, job->key);
	job->acts++;
}

/* A title is at most a moment late. */
static void give_titles(void)
{
	for (struct job *job = jobs; job < jobs + JOBS; job++)
		if (job->has_step && !job->has_title)
			enter(job, true);
}

static void leave(struct job *job)
{
	give_titles();
	end_step(&node, job->key, job->step);
	remove_job(&node, job->key);
	job->has_step = false;
}

/* Without a SLUID or a batch step, only Slurm could tell one run from the next. */
static void launch(struct job *job)
{
	bool has_sluid = id_of(job) % 2;

	job->key = ++last_key;
	job->state = "RUNNING";
	job->launched = node.time + 1;
	job->step = has_sluid && random_below(&seed, 2) ? 0 : STEP_BATCH;
	job->was_answered = false;
	if (has_sluid)
		(void)snprintf(job->name, sizeof(job->name), "sEKNKTV3W%05u", job->key);
	else
		(void)snprintf(job->name, sizeof(job->name), "job_%u", id_of(job));
	enter(job, random_below(&seed, 3));
	act_in(job);
}

static void move_job(struct job *job)
{
	if (is(job, "PENDING")) {
		launch(job);
	} else if (is(job, "COMPLETING")) {
		job->state = random_below(&seed, 8) ? "PENDING" : "FAILED";
		job->restarts += is(job, "PENDING");
	} else if (job->has_step && random_below(&seed, 2)) {
		act_in(job);
	} else if (job->has_step) {
		leave(job);
		/* One that Slurm has never answered for is rightly given up between steps. */
		if (job->step == STEP_BATCH || !job->was_answered || random_below(&seed, 2))
			job->state = "COMPLETING";
	} else if (is(job, "RUNNING")) {
		job->step++;
		enter(job, true);
	}
}

static void tell_the_truth(void)
{
	struct job_part parts[JOBS];

	for (int i = 0; i < JOBS; i++)
		parts[i] = part_of(i + 1, jobs[i].restarts, jobs[i].state);
	answer(&node, parts, JOBS);
}

static void note_answer(void *context, struct tracked_job *run, const struct job_part *part)
{
	struct job *job = &jobs[run->id - 1];

	(void)context;
	job->was_answered |= part && !strcmp(run->name, job->name);
}

static void restart(void)
{
	struct earlier_run earlier[JOBS] = {0};

	give_titles();
	node_turn(&node);
	for (struct job *job = jobs; job < jobs + JOBS; job++)
		if (is(job, "RUNNING") && !job->has_step)
			job->state = "COMPLETING";
	for_each_job (&node.stream.jobs, run)
		if (run->phase == LIVE)
			earlier[run->id - 1] = (struct earlier_run){run->id, run->run, 0,
								    jobs[run->id - 1].last_told,
								    run->had_lasting_step};
	node_close(&node);
	node_open(&node);
	for (struct job *job = jobs; job < jobs + JOBS; job++) {
		job->was_answered = false;
		if (job->has_step)
			enter(job, true);
	}
	/* As the first scan leaves them. */
	for_each_job (&node.stream.jobs, run) {
		run->populated = true;
		run->appeared = jobs[run->id - 1].launched;
	}
	for (struct job *job = jobs; job < jobs + JOBS; job++)
		if (job->is_open)
			lifecycle_resume(&node.life, &earlier[job - jobs]);
	restarts_made++;
}

static void move(void)
{
	__u32 choice = random_below(&seed, 100);

	if (choice < 55) {
		move_job(&jobs[random_below(&seed, JOBS)]);
	} else if (choice < 70) {
		node_turn(&node);
	} else if (choice < 82 && node.question.length) {
		tell_the_truth();
	} else if (choice < 85 && node.question.length) {
		fail_to_answer(&node);
	} else if (choice < 96) {
		give_titles();
		node_wait(&node, SECOND << random_below(&seed, 8));
	} else if (choice < 99) {
		lose_event(&node);
	} else {
		restart();
	}
}

static void run_to_the_end(void)
{
	for (struct job *job = jobs; job < jobs + JOBS; job++) {
		if (job->has_step)
			leave(job);
		job->state = "FAILED";
	}
	for (int second = 0; second < 120; second++) {
		node_wait(&node, SECOND);
		if (node.question.length)
			tell_the_truth();
	}
	assert_null(node.stream.jobs.jobs);
	assert_int_equal(node.question.length, 0);
	for (struct job *job = jobs; job < jobs + JOBS; job++) {
		assert_false(job->is_open);
		assert_int_equal(job->acts_told, job->acts);
	}
	assert_int_equal(runs_told, last_key);
}

TEST(each_run_is_one_recording)
{
	size_t runs = 0;

	for (uint64_t first = 1; first <= SEEDS; first++) {
		seed = first;
		runs_told = last_key = 0;
		for (int i = 0; i < JOBS; i++)
			jobs[i] = (struct job){.state = "PENDING"};
		node = (struct node){.policy = {.consume = take,
						.take_answer = note_answer,
						.ending = first % 2 ? END_WITH_LASTING_STEP
								    : END_WHEN_SLURM_SAYS,
						.asks_together = first % 4 < 2}};
		node_open(&node);
		for (int i = 0; i < MOVES; i++)
			move();
		run_to_the_end();
		node_close(&node);
		runs += runs_told;
	}
	assert_true(runs > 10UL * SEEDS && states_told > SEEDS && restarts_made > SEEDS);
}

RUN_TESTS(cmocka_unit_test(each_run_is_one_recording))
