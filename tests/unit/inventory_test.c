// SPDX-License-Identifier: GPL-2.0-only
#include "unit.h"

#include "output/listing.h"

TEST(look_alike_names_have_one_pattern)
{
	static const char *const cases[][2] = {
		{"/dev/shm/jl000126WbM0eickm3enU3cjwLJg", "/dev/shm/jl*"},
		{"/dev/shm/psm_ab12cd34", "/dev/shm/psm_*"},
		{"/dev/shm/psm_abcdefab", "/dev/shm/psm_*"},
		{"/dev/shm/torch_4711_2838911_7", "/dev/shm/torch_*_*_*"},
		{"/dev/shm/nccl-QxTbPe", "/dev/shm/nccl-*"},
		{"/dev/shm/nccl-a8Kq2z", "/dev/shm/nccl-*"},
		{"/dev/shm/PostgreSQL.1804289383", "/dev/shm/PostgreSQL.*"},
		{"/dev/shm/vader_segment.node12.0.3f2a0001.2",
		 "/dev/shm/vader_segment.node*.*.*.*"},
		{"/dev/shm/genome", "/dev/shm/genome"},
		{"sysv:0x00005eed", "sysv:*"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_adds(cases[i][1], text_add_name_pattern(&out, cases[i][0]));
}

static const struct item *add(struct inventory *inventory, const char *name, __u64 resident,
			      __u32 holder)
{
	struct item *item =
		inventory_item(inventory, (struct item_key){HASH_COUNT(inventory->items), 5, 0});

	item->kind = "posix";
	item->name = duplicate(name);
	item->named = true;
	item->bytes = item->resident = resident;
	if (holder)
		item_add_holder(item, &(struct holder){holder, 42, 0, "py"});
	return item;
}

TEST(groups_come_largest_first_and_the_rest_is_unexplained)
{
	struct inventory inventory = {.shmem = 10 << 20};
	const struct item *items[] = {
		add(&inventory, "/s/a_1", 1 << 20, 7),
		add(&inventory, "/s/a_2", 1 << 20, 8),
		add(&inventory, "/s/a_3", 1 << 20, 7),
		add(&inventory, "/s/a_4", 2 << 20, 0),
	};

	assert_adds(
		"RESIDENT  SIZE COUNT KIND  STATE OWNER JOB HOLDERS  NAME\n"
		"   3 MiB 3 MiB     3 posix named root  42  py[7] +1 /s/a_*\n"
		"   2 MiB 2 MiB     1 posix named root      nobody   /s/a_4\n"
		"\nThe node: 5 MiB in 4 segments; Shmem in /proc/meminfo is 10 MiB, so 5 MiB is "
		"unexplained\n",
		text_add_listing(&out, &inventory, items, 4, &(struct listing_options){0}));
	inventory_free(&inventory);
}

RUN_TESTS(cmocka_unit_test(look_alike_names_have_one_pattern),
	  cmocka_unit_test(groups_come_largest_first_and_the_rest_is_unexplained))
