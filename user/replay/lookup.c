// SPDX-License-Identifier: GPL-2.0-only
#include "replay/lookup.h"

#include "replay/unrecorded.h"
#include "slurm/squeue.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define MOST_OVERLAPPING 4096

struct search {
	struct found *found;
	const char *directory;
	const struct job_range *range;
	const struct found *jobs;
	size_t job_count;
	__u64 from, until; /* in seconds */
};

void found_add(struct found *found, const char *directory, const struct recording_name *name,
	       const char *path, const struct stat *status)
{
	*APPEND(found->files, found->count) = (struct found_file){
		.path = formatted("%s/%s", directory, path), .name = *name, .status = *status};
}

static void add(const struct recording_name *name, const char *path, const struct stat *status,
		void *context)
{
	struct search *search = context;

	if ((__u64)status->st_mtime >= search->from)
		found_add(search->found, search->directory, name, path, status);
}

static bool is_of_job(const struct recording_name *name, void *context)
{
	return job_range_has(((struct search *)context)->range, name->raw_id, &name->id);
}

int search_for_job(struct found *found, const char *directory, __u32 owner,
		   const struct job_range *range)
{
	struct search search = {.found = found, .directory = directory, .range = range};
	struct store_search walk = {
		.owner = owner,
		.shard = recording_shard(&(struct recording_name){.id = range->id}),
		.wants = is_of_job,
		.visit = add,
		.context = &search,
	};
	int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	size_t before = found->count;

	if (fd < 0)
		return errno;
	for_each_recording(fd, &walk);
	/* An array's tasks lie with the array, whatever their raw ids. */
	walk.shard = NO_JOB;
	if (found->count == before && range->id.array_task == NO_PART)
		for_each_recording(fd, &walk);
	close(fd);
	return 0;
}

static void explain_absence(const char *directory, int error, const char *id)
{
	if (error)
		say("cannot read %s (%s); give --dir the directory that shmwatch daemon records or "
		    "publishes in",
		    directory, strerror(error));
	else
		say("%s has no recording of job %s that you may read; it may be another user's, "
		    "have run on other nodes, or be too old",
		    directory, id);
}

bool find_job_recordings(struct found *found, const char *directory, bool may_look_on_node,
			 const struct job_range *range)
{
	int error = search_for_job(found, directory, NO_JOB, range);
	struct text text = {0};

	if (!found->count && may_look_on_node && slurm_given_node()) {
		char *link = node_link_path(slurm_given_node());

		search_for_job(found, link, NO_JOB, range);
		free(link);
	}
	if (!found->count && may_look_on_node && strcmp(directory, DEFAULT_DIRECTORY) != 0)
		search_for_job(found, DEFAULT_DIRECTORY, NO_JOB, range);
	text_add_job_range(&text, range);
	if (!found->count && !explain_unfinished(&range->id))
		explain_absence(directory, error, text_string(&text));
	text_free(&text);
	return found->count;
}

/* A user can put any file in their own published folder, so the newest of two may be forged. */
static bool has_one_author(struct found_file *const *files, size_t count, const char *id)
{
	for (size_t i = 1; i < count; i++)
		if (files[i]->status.st_uid != files[0]->status.st_uid &&
		    files[i]->name.owner != files[0]->name.owner)
			return complain(
				"both uid %u and uid %u have recordings of job %s; run it as the "
				"job's owner, or give the files",
				files[0]->name.owner, files[i]->name.owner, id);
	return true;
}

/* Within one job, a task has one raw id, and its runs count upwards. */
static bool is_of_older_job(const struct found_file *older, const struct found_file *newer)
{
	const struct node_run *a = older->run, *b = newer->run;

	if (older->name.owner != newer->name.owner && older->name.owner && newer->name.owner)
		return true;
	if (older->name.raw_id != newer->name.raw_id)
		return job_id_equal(&older->name.id, &newer->name.id);
	return a->key.run == b->key.run ? a->instance != b->instance
					: a->key.run > b->key.run && a->end <= b->start;
}

/* An array's tasks may differ from job to job, so the longest pause is taken to divide the two. */
static size_t after_longest_pause(struct found_file *const *files, size_t older, size_t newer)
{
	size_t best = newer;
	__s64 longest = 0;

	for (size_t i = older + 1; i <= newer; i++) {
		__s64 pause = (__s64)(files[i]->run->start - files[i - 1]->run->start);

		if (files[i]->run->instance != files[i - 1]->run->instance && pause >= longest) {
			longest = pause;
			best = i;
		}
	}
	return best;
}

static size_t first_of_newest_job(struct found_file *const *files, size_t count)
{
	for (size_t older = count; older-- > 0;)
		for (size_t newer = older + 1; newer < count; newer++)
			if (is_of_older_job(files[older], files[newer]))
				return after_longest_pause(files, older, newer);
	return 0;
}

static int compare_instances(const void *left, const void *right)
{
	const struct node_run *a = (*(struct found_file *const *)left)->run,
			      *b = (*(struct found_file *const *)right)->run;

	return compare_u64(&a->instance, &b->instance) ?: compare_u64(&a->start, &b->start);
}

bool choose_newest(struct found *found, const struct job_range *range)
{
	struct found_file **files = NULL;
	size_t count = 0, older;
	struct text text = {0};
	bool is_sure;

	for (size_t i = 0; i < found->count; i++)
		if (found->files[i].run)
			*APPEND(files, count) = &found->files[i];
	if (!count)
		return true;
	qsort(files, count, sizeof(*files), compare_instances);
	text_add_job_range(&text, range);
	is_sure = has_one_author(files, count, text_string(&text));
	older = is_sure ? first_of_newest_job(files, count) : 0;
	for (size_t i = 0; i < older; i++)
		files[i]->is_read = false;
	if (older) {
		char *path = escaped(files[older - 1]->path);

		say("more than one job has had the id %s, and this is the newest. To read an older "
		    "one, give its files (%zu left out), such as %s",
		    text_string(&text), older, path);
		free(path);
	}
	text_free(&text);
	free(files);
	return is_sure;
}

static bool may_overlap(const struct recording_name *name, void *context)
{
	const struct search *search = context;

	if (name->start > search->until || search->found->count >= MOST_OVERLAPPING)
		return false;
	for (size_t i = 0; i < search->job_count; i++)
		for (size_t j = 0; j < search->jobs[i].count; j++)
			if (search->jobs[i].files[j].name.raw_id == name->raw_id)
				return false;
	return true;
}

void find_overlapping(struct found *found, const char *directory, const struct found *jobs,
		      size_t job_count, __u64 until)
{
	struct search search = {found, directory, NULL, jobs, job_count, NEVER, until / SECOND + 1};
	struct store_search walk = {.owner = NO_JOB,
				    .shard = NO_JOB,
				    .wants = may_overlap,
				    .visit = add,
				    .context = &search};
	int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return;
	for (size_t i = 0; i < job_count; i++) {
		for (size_t j = 0; j < jobs[i].count; j++) {
			const struct found_file *file = &jobs[i].files[j];

			if (file->is_read) {
				search.from = min_u64(search.from, file->name.start - 1);
				walk.owner = walk.owner == NO_JOB ? file->name.owner : walk.owner;
			}
		}
	}
	for_each_recording(fd, &walk);
	close(fd);
}

void found_free(struct found *found)
{
	for (size_t i = 0; i < found->count; i++)
		free(found->files[i].path);
	free(found->files);
}
