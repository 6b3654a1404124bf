// SPDX-License-Identifier: GPL-2.0-only
#include "live/node_clean.h"

#include "base/files.h"
#include "capture/probes.h"
#include "capture/removal.h"
#include "findings/words.h"
#include "live/census.h"
#include "output/file.h"
#include "output/listing.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <syslog.h>
#include <unistd.h>

#define MOST_NAMED 30

enum fate { TO_REMOVE, HELD, USED, PERHAPS_USED, TOO_NEW, NOT_OF_A_JOB, FATE_COUNT };

static const char *const reasons[FATE_COUNT] = {
	[HELD] = "that a process holds",
	[USED] = "that a running job has made or used",
	[PERHAPS_USED] = "that a running job may have used, as the daemon did not see all of it",
	[TOO_NEW] = "that had a use within --older-than",
	[NOT_OF_A_JOB] = "that no recorded job is known to have made",
};

struct removed {
	__u32 job;
	struct tally tally;
	const struct item *first;
	UT_hash_handle hh;
};

struct cleaning {
	const struct clean_options *options;
	struct inventory inventory;
	struct inventory chosen; /* moved here from that */
	struct tally fates[FATE_COUNT];
	struct tally all_removed;
	struct removed *removed; /* by job */
	struct output_file out;
};

static struct job_id maker_of(const struct item *item)
{
	return job_id_of(item->left_by,
			 &(struct job_request){.array_job = item->origin.array_job,
					       .array_task = item->origin.array_task});
}

static bool may_have_used(const struct inventory *inventory, const struct item *item)
{
	for (size_t i = 0; i < inventory->job_count; i++) {
		const struct running_job *job = &inventory->jobs[i];

		if (!job->is_seen_whole && (!job->owner || job->owner == NO_OWNER ||
					    job->owner == item->owner || item->is_open_to_others))
			return true;
	}
	return false;
}

/* The daemon does not see which of root's files on the root filesystem are opened. */
static bool is_system_file(const struct item *item)
{
	struct stat root;

	return !item->owner && !stat("/", &root) && kernel_device(root.st_dev) == item->key.device;
}

static enum fate fate_of(const struct cleaning *cleaning, const struct item *item)
{
	__u64 last_use = max_u64(item->origin.left_at, item->touched) * SECOND;

	if (item->holder_count || item->held_elsewhere)
		return HELD;
	if (!item_is_leftover(item))
		return USED;
	if (!item->origin.was_made || is_system_file(item))
		return NOT_OF_A_JOB;
	if (may_have_used(&cleaning->inventory, item))
		return PERHAPS_USED;
	if (cleaning->options->older_than &&
	    last_use + cleaning->options->older_than > read_clock(CLOCK_REALTIME))
		return TOO_NEW;
	return TO_REMOVE;
}

static void count(struct tally *tally, const struct item *item)
{
	tally->count++;
	tally->bytes += item->resident;
}

/* What processes hold, and no job has left, is not worth a mention. */
static bool is_in_question(const struct cleaning *cleaning, const struct item *item)
{
	struct job_id id =
		item->left_by == NO_JOB ? job_id_of(item->used_by, NULL) : maker_of(item);

	return item->named && (item->left_by != NO_JOB || !item->holder_count) &&
	       job_ranges_have(&cleaning->options->ids, item->left_by, &id);
}

static void choose(struct cleaning *cleaning)
{
	struct item *item, *next;

	HASH_ITER (hh, cleaning->inventory.items, item, next) {
		enum fate fate;

		if (!is_in_question(cleaning, item))
			continue;
		fate = fate_of(cleaning, item);
		count(&cleaning->fates[fate], item);
		if (fate != TO_REMOVE)
			continue;
		TABLE_DELETE(cleaning->inventory.items, item);
		TABLE_ADD(cleaning->chosen.items, key, item);
	}
}

static const char *tally_word(struct tally tally)
{
	return phrase("%s (%s)", counted(tally.count, "segment"), size_word(tally.bytes));
}

static void note_removed(struct cleaning *cleaning, const struct item *item)
{
	struct removed *of_job;

	TABLE_FIND(cleaning->removed, item->left_by, of_job);
	if (!of_job) {
		of_job = allocate(sizeof(*of_job));
		*of_job = (struct removed){.job = item->left_by, .first = item};
		TABLE_ADD(cleaning->removed, job, of_job);
	}
	count(&of_job->tally, item);
	count(&cleaning->all_removed, item);
}

static void tell(struct cleaning *cleaning, struct item *item, const char *why_not)
{
	struct text *text = &cleaning->out.pending;
	struct job_id maker = maker_of(item);

	item->is_visited = true;
	if (!why_not)
		note_removed(cleaning, item);
	text_add(text, why_not ? "kept " : "removed ");
	text_add_escaped(text, item->name, "");
	text_add_format(text, " (%s, job %s)%s%s\n", size_word(item->resident), id_word(&maker),
			why_not ? ": " : "", why_not ? why_not : "");
	output_file_flush(&cleaning->out);
}

static void remove_one(void *cleaning, struct item *item, const struct named_file *file)
{
	tell(cleaning, item, remove_file(file));
}

/* syslog would drop most of a line for each file. */
static void log_by_job(struct cleaning *cleaning)
{
	openlog("shmwatch", 0, LOG_DAEMON);
	while (cleaning->removed) {
		struct removed *of_job = cleaning->removed;
		struct job_id maker = maker_of(of_job->first);

		syslog(LOG_NOTICE, "clean removed %s that job %s of uid %u had left%s %s",
		       tally_word(of_job->tally), id_word(&maker), of_job->first->owner,
		       of_job->tally.count > 1 ? ", such as" : ":", name_word(of_job->first->name));
		TABLE_DELETE(cleaning->removed, of_job);
		free(of_job);
	}
}

static void remove_chosen(struct cleaning *cleaning)
{
	__u64 own_ipc = namespace_of("/proc/self", "ipc");

	visit_by_name(&cleaning->chosen, NULL, remove_one, cleaning);
	for (struct item *item = cleaning->chosen.items; item; item = item->hh.next)
		if (!item->is_visited)
			tell(cleaning, item,
			     item->key.ipc_namespace == own_ipc ? remove_sysv(item)
								: "it has gone, or been replaced");
	log_by_job(cleaning);
	text_add_format(&cleaning->out.pending, "Removed %s.\n", tally_word(cleaning->all_removed));
}

static void show_chosen(struct cleaning *cleaning)
{
	const struct listing_options listing = {
		.grouping =
			cleaning->fates[TO_REMOVE].count > MOST_NAMED ? BY_DIRECTORY : UNGROUPED,
		.has_no_totals = true,
	};
	struct text *text = &cleaning->out.pending;
	const struct item **items = NULL;
	size_t total = 0;

	for (const struct item *item = cleaning->chosen.items; item; item = item->hh.next)
		*APPEND(items, total) = item;
	text_add_listing(text, &cleaning->chosen, items, total, &listing);
	text_add_format(text, "\nWould remove %s. Nothing has been removed; --yes does it.\n",
			tally_word(cleaning->fates[TO_REMOVE]));
	free(items);
}

static bool clean(struct cleaning *cleaning)
{
	struct text *text = &cleaning->out.pending;

	output_file_open(&cleaning->out, "-");
	output_file_start(&cleaning->out);
	choose(cleaning);
	if (!cleaning->chosen.items)
		text_add(text, "There is nothing to remove.\n");
	else if (cleaning->options->yes)
		remove_chosen(cleaning);
	else
		show_chosen(cleaning);
	for (enum fate fate = HELD; fate < FATE_COUNT; fate++)
		if (cleaning->fates[fate].count)
			text_add_format(text, "Spared %s %s.\n", tally_word(cleaning->fates[fate]),
					reasons[fate]);
	return output_file_close(&cleaning->out);
}

int clean_node(const struct clean_options *options)
{
	/* The census enters the IPC namespaces of others, whose ids are of other segments. */
	int ipc = open("/proc/self/ns/ipc", O_RDONLY | O_CLOEXEC);
	__u64 own_ipc = namespace_of("/proc/self", "ipc");
	struct cleaning cleaning = {.options = options};
	struct hierarchies hierarchies = {0};
	bool done;

	(void)signal(SIGPIPE, SIG_IGN);
	done = probes_can_run() && hierarchies_find(&hierarchies) &&
	       take_census(&cleaning.inventory, &hierarchies, options->directory, options->verbose);
	if (done && namespace_of("/proc/self", "ipc") != own_ipc && setns(ipc, CLONE_NEWIPC))
		done = complain(
			"cannot return to its own IPC namespace (%s), so nothing is removed",
			strerror(errno));
	if (done && !cleaning.inventory.knows_jobs)
		done = complain("no daemon has recorded jobs on this node, so it is not known who "
				"left what; start shmwatch daemon, or give --dir its directory");
	done = done && clean(&cleaning);
	close(ipc);
	inventory_free(&cleaning.chosen);
	inventory_free(&cleaning.inventory);
	hierarchies_free(&hierarchies);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
