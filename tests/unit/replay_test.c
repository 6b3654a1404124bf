// SPDX-License-Identifier: GPL-2.0-only
/* `report -j` on a directory of made-up recordings. */
#include "unit.h"

#include "base/files.h"
#include "replay/replay.h"
#include "store/store.h"

#include <ftw.h>
#include <json-c/json.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define JOB 100
#define EPOCH 1800000000ULL
#define HOUR 3600
#define FEW_FILES 32

/* Times are in seconds. */
struct made_up {
	const char *node;
	__u32 start, end;
	const char *nodes; /* NULL if Slurm did not tell */
	bool is_batch;
	__u32 run;
	const char *boot;
	const char *id; /* by default JOB, as the raw id is */
	__u32 raw_id;
	bool joined_late, cut_short;
};

static void put(struct writer *writer, int type, __u32 job, __u32 time, union record *record)
{
	__u32 step = record->header.step;

	record->header = make_header(type, sizeof(*record), time * SECOND, job);
	record->header.step = step;
	record->header.watched = true;
	writer_put(writer, record);
}

static void write_recording(const char *directory, const struct made_up *made)
{
	struct recording_name name = {
		.owner = getuid(), made->raw_id ?: JOB, made->run, EPOCH + made->start};
	union record start = {
		.watch_start = {.clock_offset = EPOCH * SECOND, .subject = WATCH_OF_JOB}};
	union record allocation = {0};
	struct text bytes = {0};
	struct writer writer;
	char *within, *path;

	assert_true(job_id_parse(made->id ?: "100", &name.id));
	(void)snprintf(name.node, NODE_NAME_SIZE, "%s", made->node);
	memcpy(start.watch_start.node, name.node, NODE_NAME_SIZE);
	(void)snprintf(start.watch_start.boot_id, BOOT_ID_SIZE, "%s", made->boot ?: "");
	(void)snprintf(allocation.allocation.nodes, NODE_LIST_SIZE, "%s", made->nodes ?: "");
	writer_open(&writer, &bytes);
	put(&writer, RECORD_WATCH_START, NO_JOB, 0, &start);
	put(&writer, RECORD_JOB_START, name.raw_id, made->start,
	    &(union record){.job_start = {.run = made->run, .joined_late = made->joined_late}});
	if (made->nodes)
		put(&writer, RECORD_ALLOCATION, name.raw_id, made->start, &allocation);
	put(&writer, RECORD_LISTEN, name.raw_id, made->end,
	    &(union record){.listen.header.step = made->is_batch ? STEP_BATCH : 0});
	if (!made->cut_short) {
		put(&writer, RECORD_JOB_END, name.raw_id, made->end, &(union record){0});
		put(&writer, RECORD_WATCH_END, NO_JOB, 0, &(union record){0});
	}
	writer_flush(&writer);
	writer_free(&writer);

	within = recording_path(&name);
	path = formatted("%s/%s", directory, within);
	*strrchr(path, '/') = '\0';
	make_directories(path);
	path[strlen(path)] = '/';
	assert_true(replace_file(path, bytes.bytes, bytes.length, 0600));
	text_free(&bytes);
	free(within);
	free(path);
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

/* In a child, as a hard limit cannot be raised again. */
static json_object *report_with_few_files(const char *directory, bool *mentions_older)
{
	struct job_id id = {JOB, NO_PART, NO_PART, NO_STEP, ""};
	const struct replay_options options = {
		.output.report = REPORT_AS_JSON,
		.ids = {&(struct job_range){id, id.array_task, 0}, 1},
		.directory = directory};
	int out = memfd_create("out", 0), errors = memfd_create("errors", 0), status;
	char message[4096] = "";
	json_object *json;

	if (!fork()) {
		dup2(out, STDOUT_FILENO);
		dup2(errors, STDERR_FILENO);
		_exit(setrlimit(RLIMIT_NOFILE, &(struct rlimit){FEW_FILES, FEW_FILES}) ||
		      replay_recordings(&options));
	}
	wait(&status);
	assert_true(pread(errors, message, sizeof(message) - 1, 0) >= 0);
	*mentions_older = strstr(message, "more than one job has had the id 100");
	if (!*mentions_older)
		assert_string_equal(message, "");
	assert_int_equal(status, 0);
	lseek(out, 0, SEEK_SET);
	json = json_object_from_fd(out);
	close(out);
	close(errors);
	return json;
}

/* Each report as "JOB.RUN:NODE,NODE ", and then "+" if an older job was mentioned. */
static void add_reports(struct text *text, const struct made_up *made, size_t count)
{
	char directory[] = "/tmp/shmwatch-test-XXXXXX";
	json_object *json, *jobs;
	bool mentions_older;

	assert_non_null(mkdtemp(directory));
	for (size_t i = 0; i < count; i++)
		write_recording(directory, &made[i]);
	json = report_with_few_files(directory, &mentions_older);
	nftw(directory, remove_one, 4, FTW_DEPTH | FTW_PHYS);
	jobs = json_object_object_get(json, "jobs");
	for (size_t i = 0; i < json_object_array_length(jobs); i++) {
		json_object *job = json_object_array_get_idx(jobs, i);
		json_object *nodes = json_object_object_get(job, "nodes");

		text_add_format(text, "%s.%d",
				json_object_get_string(json_object_object_get(job, "job")),
				json_object_get_int(json_object_object_get(job, "run")));
		for (size_t j = 0; j < json_object_array_length(nodes); j++)
			text_add_format(text, "%c%s", j ? ',' : ':',
					json_object_get_string(json_object_object_get(
						json_object_array_get_idx(nodes, j), "node")));
		text_add_char(text, ' ');
	}
	text_add(text, mentions_older ? "+" : "");
	json_object_put(json);
}

#define assert_reports(expected, ...)                                                              \
	do {                                                                                       \
		const struct made_up made[] = {__VA_ARGS__};                                       \
                                                                                                   \
		assert_adds(expected, add_reports(&out, made, ARRAY_SIZE(made)));                  \
	} while (0)
#define BATCH_ON(...) ON(__VA_ARGS__, .is_batch = true)
#define ON(...)                                                                                    \
	{                                                                                          \
		.node = __VA_ARGS__                                                                \
	}

TEST(the_nodes_of_one_job_are_joined)
{
	/* A late first step; a clock that is ahead; salloc, with one step after another. */
	assert_reports("100.0:a,b ", ON("a", 1, 90 * HOUR, "a,b", true),
		       ON("b", 80 * HOUR, 81 * HOUR, "a,b"));
	assert_reports("100.0:a,b ", ON("a", 1, 2, NULL, true), ON("b", 30, 31));
	assert_reports("100.0:a,b ", ON("a", 1, 2, "a,b"), ON("b", HOUR, 2 * HOUR, "a,b"));
	/* It gave up a node. */
	assert_reports("100.0:a,b,c ", ON("a", 1, 900, "a,b,c", true), ON("c", 2, 800, "a,b,c"),
		       ON("b", 500, 600, "a,b"));
	/* One watch was killed, and another joined. */
	assert_reports("100.0:a,a ", ON("a", 1, 2, .cut_short = true),
		       ON("a", 500, 600, .joined_late = true));
}

TEST(the_runs_of_a_requeued_job_are_all_shown)
{
	assert_reports("100.0:a 100.1:a 100.2:b ", ON("a", 1, 2, "a", true),
		       ON("a", 3, 4, "a", true, 1), ON("b", 99 * HOUR, 100 * HOUR, "b", true, 2));
}

TEST(an_id_that_is_used_again_gives_the_newest_job)
{
	assert_reports("100.0:a +", BATCH_ON("a", 1, 2), BATCH_ON("a", 3, 4));
	assert_reports("100.0:a +", BATCH_ON("a", 1, 2, .cut_short = true), BATCH_ON("a", 3, 4));
	assert_reports("100.0:b +", ON("a", 1, 2, NULL, true), ON("b", 3, 4, NULL, true));
	assert_reports("100.0:b +", ON("a", 1, 2, "a,b", true), ON("b", HOUR, 2 * HOUR, "a,b"));
	assert_reports("100.0:b +", ON("a", 1, 2), ON("b", 48 * HOUR, 49 * HOUR));
	assert_reports("100.0:a,b +", ON("a", 1, 4, "a,b", true), ON("b", 2, 3, "a,b"),
		       ON("a", 5, 8, "a,b", true), ON("b", 6, 7, "a,b"));
}

TEST(a_job_that_was_given_up_between_steps_stays_one)
{
	assert_reports("100.0:a,b,b ", ON("a", 1, 900, "a,b", true), ON("b", 2, 3, "a,b"),
		       ON("b", 800, 801, "a,b"));
}

TEST(the_runs_of_an_older_job_are_left_out)
{
	assert_reports("100.0:a +", BATCH_ON("a", 1, 2), BATCH_ON("a", 3, 4, .run = 1),
		       BATCH_ON("a", 5, 6));
	assert_reports("100.0:a 100.1:a +", BATCH_ON("a", 1, 2), BATCH_ON("a", 3, 4),
		       BATCH_ON("a", HOUR, HOUR + 1, .run = 1));
}

TEST(two_clusters_may_run_one_id_at_once)
{
	assert_reports("100.0:x,y +", ON("a", 1, 9, "a,b"), ON("x", 2, 9, "x,y"),
		       ON("b", 3, 9, "a,b"), ON("y", 4, 9, "x,y"));
	assert_reports("100.0:a +", ON("a", 1, 9, .boot = "1"), ON("a", 2, 9, .boot = "2"));
}

TEST(an_older_arrays_other_tasks_are_left_out)
{
	assert_reports("201.0:a 202.0:a +", ON("a", 1, 2, .id = "100_0", 101),
		       ON("a", 3, 4, .id = "100_1", 102), ON("a", 5, 6, .id = "100_2"),
		       ON("a", HOUR, HOUR, .id = "100_7", 201),
		       ON("a", HOUR + 5, HOUR + 6, .id = "100_0", 202));
}

TEST(an_array_may_have_more_tasks_than_a_process_has_descriptors)
{
	static struct made_up made[1000];
	static char ids[ARRAY_SIZE(made)][16];
	struct text expected = {0};

	for (__u32 task = 0; task < ARRAY_SIZE(made); task++) {
		(void)snprintf(ids[task], sizeof(ids[task]), "%d_%u", JOB, task);
		made[task] = (struct made_up)ON("a", task, task + 9, "a", true, .id = ids[task],
						JOB + task);
		text_add_format(&expected, "%u.0:a ", JOB + task);
	}
	assert_adds(text_string(&expected), add_reports(&out, made, ARRAY_SIZE(made)));
	text_free(&expected);
}

RUN_TESTS(cmocka_unit_test(the_nodes_of_one_job_are_joined),
	  cmocka_unit_test(the_runs_of_a_requeued_job_are_all_shown),
	  cmocka_unit_test(an_id_that_is_used_again_gives_the_newest_job),
	  cmocka_unit_test(a_job_that_was_given_up_between_steps_stays_one),
	  cmocka_unit_test(the_runs_of_an_older_job_are_left_out),
	  cmocka_unit_test(two_clusters_may_run_one_id_at_once),
	  cmocka_unit_test(an_older_arrays_other_tasks_are_left_out),
	  cmocka_unit_test(an_array_may_have_more_tasks_than_a_process_has_descriptors))
