// SPDX-License-Identifier: GPL-2.0-only
#include "live/census.h"

#include "base/files.h"
#include "base/units.h"
#include "capture/charges.h"
#include "capture/sysv.h"
#include "capture/tmpfs.h"
#include "engine/job_scan.h"
#include "store/ledger.h"

#include <dirent.h>
#include <limits.h>
#include <unistd.h>

#define RING_SIZE (1 << 20)
#define MOST_HELD (1U << 20)
#define MOST_FILES (1U << 19)
#define MOST_NAME_BYTES (64U << 20)

/* The kernel's id for a segment. */
struct alias {
	__u64 id;
	struct item *item;
	UT_hash_handle hh;
};

struct census {
	struct inventory *inventory;
	struct job_table jobs;
	struct alias *aliases;
	struct holder process; /* the one being inspected */
	struct text name;
	struct seen_set mount_namespaces, ipc_namespaces, filesystems;
	size_t files, name_bytes;
	__u64 unlisted, unlisted_bytes;
	bool is_partial;
};

static struct item *item_of(const struct census *census, __u64 id)
{
	struct alias *alias;

	TABLE_FIND(census->aliases, id, alias);
	return alias ? alias->item : NULL;
}

static void take_segment(struct census *census, const struct record_path *record)
{
	const struct segment_identity *identity = &record->identity;
	struct item *item = inventory_item(census->inventory, item_key_of(identity));

	if (!item_of(census, record->segment.id)) {
		struct alias *alias = allocate(sizeof(*alias));

		*alias = (struct alias){.id = record->segment.id, .item = item};
		TABLE_ADD(census->aliases, id, alias);
	}
	item->kind = record_segment_name(record, &census->name);
	if (!item->name) {
		item->name = duplicate(text_string(&census->name));
		item->named = record->segment.links;
	}
	item->owner = identity->owner;
	item->bytes = record->segment.bytes;
	item->resident = record->segment.resident;
}

static void take_process(struct census *census, const struct record_header *header)
{
	const struct tracked_cgroup *cgroup = job_table_find(&census->jobs, header->cgroup);

	census->process.job = cgroup ? cgroup->job->id : NO_JOB;
	census->process.step = cgroup ? cgroup->step : NO_STEP;
	memcpy(census->process.comm, header->comm, COMM_SIZE);
	if (cgroup && header->uid)
		inventory_job(census->inventory, cgroup->job->id)->owner = header->uid;
}

static void take_record(void *context, const union record *record)
{
	struct census *census = context;
	struct item *item;

	switch (record->header.type) {
	case RECORD_PROCESS:
		return take_process(census, &record->header);
	case RECORD_SEGMENT:
		return take_segment(census, &record->path);
	case RECORD_NAME:
		item = item_of(census, record->path.segment.id);
		if (item && !item->named) {
			free(item->name);
			item->name = duplicate(record_full_path(&record->path, &census->name));
			item->named = true;
		}
		return;
	case RECORD_MAP:
	case RECORD_DESCRIPTOR: /* both start with the segment */
		item = item_of(census, record->segment.segment.id);
		if (item)
			item_add_holder(item, &census->process);
		return;
	default:
		return;
	}
}

/* Past half of either bound, only files that take memory are listed. */
static void take_file(void *context, const struct tmpfs_file *file)
{
	struct census *census = context;
	struct item *item = inventory_find(census->inventory, file->key);
	int share = file->resident ? 1 : 2;
	struct text name = {0};

	if (item)
		return;
	if (census->files >= MOST_FILES / share || census->name_bytes >= MOST_NAME_BYTES / share) {
		census->unlisted++;
		census->unlisted_bytes += file->resident;
		return;
	}
	/* No call takes a longer path, so it could not be used anyway. */
	if (file->path_length < PATH_MAX)
		text_add(&name, file->path);
	else
		text_add_format(&name, "%.*s...%s", NAME_MAX, file->path,
				file->path + file->path_length - NAME_MAX - 1);
	census->files++;
	census->name_bytes += name.length;
	item = inventory_item(census->inventory, file->key);
	item->kind = file->kind;
	item->name = duplicate(text_string(&name));
	item->named = true;
	item->owner = file->owner;
	item->private_to = census->process.job;
	item->is_open_to_others = file->mode & (S_IRWXG | S_IRWXO);
	item->touched = file->touched;
	item->bytes = file->bytes;
	item->resident = file->resident;
	text_free(&name);
}

static void visit_namespaces(struct census *census, const char *proc_directory)
{
	__u64 mounts = namespace_of(proc_directory, "mnt");
	__u64 ipc = namespace_of(proc_directory, "ipc");

	if (mounts && seen_set_add(&census->mount_namespaces, mounts))
		census->is_partial |=
			!walk_all_tmpfs(proc_directory, &census->filesystems, take_file, census);
	if (ipc && seen_set_add(&census->ipc_namespaces, ipc))
		list_sysv(census->inventory, proc_directory, ipc);
}

static void visit_processes(struct census *census, struct probes *probes)
{
	DIR *proc = opendir("/proc");
	const struct dirent *entry;

	while (proc && (entry = readdir(proc))) {
		enum inspection_result result;
		char *directory;

		if (!scan_u32(entry->d_name, &census->process.pid) ||
		    census->process.pid == (__u32)getpid())
			continue;
		result = probes_inspect_process(probes, census->process.pid, INSPECT_SNAPSHOT);
		probes_drain(probes);
		if (result != INSPECTION_PHASE_DONE)
			continue;
		directory = formatted("/proc/%s", entry->d_name);
		visit_namespaces(census, directory);
		free(directory);
	}
	if (proc)
		closedir(proc);
}

static void list_jobs(struct census *census, const struct hierarchies *hierarchies)
{
	const struct mounted_hierarchy *memory = &hierarchies->of[HIERARCHY_MEMORY];
	__u32 id = memory->mount ? memory->id : hierarchies->of[HIERARCHY_UNIFIED].id;

	for (const struct tracked_cgroup *at = census->jobs.cgroups; at; at = at->hh.next) {
		struct running_job *job;

		if (!at->job->populated || at->job->id == NO_JOB)
			continue;
		job = inventory_job(census->inventory, at->job->id);
		if (at->key == CGROUP_KEY(id, at->key))
			seen_set_add(&job->memory_cgroups, (__u32)at->key);
	}
}

/* Last, so that a job's use of a file during the census is known. */
static void learn_of_jobs(struct inventory *inventory, const char *directory)
{
	struct inventory ledger = {0};
	bool has_unseen = false;

	gather_ledgers(&ledger, directory);
	apply_ledger(&ledger, inventory);
	inventory_free(&ledger);
	for (size_t i = 0; i < inventory->job_count; i++)
		has_unseen |= !inventory->jobs[i].is_seen_whole;
	if (has_unseen)
		find_charged_jobs(inventory);
}

static void tell_losses(struct probes *probes)
{
	__u64 losses[LOSS_COUNT], total = 0;

	probes_read_losses(probes, false, losses);
	for (int loss = 0; loss < LOSS_COUNT; loss++)
		total += losses[loss];
	if (total)
		say("%llu holds could not be read, so a held segment may be missing or be shown as "
		    "left over (the table takes %u held segments)",
		    total, MOST_HELD);
}

static void tell_unlisted(const struct census *census)
{
	struct text size = {0};

	text_add_size(&size, census->unlisted_bytes);
	if (census->unlisted)
		say("%llu more files, which take %s, are not listed, as the list has room for %u "
		    "files and %u MiB of names; du shows where they are",
		    census->unlisted, text_string(&size), MOST_FILES, MOST_NAME_BYTES >> 20);
	if (census->is_partial)
		say("a tmpfs has more than %u entries or %u levels of directories, and what lies "
		    "beyond is listed only if a process holds it",
		    MAX_WALK_ENTRIES, MAX_WALK_DEPTH);
	text_free(&size);
}

static void finish(struct census *census)
{
	struct alias *alias, *next;

	HASH_ITER (hh, census->aliases, alias, next) {
		TABLE_DELETE(census->aliases, alias);
		free(alias);
	}
	job_table_free(&census->jobs);
	probes_stop(census->jobs.probes);
	text_free(&census->name);
	free(census->mount_namespaces.values);
	free(census->ipc_namespaces.values);
	free(census->filesystems.values);
}

bool take_census(struct inventory *inventory, const struct hierarchies *hierarchies,
		 const char *directory, bool verbose)
{
	struct settings settings = {
		.ring_size = RING_SIZE, .max_segments = MOST_HELD, .inventory = true};
	struct census census = {.inventory = inventory, .process.job = NO_JOB};
	struct text meminfo = {0};

	for (int hierarchy = 0; hierarchy < HIERARCHY_COUNT; hierarchy++)
		settings.roots[hierarchy] = hierarchies->of[hierarchy].root_key;
	census.jobs.probes = probes_start(&settings, verbose, take_record, &census);
	if (!census.jobs.probes)
		return false;
	job_table_scan(&census.jobs, hierarchies);
	list_jobs(&census, hierarchies);
	/* Ours first, so that a file has the name that the administrator can use. */
	visit_namespaces(&census, "/proc/self");
	visit_processes(&census, census.jobs.probes);
	tell_losses(census.jobs.probes);
	tell_unlisted(&census);
	read_file(&meminfo, "/proc", "meminfo");
	inventory->shmem = figure_after(text_string(&meminfo), "Shmem:") << 10;
	text_free(&meminfo);
	finish(&census);
	learn_of_jobs(inventory, directory);
	return true;
}
