// SPDX-License-Identifier: GPL-2.0-only
#include "store/ledger.h"

#include "base/files.h"
#include "store/requests.h"
#include "store/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define PREFIX "leftovers@"
#define ANSWER_TIME (10 * SECOND)

char *ledger_name(const char *node)
{
	return formatted(PREFIX "%s", node);
}

/* A name may hold newlines, so it follows its length. Earlier releases end before it, or with it.
 */
static void add_items(struct text *text, const struct inventory *ledger)
{
	for (const struct item *item = ledger->items; item; item = item->hh.next)
		text_add_format(text, "%llu %u %u %u %llu %zu:%s %d %llu %u %u %u\n",
				item->key.inode, item->key.device, item->key.ipc_namespace,
				item->left_by, item->resident, item->name ? strlen(item->name) : 0,
				item->name ? item->name : "", item->origin.was_made,
				item->origin.left_at, item->origin.array_job,
				item->origin.array_task, item->used_by);
}

/* Device and inode numbers mean nothing after a boot, so the first line says which boot. */
void text_add_ledger(struct text *text, const struct inventory *ledger)
{
	text_add_format(text, "%s\n", boot_id());
	add_items(text, ledger);
}

void text_add_segments_answer(struct text *text, const struct inventory *ledger,
			      const struct inventory *running)
{
	for (size_t i = 0; i < running->job_count; i++)
		text_add_format(text, " %u %u %d", running->jobs[i].id, running->jobs[i].owner,
				running->jobs[i].is_seen_whole);
	text_add_char(text, '\n');
	text_add_ledger(text, ledger);
	add_items(text, running);
}

static __u64 next_number(char **at, __u64 if_absent)
{
	return **at == ' ' ? strtoull(*at, at, 10) : if_absent;
}

static void read_item(struct inventory *ledger, char **at)
{
	struct item_key key = {.inode = strtoull(*at, at, 10)};
	struct item read = {0}, *item;
	size_t length;

	key.device = next_number(at, 0);
	key.ipc_namespace = next_number(at, 0);
	item = inventory_item(ledger, key);
	read.left_by = next_number(at, NO_JOB);
	read.resident = next_number(at, 0);
	length = next_number(at, 0);
	length = **at == ':' ? strnlen(++*at, length) : 0;
	if (length && !item->name)
		item->name = formatted("%.*s", (int)length, *at);
	*at += length;
	read.origin.was_made = next_number(at, false);
	read.origin.left_at = next_number(at, 0);
	read.origin.array_job = next_number(at, 0);
	read.origin.array_task = next_number(at, 0);
	read.used_by = next_number(at, NO_JOB);
	item_take_jobs(item, &read);
	if (read.left_by != NO_JOB)
		item->resident = read.resident;
}

static void read_ledger(struct inventory *ledger, char *at)
{
	if (!at || strcmp(strsep(&at, "\n"), boot_id()) != 0)
		return;
	for (; at && *at; strsep(&at, "\n"))
		read_item(ledger, &at);
}

/* In a published directory, any user could make a folder of this name. */
static DIR *open_state_folder(const char *directory)
{
	char *path = formatted("%s/" STATE_FOLDER, directory);
	int fd = only_if_roots(open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));

	free(path);
	return fd < 0 ? NULL : or_out_of_memory(fdopendir(fd));
}

void read_ledgers(struct inventory *ledger, const char *directory, const char *node)
{
	DIR *stream = open_state_folder(directory);
	const struct dirent *entry;
	struct text content = {0};
	char *folder;

	if (!stream)
		return;
	ledger->knows_jobs = true;
	folder = formatted("/proc/self/fd/%d", dirfd(stream));
	while ((entry = readdir(stream)))
		if (after_prefix(entry->d_name, PREFIX) &&
		    (!node || !strcmp(entry->d_name + strlen(PREFIX), node)) &&
		    read_file(&content, folder, entry->d_name))
			read_ledger(ledger, (char *)text_string(&content));
	closedir(stream);
	text_free(&content);
	free(folder);
}

static bool ask_for_segments(struct inventory *ledger, const char *node)
{
	const struct request request = {.kind = REQUEST_SEGMENTS};
	struct text answer = {0};
	bool answered = ask_daemon(node, request, now() + ANSWER_TIME, &answer);
	char *at = (char *)text_string(&answer);

	if (!answered && errno != ECONNREFUSED && errno != ENOENT) {
		say("the daemon of %s does not answer (%s), so it is not known which files running "
		    "jobs have used",
		    node, strerror(errno));
		/* It alone knows of a job that is between two steps here. */
		inventory_job(ledger, 0)->owner = NO_OWNER;
	}
	while (*at == ' ') {
		struct running_job *job = inventory_job(ledger, next_number(&at, 0));

		job->owner = next_number(&at, 0);
		job->is_seen_whole = next_number(&at, false);
	}
	strsep(&at, "\n");
	read_ledger(ledger, at);
	text_free(&answer);
	return answered;
}

/* Of one that does not answer, what it last wrote is read. Gives whether any answered. */
static bool ask_daemons(struct inventory *ledger, bool may_read_folders)
{
	char *nodes = list_daemons();
	bool any = false;

	for (char *rest = nodes; *rest;) {
		const char *node = strsep(&rest, " ");
		char *link = node_link_path(node);

		if (ask_for_segments(ledger, node))
			any = ledger->knows_jobs = true;
		else if (may_read_folders)
			read_ledgers(ledger, link, NULL);
		free(link);
	}
	free(nodes);
	return any;
}

void gather_ledgers(struct inventory *ledger, const char *directory)
{
	const char *usual = getenv("SHMWATCH_DIR");

	if (directory)
		read_ledgers(ledger, directory, NULL);
	if (directory && !ledger->knows_jobs) {
		char *name = escaped(directory);

		say("no daemon has recorded in %s; give --dir the daemon's own directory, not the "
		    "one that it publishes in",
		    name);
		free(name);
	}
	/* $SHMWATCH_DIR may be on a shared filesystem that hangs, so it is read only if need be. */
	if (ask_daemons(ledger, !directory) || directory)
		return;
	read_ledgers(ledger, DEFAULT_DIRECTORY, NULL);
	if (usual && *usual)
		read_ledgers(ledger, usual, NULL);
}

void apply_ledger(const struct inventory *ledger, struct inventory *inventory)
{
	inventory->knows_jobs = ledger->knows_jobs;
	for (size_t i = 0; i < ledger->job_count; i++) {
		struct running_job *job = inventory_job(inventory, ledger->jobs[i].id);

		job->owner = ledger->jobs[i].owner;
		job->is_seen_whole = ledger->jobs[i].is_seen_whole;
	}
	for (struct item *item = inventory->items; item; item = item->hh.next) {
		const struct item *entry = inventory_find(ledger, item->key);

		if (entry)
			item_take_jobs(item, entry);
		/* A requeued job may come back for its files. */
		if (item->used_by == NO_JOB && inventory_find_job(inventory, item->left_by))
			item->used_by = item->left_by;
	}
}
