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
	item->private_to = item->left_by = NO_JOB;
	TABLE_ADD(inventory->items, key, item);
	return item;
}

void item_add_holder(struct item *item, const struct holder *holder)
{
	if (!item->holder_count || item->holders[item->holder_count - 1].pid != holder->pid)
		*APPEND(item->holders, item->holder_count) = *holder;
}

bool item_is_leftover(const struct item *item)
{
	return !item->holder_count && !item->held_elsewhere;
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
