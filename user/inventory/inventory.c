// SPDX-License-Identifier: GPL-2.0-only
#include "inventory/inventory.h"

#include <ctype.h>

/* mkstemp's is the shortest random string in common use. */
#define SHORTEST_RANDOM 6

void inventory_remove(struct inventory *inventory, struct item *item)
{
	TABLE_DELETE(inventory->items, item);
	free(item->name);
	free(item->holders);
	free(item);
}

void inventory_free(struct inventory *inventory)
{
	while (inventory->items)
		inventory_remove(inventory, inventory->items);
	for (size_t i = 0; i < inventory->job_count; i++)
		free(inventory->jobs[i].memory_cgroups.values);
	free(inventory->jobs);
	*inventory = (struct inventory){0};
}

struct item_key item_key_of(const struct segment_identity *identity)
{
	return (struct item_key){identity->inode, identity->ipc_namespace ? 0 : identity->device,
				 identity->ipc_namespace};
}

struct item *inventory_find(const struct inventory *inventory, struct item_key key)
{
	struct item *item;

	TABLE_FIND(inventory->items, key, item);
	return item;
}

struct item *inventory_item(struct inventory *inventory, struct item_key key)
{
	struct item *item = inventory_find(inventory, key);

	if (item)
		return item;
	item = allocate(sizeof(*item));
	item->key = key;
	item->private_to = item->left_by = item->used_by = NO_JOB;
	TABLE_ADD(inventory->items, key, item);
	return item;
}

struct running_job *inventory_find_job(const struct inventory *inventory, __u32 id)
{
	for (size_t i = 0; i < inventory->job_count; i++)
		if (inventory->jobs[i].id == id)
			return &inventory->jobs[i];
	return NULL;
}

struct running_job *inventory_job(struct inventory *inventory, __u32 id)
{
	struct running_job *job = inventory_find_job(inventory, id);

	if (job)
		return job;
	job = APPEND(inventory->jobs, inventory->job_count);
	*job = (struct running_job){.id = id};
	return job;
}

void item_take_jobs(struct item *item, const struct item *other)
{
	__u64 left_at = max_u64(item->origin.left_at, other->origin.left_at);

	/* A job that only used another's leftover did not leave it. */
	if (item->left_by == NO_JOB || other->origin.was_made) {
		item->left_by = other->left_by;
		item->origin = other->origin;
	}
	item->origin.left_at = left_at;
	if (other->used_by != NO_JOB)
		item->used_by = other->used_by;
}

void item_add_holder(struct item *item, const struct holder *holder)
{
	if (!item->holder_count || item->holders[item->holder_count - 1].pid != holder->pid)
		*APPEND(item->holders, item->holder_count) = *holder;
}

bool item_is_leftover(const struct item *item)
{
	return !item->holder_count && !item->held_elsewhere && item->used_by == NO_JOB &&
	       item->private_to == NO_JOB;
}

bool item_is_huge(const struct item *item)
{
	return !strcmp(item->kind, "hugetlb");
}

/* How much of a run of letters and digits is a word, such as the jl of jl004242Xq7. */
static size_t word_length(const char *run, size_t length)
{
	size_t lower = 0, letters = 0, hex = 0, capitals = 0;

	for (size_t i = 0; i < length; i++) {
		unsigned char c = run[i];

		lower += lower == i && islower(c);
		letters += letters == i && isalpha(c);
		hex += isxdigit(c) != 0;
		capitals += i && isupper(c);
	}
	/* Capitals among small letters, as in nccl-QxTbPe; not so PostgreSQL or KMP. */
	if (length == SHORTEST_RANDOM && capitals + 1 < length && (capitals || letters < length) &&
	    !(lower == letters && lower > 2))
		return 0;
	if (letters == length)
		return hex == length && length > SHORTEST_RANDOM ? 0 : length;
	if (hex == length)
		return 0;
	return lower ? lower : letters;
}

void text_add_name_pattern(struct text *text, const char *name)
{
	while (*name) {
		size_t length = 0, word;

		while (isascii(name[length]) && isalnum(name[length]))
			length++;
		word = length ? word_length(name, length) : 1;
		text_add_bytes(text, name, word);
		if (word < length)
			text_add_char(text, '*');
		name += length ? length : 1;
	}
}
