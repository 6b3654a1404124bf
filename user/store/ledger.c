// SPDX-License-Identifier: GPL-2.0-only
#include "store/ledger.h"

#include "base/files.h"
#include "store/store.h"

#include <dirent.h>

#define PREFIX "leftovers@"

char *ledger_name(const char *node)
{
	return formatted(PREFIX "%s", node);
}

/*
 * Device and inode numbers mean nothing after a boot, so the first line says which boot. A name may
 * hold newlines, so it follows its length. Earlier releases wrote none.
 */
void text_add_ledger(struct text *text, const struct inventory *ledger)
{
	text_add_format(text, "%s\n", boot_id());
	for (const struct item *item = ledger->items; item; item = item->hh.next)
		text_add_format(text, "%llu %u %u %u %llu %zu:%s\n", item->key.inode,
				item->key.device, item->key.ipc_namespace, item->left_by,
				item->resident, item->name ? strlen(item->name) : 0,
				item->name ? item->name : "");
}

static void read_ledger(struct inventory *ledger, char *at)
{
	if (strcmp(strsep(&at, "\n"), boot_id()) != 0)
		return;
	for (; at && *at; strsep(&at, "\n")) {
		__u64 numbers[5];
		struct item *item;
		size_t length;

		for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
			numbers[i] = strtoull(at, &at, 10);
		item = inventory_item(ledger,
				      (struct item_key){numbers[0], numbers[1], numbers[2]});
		item->left_by = numbers[3];
		item->resident = numbers[4];
		length = *at == ' ' ? strtoull(at, &at, 10) : 0;
		length = *at == ':' ? strnlen(++at, length) : 0;
		if (length && !item->name)
			item->name = formatted("%.*s", (int)length, at);
		at += length;
	}
}

void read_ledgers(struct inventory *ledger, const char *directory, const char *node)
{
	char *folder = formatted("%s/" STATE_FOLDER, directory);
	DIR *stream = opendir(folder);
	const struct dirent *entry;
	struct text content = {0};

	while (stream && (entry = readdir(stream)))
		if (after_prefix(entry->d_name, PREFIX) &&
		    (!node || !strcmp(entry->d_name + strlen(PREFIX), node)) &&
		    read_file(&content, folder, entry->d_name))
			read_ledger(ledger, (char *)text_string(&content));
	if (stream)
		closedir(stream);
	text_free(&content);
	free(folder);
}

void apply_ledger(const struct inventory *ledger, struct inventory *inventory)
{
	for (struct item *item = inventory->items; item; item = item->hh.next) {
		const struct item *entry = inventory_find(ledger, item->key);

		if (entry)
			item->left_by = entry->left_by;
	}
}
