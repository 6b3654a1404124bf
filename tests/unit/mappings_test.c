// SPDX-License-Identifier: GPL-2.0-only
/* Random calls on a page-by-page model: replaying the mmap and munmap events must give the model.
 */
#include "unit.h"

#include "script.h"

#define PROCESSES 4
#define PAGES 24
#define SEGMENTS 3

/* The segment at each page, or 0. Processes count from 1. */
static __u8 model[PROCESSES + 1][PAGES], replayed[PROCESSES + 1][PAGES];
static bool dont_fork[PROCESSES + 1][PAGES];

static void replay(const struct event *event)
{
	bool gained = event->type == EVENT_MMAP;

	if (!gained && event->type != EVENT_MUNMAP)
		return;
	for (__u64 page = event->address / PAGE; page < (event->address + event->bytes) / PAGE;
	     page++) {
		__u8 *segment = &replayed[event->process.pid][page];

		assert_int_equal(*segment, gained ? 0 : event->segment);
		*segment = gained ? event->segment : 0;
	}
}

static void set_pages(__u32 pid, __u32 page, __u32 pages, __u8 segment)
{
	memset(&model[pid][page], segment, pages);
	memset(&dont_fork[pid][page], false, pages);
}

static void move_pages(struct script *script, __u32 pid, __u32 from, __u32 to, __u32 pages)
{
	if (from < to + pages && to < from + pages)
		return;
	PUT(script, REMAP, pid,
	    .remap = {.old_address = from * PAGE,
		      .old_length = pages * PAGE,
		      .new_address = to * PAGE,
		      .new_length = pages * PAGE,
		      .fixed = true});
	memcpy(&model[pid][to], &model[pid][from], pages);
	memcpy(&dont_fork[pid][to], &dont_fork[pid][from], pages);
	set_pages(pid, from, pages, 0);
}

static void replace_by_fork(struct script *script, __u32 child, __u32 parent)
{
	if (child == parent)
		return;
	PUT(script, EXIT, child, .exit.started = script->time);
	PUT(script, FORK, child, .fork = {.forker = parent, .started = script->time});
	for (__u32 page = 0; page < PAGES; page++)
		set_pages(child, page, 1, dont_fork[parent][page] ? 0 : model[parent][page]);
}

static void do_something(struct script *script, uint64_t *seed)
{
	__u32 pid = 1 + random_below(seed, PROCESSES);
	__u32 pages = 1 + random_below(seed, 6);
	__u32 page = random_below(seed, PAGES - pages + 1);
	__u8 segment = 1 + random_below(seed, SEGMENTS);

	switch (random_below(seed, 8)) {
	case 0:
		script_unmap(script, pid, page, pages);
		return set_pages(pid, page, pages, 0);
	case 1:
		return move_pages(script, pid, page, random_below(seed, PAGES - pages + 1), pages);
	case 2:
		return replace_by_fork(script, 1 + random_below(seed, PROCESSES), pid);
	case 3:
		PUT(script, ADVISE, pid,
		    .range = {.address = page * PAGE,
			      .length = pages * PAGE,
			      .call = segment & 1 ? CALL_DONTFORK : CALL_DOFORK});
		memset(&dont_fork[pid][page], segment & 1, pages);
		return;
	default:
		script_map(script, pid, segment, page, pages);
		return set_pages(pid, page, pages, segment);
	}
}

TEST(events_add_up_to_the_model)
{
	struct script script;
	uint64_t seed = 1;

	script_begin(&script);
	script.on_event = replay;
	for (__u64 id = 1; id <= SEGMENTS; id++)
		script_path(&script, RECORD_SEGMENT, 1, "/s",
			    (struct segment_state){.id = id, .links = 1});
	for (int round = 0; round < 50000; round++) {
		do_something(&script, &seed);
		assert_memory_equal(replayed, model, sizeof(model));
	}
	script_end(&script);
}

/* Before a thread's mremap of page 0 returns, another maps there, and may unmap it again. */
TEST(an_overtaken_move_keeps_its_segment)
{
	for (int unmapped = 0; unmapped < 2; unmapped++) {
		struct script script;

		memset(replayed, 0, sizeof(replayed));
		script_begin(&script);
		script.on_event = replay;
		for (__u64 id = 1; id <= 2; id++) {
			script_path(&script, RECORD_SEGMENT, 1, "/s",
				    (struct segment_state){.id = id});
			script_map(&script, 1, id, 0, 1);
		}
		if (unmapped)
			script_unmap(&script, 1, 0, 1);
		PUT(&script, REMAP, 1,
		    .remap = {.old_length = PAGE,
			      .new_address = 5 * PAGE,
			      .new_length = PAGE,
			      .fixed = true,
			      .source_reused = !unmapped,
			      .segment_id = 1});
		assert_int_equal(replayed[1][0], unmapped ? 0 : 2);
		assert_int_equal(replayed[1][5], 1);
		script_end(&script);
	}
}

/* While events were lost, it was detached from page 1 and attached again at page 0. */
TEST(shmdt_goes_by_the_attachment_that_a_snapshot_found)
{
	static const __u8 nothing[PAGES];
	struct script script;

	memset(replayed, 0, sizeof(replayed));
	script_begin(&script);
	script.on_event = replay;
	PUT(&script, SEGMENT, 1,
	    .path = {.header.size = offsetof(struct record_path, text) + 1,
		     .segment = {.id = 1, .bytes = 4 * PAGE},
		     .identity.ipc_namespace = 1});
	for (__u64 found = 0; found < 2; found++)
		PUT(&script, MAP, 1,
		    .map = {.segment = {.id = 1, .bytes = 4 * PAGE},
			    .address = found ? 0 : PAGE,
			    .length = 4 * PAGE,
			    .attachment = 1 + found,
			    .call = found ? CALL_NONE : CALL_SHMAT});
	script_unmap(&script, 1, 4, 1);
	assert_int_equal(replayed[1][3], 1);
	PUT(&script, UNMAP, 1, .range = {.address = 0, .call = CALL_SHMDT});
	assert_memory_equal(replayed[1], nothing, PAGES);
	script_end(&script);
}

RUN_TESTS(cmocka_unit_test(events_add_up_to_the_model),
	  cmocka_unit_test(an_overtaken_move_keeps_its_segment),
	  cmocka_unit_test(shmdt_goes_by_the_attachment_that_a_snapshot_found))
