// SPDX-License-Identifier: GPL-2.0-only
#include "unit.h"

#include "output/coalescer.h"
#include "output/filter.h"
#include "output/formats.h"
#include "output/table.h"

#include <errno.h>

static struct event unlink_of(const char *name, __u64 time)
{
	return (struct event){
		.of = {"n1", 7, 0, NULL, 0},
		.type = EVENT_UNLINK,
		.event = "unlink",
		.time = time,
		.elapsed = time,
		.process = {.step = STEP_BATCH, .pid = 12, .ppid = 11, .comm = "rm"},
		.segment = UNKNOWN,
		.name = name,
		.address = UNKNOWN,
		.bytes = UNKNOWN,
		.resident = UNKNOWN,
		.status = UNKNOWN,
		.duration = UNKNOWN,
		.actor_job = UNKNOWN,
	};
}

TEST(the_columns_are_the_released_ones)
{
	assert_adds("time,elapsed,node,job,run,step,pid,ppid,uid,comm,event,segment,name,address,"
		    "bytes,resident,local,remote,errno,status,duration,actor_job,detail\r\n",
		    csv_add_header(&out, columns_of(ROW_EVENT)));
	assert_adds("node,job,run,segment,kind,name,creator_pid,created,first_mapped,unlinked,"
		    "last_unmapped,freed,bytes,peak_resident,mappers,state\r\n",
		    csv_add_header(&out, columns_of(ROW_SEGMENT)));
	assert_adds("node,job,run,step,pid,comm,started,duration,local,remote,interface,errno\r\n",
		    csv_add_header(&out, columns_of(ROW_CONNECTION)));
	assert_adds("node,job,run,step,pid,ppid,uid,comm,started,ended,status,peak_rss,program,"
		    "rank,cpu\r\n",
		    csv_add_header(&out, columns_of(ROW_PROCESS)));
}

TEST(hostile_names_in_files)
{
	struct event event = unlink_of("=a,\"b\"\n", 1500 * MILLISECOND);

	event.process.comm = "-sh";
	event.error = ENOENT;
	assert_adds("1970-01-01T00:00:01.500000Z,1.500000,n1,7,0,batch,12,11,0,\\x2dsh,unlink,,"
		    "\"\\x3da,\"\"b\"\"\\x0a\",,,,,,ENOENT,,,,\r\n",
		    csv_add_row(&out, columns_of(ROW_EVENT), &event));
	assert_adds(
		"{\"time\":\"1970-01-01T00:00:01.500000Z\",\"elapsed\":1.500000,\"node\":\"n1\","
		"\"job\":7,\"run\":0,\"step\":\"batch\",\"pid\":12,\"ppid\":11,\"uid\":0,"
		"\"comm\":\"-sh\",\"event\":\"unlink\",\"name\":\"=a,\\\"b\\\"\\\\x0a\","
		"\"errno\":\"ENOENT\"}\n",
		jsonl_add_row(&out, columns_of(ROW_EVENT), &event));
}

TEST(no_line_of_the_table_is_too_wide)
{
	char name[300] = "";
	struct event event = unlink_of(memset(name, '\n', sizeof(name) - 1), 0);
	struct text line = {0};
	struct table table;

	table_init(&table, &(struct table_options){0}, 100, false);
	table.place = PLACE_JOB_AND_STEP;
	event.of.job = event.actor_job = 4000000000U;
	event.process = (struct row_process){STEP_INTERACTIVE, 4194304, 1,	0,
					     "\1\1\1\1\1\1",   NULL,	UNKNOWN};
	event.segment = 1000000;
	event.error = ENAMETOOLONG;
	for (__u64 count = 1; count <= 1000000; count *= 1000) {
		line.length = 0;
		table_add_line(&line, &table,
			       &(struct table_line){.event = &event, .count = count});
		assert_in_range(line.length, 90, 100 + strlen("\n"));
	}
	text_free(&line);
	table_free(&table);
}

TEST(time_bounds_include_their_ends_and_hide_no_loss)
{
	struct filter filter = {.since = {true, false, SECOND}, .until = {true, true, 2 * SECOND}};
	struct event event = unlink_of("/a", SECOND - 1);

	assert_false(filter_passes(&filter, &event));
	event = unlink_of("/a", SECOND);
	assert_true(filter_passes(&filter, &event));
	event = unlink_of("/a", 2 * SECOND + 999);
	assert_true(filter_passes(&filter, &event));
	filter.pids = (__u32[]){11};
	filter.pid_count = 1;
	assert_false(filter_passes(&filter, &event));
	event = unlink_of("/a", 3 * SECOND);
	event.type = EVENT_LOST;
	assert_true(filter_passes(&filter, &event));
}

struct shown {
	__u64 lines, events, failures, time;
};

static void count_line(void *context, const struct table_line *line)
{
	struct shown *shown = context;

	assert_true(line->event->time >= shown->time);
	shown->time = line->event->time;
	shown->lines++;
	shown->events += line->count;
	shown->failures += line->event->error ? line->count : 0;
}

static struct shown fold_unlinks(__u64 count, __u64 gap)
{
	struct shown shown = {0};
	struct coalescer coalescer = {.consume = count_line, .context = &shown};

	for (__u64 i = 0; i < count; i++) {
		struct event event = unlink_of("/a", SECOND + i * gap);

		event.error = i == count / 2 ? EBUSY : 0;
		coalescer_put(&coalescer, &(struct table_line){.event = &event, .count = 1});
		coalescer_advance(&coalescer, event.time);
		/* A failure is not held back by the successes around it. */
		assert_int_equal(shown.failures, i >= count / 2);
	}
	coalescer_advance(&coalescer, NEVER);
	assert_int_equal(shown.events, count);
	return shown;
}

TEST(a_million_unlinks_are_a_few_lines_and_slow_ones_are_all_shown)
{
	assert_in_range(fold_unlinks(1000000, 20 * MICROSECOND).lines, 6, 12);
	assert_int_equal(fold_unlinks(100, 300 * MILLISECOND).lines, 100);
}

RUN_TESTS(cmocka_unit_test(the_columns_are_the_released_ones),
	  cmocka_unit_test(hostile_names_in_files),
	  cmocka_unit_test(no_line_of_the_table_is_too_wide),
	  cmocka_unit_test(time_bounds_include_their_ends_and_hide_no_loss),
	  cmocka_unit_test(a_million_unlinks_are_a_few_lines_and_slow_ones_are_all_shown))
