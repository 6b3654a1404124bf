// SPDX-License-Identifier: GPL-2.0-only
/* What the daemon lets into a user's recording. */
#include "unit.h"

#include "record/types.h"

enum { JOB = 7, OTHER_JOB = 8, OWNER = 1000, OTHER_USER = 1001 };

static union record record;

static const union record *filtered(int type, __u32 job, __u32 uid)
{
	record.header =
		make_header(type, offsetof(struct record_path, text) + sizeof("/secret"), 0, job);
	record.header.uid = uid;
	memcpy(record.header.comm, "secret", sizeof("secret"));
	memcpy(record.path.text, "/secret", sizeof("/secret"));
	return record_for_owner(&record, JOB, OWNER);
}

TEST(a_type_that_says_nothing_is_for_its_owner_alone)
{
	static const int types[] = {UINT8_MAX, RECORD_MESSAGE, RECORD_CRASH, RECORD_PROGRAM,
				    RECORD_SYMBOL};

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		assert_ptr_equal(filtered(types[i], JOB, OWNER), &record);
		assert_null(filtered(types[i], JOB, 0));
		assert_null(filtered(types[i], OTHER_JOB, OTHER_USER));
	}
}

/* Only the node's own facts have text that is left as it is. */
TEST(no_record_of_another_user_keeps_a_name)
{
	for (int type = 0; type <= UINT8_MAX; type++) {
		const struct record_type_info *info = &record_types[type];
		const union record *passed = filtered(type, OTHER_JOB, OTHER_USER);

		if (!passed || type == RECORD_WATCH_START || type == RECORD_INTERFACE ||
		    type == RECORD_FILESYSTEM)
			continue;
		assert_string_equal(passed->header.comm, "");
		for (const struct field *field = info->fields; field->form != FIELD_END; field++)
			if (field->form == FIELD_STRING || field->form == FIELD_PATH ||
			    field->form == FIELD_BYTES)
				assert_string_equal((const char *)passed + field->offset,
						    info->stand_in);
	}
}

RUN_TESTS(cmocka_unit_test(a_type_that_says_nothing_is_for_its_owner_alone),
	  cmocka_unit_test(no_record_of_another_user_keeps_a_name))
