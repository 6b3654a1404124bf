// SPDX-License-Identifier: GPL-2.0-only
#include "output/page_groups.h"

#include "base/tables.h"
#include "output/formats.h"

#define MOST_LIKENESSES 200
#define MOST_SINGLY 1000
#define MOST_GROUPS 32

struct group {
	const char *name;
	__u64 failed;
	__u64 count;
	__u64 start, end;
	__u64 bytes;
};

struct likeness {
	char *key;
	char *name;
	__u64 singly;
	__u64 group_size; /* doubles whenever the groups run out */
	struct group *groups;
	size_t group_count;
	UT_hash_handle hh;
};

static struct likeness *likeness_of(struct groups *groups, const struct member *member)
{
	const char *name = member->likeness;
	char *key = formatted("%d/%s", member->failed, name);
	struct likeness *likeness;

	HASH_FIND_STR(groups->likenesses, key, likeness);
	if (!likeness && HASH_COUNT(groups->likenesses) >= MOST_LIKENESSES) {
		key[1] = '\0';
		name = "all others";
		HASH_FIND_STR(groups->likenesses, key, likeness);
	}
	if (likeness) {
		free(key);
		return likeness;
	}
	likeness = allocate(sizeof(*likeness));
	likeness->key = key;
	likeness->name = duplicate(name);
	likeness->group_size = MOST_SINGLY / 10;
	HASH_ADD_KEYPTR(hh, groups->likenesses, key, strlen(key), likeness);
	return likeness;
}

bool groups_admit_singly(struct groups *groups, const struct member *member)
{
	return likeness_of(groups, member)->singly++ < MOST_SINGLY;
}

/* An unknown start is the earliest, and an unknown end the latest. */
static void merge(struct group *into, const struct group *other)
{
	into->start = min_u64(into->start + 1, other->start + 1) - 1;
	into->end = max_u64(into->end, other->end);
	into->count += other->count;
	into->bytes += other->bytes;
}

void groups_add(struct groups *groups, const struct member *member)
{
	struct likeness *likeness = likeness_of(groups, member);
	struct group one = {likeness->name, member->failed, 1,
			    member->start,  member->end,    member->bytes};
	struct group *all = likeness->groups;

	if (likeness->group_count && all[likeness->group_count - 1].count < likeness->group_size) {
		merge(&all[likeness->group_count - 1], &one);
		return;
	}
	if (likeness->group_count == MOST_GROUPS) {
		for (size_t i = 0; i < MOST_GROUPS / 2; i++) {
			all[i] = all[2 * i];
			merge(&all[i], &all[2 * i + 1]);
		}
		likeness->group_count /= 2;
		likeness->group_size *= 2;
	}
	*APPEND(likeness->groups, likeness->group_count) = one;
}

void text_add_groups(struct text *text, const struct groups *groups)
{
#define COLUMN(field, type)                                                                        \
	{                                                                                          \
#field, offsetof(struct group, field), CELL_##type, 0                              \
	}
	static const struct column columns[] = {
		COLUMN(name, TEXT),  COLUMN(failed, NUMBER), COLUMN(count, NUMBER),
		COLUMN(start, TIME), COLUMN(end, TIME),	     COLUMN(bytes, NUMBER),
	};
	size_t start = text->length;

	for (struct likeness *likeness = groups->likenesses; likeness;
	     likeness = likeness->hh.next) {
		for (size_t i = 0; i < likeness->group_count; i++) {
			text_add(text, text->length > start ? "," : "");
			text_add_json(text,
				      json_of_row((struct columns){columns, ARRAY_SIZE(columns)},
						  &likeness->groups[i]));
		}
	}
}

void groups_free(struct groups *groups)
{
	while (groups->likenesses) {
		struct likeness *likeness = groups->likenesses;

		TABLE_DELETE(groups->likenesses, likeness);
		free(likeness->key);
		free(likeness->groups);
		free(likeness->name);
		free(likeness);
	}
}
