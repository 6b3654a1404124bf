// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/leftovers.h"

#include "base/files.h"
#include "capture/sysv.h"
#include "capture/tmpfs.h"
#include "engine/searches.h"
#include "store/ledger.h"

#include <limits.h>
#include <malloc.h>
#include <sys/socket.h>
#include <unistd.h>

#define CHECK_INTERVAL (15 * SECOND)
/* Checks of very many files are spread out to this share of a core. */
#define CHECK_PERCENT 1
/* For a client that does not read its answer. */
#define SEND_SECONDS 5

struct check {
	struct task task;
	struct leftovers *leftovers;
	struct inventory fresh;
	int client; /* that waits for an answer; or -1 */
	struct inventory running;
};

void leftovers_open(struct leftovers *leftovers, struct disk *disk)
{
	leftovers->disk = disk;
	read_ledgers(&leftovers->ledger, disk->directory.path, disk->directory.node);
	leftovers->next_check = leftovers->ledger.items ? 0 : NEVER;
}

void leftovers_add(struct leftovers *leftovers, const struct segment_row *row)
{
	struct job_id id = known_job_id(row->of.facts, row->of.job);
	const struct item left = {
		.left_by = row->of.job,
		.used_by = NO_JOB,
		.origin = {row->created != UNKNOWN, id.array_task == NO_PART ? 0 : id.number,
			   id.array_task, read_clock(CLOCK_REALTIME) / SECOND},
	};
	struct item *item;

	/* "..." stands for the start of a path that was too long. */
	if (!row->is_named || (!row->identity.ipc_namespace && *row->name != '/'))
		return;
	item = inventory_item(&leftovers->fresh, item_key_of(&row->identity));
	item_take_jobs(item, &left);
	free(item->name);
	item->name = duplicate(row->name);
}

static void find_name(void *ledger, const struct tmpfs_file *file)
{
	struct item *item = inventory_find(ledger, file->key);

	if (item && !item->name && file->path_length < PATH_MAX)
		item->name = duplicate(file->path);
}

/* An earlier release's ledger has no names. */
static void find_names(struct inventory *ledger)
{
	struct seen_set devices = {0};

	for (const struct item *item = ledger->items; item; item = item->hh.next)
		if (!item->name && item->key.device && seen_set_add(&devices, item->key.device))
			walk_tmpfs(item->key.device, find_name, ledger);
	free(devices.values);
}

/* Gives whether any had gone. */
static bool drop_gone(struct inventory *inventory)
{
	struct inventory sysv = {0};
	struct item *item, *next;
	bool any = false;

	measure_files(inventory);
	list_sysv(&sysv, "/proc/self", namespace_of("/proc/self", "ipc"));
	HASH_ITER (hh, inventory->items, item, next) {
		const struct item *found = inventory_find(&sysv, item->key);

		if (!item->key.device)
			item->resident = found ? found->resident : UNKNOWN;
		any |= item->resident == UNKNOWN;
		if (item->resident == UNKNOWN)
			inventory_remove(inventory, item);
	}
	inventory_free(&sysv);
	return any;
}

/* Past half of either bound only what takes memory is kept, so that empty files cannot crowd it
 * out. */
static bool has_room(struct leftovers *leftovers, const struct item *item)
{
	int share = item->resident ? 1 : 2;

	if (HASH_COUNT(leftovers->ledger.items) < MAX_LEDGER / share &&
	    leftovers->name_bytes < MAX_LEDGER_NAME_BYTES / share)
		return true;
	if (!leftovers->is_full)
		say("jobs have left more files than can be remembered, so some of job %u and of "
		    "later "
		    "ones are listed without their job; shmwatch ls --leftover shows what to "
		    "remove",
		    item->left_by);
	leftovers->is_full = true;
	return false;
}

static void take_fresh(struct leftovers *leftovers, struct inventory *fresh)
{
	if (!fresh->items)
		return;
	drop_gone(fresh);
	for (struct item *item = fresh->items; item; item = item->hh.next) {
		struct item *entry = inventory_find(&leftovers->ledger, item->key);

		if (!entry && !has_room(leftovers, item))
			continue;
		entry = inventory_item(&leftovers->ledger, item->key);
		item_take_jobs(entry, item);
		entry->resident = item->resident;
		leftovers->name_bytes += strlen(item->name);
		free(entry->name);
		entry->name = item->name;
		item->name = NULL;
		leftovers->is_unsaved = true;
	}
	inventory_free(fresh);
	malloc_trim(0);
}

static void save(struct leftovers *leftovers)
{
	char *name = ledger_name(leftovers->disk->directory.node);
	/* Through the descriptor, which no link can redirect. */
	char *path = formatted("/proc/self/fd/%d/%s", leftovers->disk->directory.state_fd, name);
	struct text content = {0};

	text_add_ledger(&content, &leftovers->ledger);
	leftovers->is_unsaved =
		!worker_replace_file(&leftovers->disk->worker, path, &content, 0600);
	text_free(&content);
	free(path);
	free(name);
}

static void send_answer(struct check *check)
{
	const struct timeval patience = {.tv_sec = SEND_SECONDS};
	struct text answer = {0};

	text_add_segments_answer(&answer, &check->leftovers->ledger, &check->running);
	inventory_free(&check->running);
	setsockopt(check->client, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	send(check->client, text_string(&answer), answer.length + 1, MSG_NOSIGNAL);
	close(check->client);
	text_free(&answer);
	malloc_trim(0);
}

static void run_check(struct task *task)
{
	struct check *check = (struct check *)task;
	struct leftovers *leftovers = check->leftovers;
	__u64 began = read_clock(CLOCK_THREAD_CPUTIME_ID), bytes = 0;
	bool is_due = now() >= leftovers->next_check;

	if (is_due) {
		find_names(&leftovers->ledger);
		if (drop_gone(&leftovers->ledger)) {
			leftovers->is_unsaved = true;
			leftovers->is_full = false;
		}
	}
	take_fresh(leftovers, &check->fresh);
	if (check->client >= 0)
		send_answer(check);
	leftovers->name_bytes = 0;
	for (const struct item *item = leftovers->ledger.items; item; item = item->hh.next) {
		bytes += item->resident;
		leftovers->name_bytes += item->name ? strlen(item->name) : 0;
	}
	leftovers->bytes = bytes;
	if (leftovers->is_unsaved && worker_is_idle(&leftovers->disk->worker))
		save(leftovers);
	if (!leftovers->ledger.items)
		leftovers->next_check = NEVER;
	else if (is_due || leftovers->next_check == NEVER)
		leftovers->next_check =
			now() +
			max_u64(CHECK_INTERVAL, (read_clock(CLOCK_THREAD_CPUTIME_ID) - began) *
							100 / CHECK_PERCENT);
}

static void queue_check(struct leftovers *leftovers, int client, struct inventory running)
{
	struct check *check = allocate(sizeof(*check));

	*check = (struct check){{.run = run_check}, leftovers, leftovers->fresh, client, running};
	leftovers->fresh.items = NULL;
	worker_add(worker_for_files(), &check->task);
}

bool leftovers_step(struct leftovers *leftovers)
{
	struct worker *worker = worker_for_files();

	if (!worker || !worker_is_idle(worker))
		return worker;
	if (!leftovers->fresh.items && now() < leftovers->next_check &&
	    !(leftovers->is_unsaved && worker_is_idle(&leftovers->disk->worker)))
		return leftovers->is_unsaved;
	queue_check(leftovers, -1, (struct inventory){0});
	return true;
}

void leftovers_answer(struct leftovers *leftovers, int fd, struct inventory running)
{
	queue_check(leftovers, fd, running);
}
