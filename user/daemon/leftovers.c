// SPDX-License-Identifier: GPL-2.0-only
/* Who left what. The kernel no longer follows a job's segments after its end, so they are looked
 * for. */
#include "daemon/daemon.h"

#include "capture/census.h"

#include <time.h>

#define CHECK_INTERVAL (15 * SECOND)
/* Checks of very many files are spread out to this share of a core. */
#define CHECK_PERCENT 1

void note_leftover(struct daemon *daemon, const struct segment_row *row)
{
	struct item *item;

	if (!row->is_named || HASH_COUNT(daemon->ledger.items) >= MAX_LEDGER)
		return;
	item = inventory_item(&daemon->ledger, item_key_of(&row->identity));
	/* A job that only used another's leftover did not leave it. */
	if (item->left_by == NO_JOB || row->created != UNKNOWN)
		item->left_by = row->of.job;
	item->resident = row->resident;
	daemon->ledger_changed = true;
}

void name_owning_jobs(void *context, struct inventory *inventory, __u32 device)
{
	struct daemon *daemon = context;

	for (struct recorder *recorder = daemon->recorders; recorder;
	     recorder = recorder->hh.next) {
		size_t count = 0;
		__u64 *inodes = recorder->timeline
					? timeline_select_inodes(recorder->timeline, recorder->job,
								 device, &count)
					: NULL;

		for (size_t i = 0; i < count; i++) {
			struct item *item =
				inventory_find(inventory, (struct item_key){inodes[i], device, 0});

			if (item)
				item->left_by = recorder->job;
		}
		free(inodes);
	}
	apply_ledger(&daemon->ledger, inventory);
}

static void check(struct daemon *daemon)
{
	struct inventory found = {0};
	struct seen_set devices = {0};
	struct item *entry, *next;

	census_of_sysv(&found, "/proc/self", namespace_of("/proc/self", "ipc"));
	HASH_ITER (hh, daemon->ledger.items, entry, next) {
		const struct item *item;

		if (entry->key.device && seen_set_add(&devices, entry->key.device))
			census_of_device(&found, entry->key.device);
		item = inventory_find(&found, entry->key);
		daemon->ledger_changed |= !item;
		if (item) {
			entry->resident = item->resident;
		} else {
			TABLE_DELETE(daemon->ledger.items, entry);
			free(entry);
		}
	}
	inventory_free(&found);
	free(devices.values);
}

void keep_ledger(struct daemon *daemon)
{
	struct text content = {0};
	char *name, *path;

	if (daemon->ledger.items && now() >= daemon->next_ledger_check) {
		__u64 began = read_clock(CLOCK_THREAD_CPUTIME_ID);

		check(daemon);
		daemon->next_ledger_check =
			now() +
			max_u64(CHECK_INTERVAL, (read_clock(CLOCK_THREAD_CPUTIME_ID) - began) *
							100 / CHECK_PERCENT);
	}
	if (!daemon->ledger_changed || !worker_is_idle(&daemon->disk.worker))
		return;
	name = ledger_name(daemon->node);
	/* Through the descriptor, which no link can redirect. */
	path = formatted("/proc/self/fd/%d/%s", daemon->disk.state_fd, name);
	text_add_ledger(&content, &daemon->ledger);
	daemon->ledger_changed = !worker_replace_file(&daemon->disk.worker, path, &content, 0600);
	text_free(&content);
	free(path);
	free(name);
}
