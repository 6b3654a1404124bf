// SPDX-License-Identifier: GPL-2.0-only
#include "cli/lookup.h"

#include "cli/unrecorded.h"
#include "slurm/squeue.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_OVERLAPPING 4096

struct search {
	struct found *found;
	const char *directory;
	const struct job_id *id;
	const struct found *of;
	__u64 from, until; /* in seconds */
};

/* A user who owns the folder may have put anything there, such as a pipe, for root to open. */
static void add(struct search *search, const struct recording_name *name)
{
	struct found *found = search->found;
	char *within = recording_path(name), *path = formatted("%s/%s", search->directory, within);
	size_t count = found->count;
	struct stat status;

	free(within);
	if (lstat(path, &status) || !S_ISREG(status.st_mode) ||
	    (__u64)status.st_mtime < search->from) {
		free(path);
		return;
	}
	*APPEND(found->names, count) = *name;
	*APPEND(found->paths, found->count) = path;
}

static void add_if_of_job(const struct recording_name *name, void *context)
{
	struct search *search = context;
	const struct job_id *id = search->id;
	bool whole = id->array_task == NO_PART && id->het_offset == NO_PART;

	if (whole ? name->raw_id == id->number || name->id.number == id->number
		  : name->id.number == id->number && name->id.array_task == id->array_task &&
			    name->id.het_offset == id->het_offset)
		add(search, name);
}

/* Any user can put a file of any name in their own published folder, so one job has one owner. */
static bool has_one_owner(const struct found *found, size_t first, const char *id)
{
	for (size_t i = first; i < found->count; i++)
		if (found->names[i].owner != found->names[first].owner)
			return complain(
				"both uid %u and uid %u have recordings of job %s; run it as the "
				"job's owner, or give the files",
				found->names[first].owner, found->names[i].owner, id);
	return true;
}

/* Gives an errno if the directory cannot be read. */
static int search_for_job(struct found *found, const char *directory, const struct job_id *id)
{
	struct search search = {.found = found, .directory = directory, .id = id};
	int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	size_t before = found->count;

	if (fd < 0)
		return errno;
	for_each_recording(fd, NO_JOB, recording_shard(&(struct recording_name){.id = *id}),
			   add_if_of_job, &search);
	/* An array's elements lie with the array, whatever their raw ids. */
	if (found->count == before)
		for_each_recording(fd, NO_JOB, NO_JOB, add_if_of_job, &search);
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
		    "have "
		    "run on other nodes, or be too old",
		    directory, id);
}

bool find_job_recordings(struct found *found, const char *directory, bool may_look_on_node,
			 const struct job_id *id)
{
	size_t before = found->count;
	int error = search_for_job(found, directory, id);
	struct text text = {0};
	bool done;

	if (found->count == before && may_look_on_node && slurm_given_node()) {
		char *link = node_link_path(slurm_given_node());

		search_for_job(found, link, id);
		free(link);
	}
	text_add_job_id(&text, id);
	done = found->count > before && has_one_owner(found, before, text_string(&text));
	if (found->count == before && !explain_unfinished(id))
		explain_absence(directory, error, text_string(&text));
	text_free(&text);
	return done;
}

static void add_if_overlapping(const struct recording_name *name, void *context)
{
	struct search *search = context;

	if (name->start > search->until || search->found->count >= MOST_OVERLAPPING)
		return;
	for (size_t i = 0; i < search->of->count; i++)
		if (search->of->names[i].raw_id == name->raw_id)
			return;
	add(search, name);
}

void find_overlapping(struct found *found, const char *directory, const struct found *of,
		      __u64 until)
{
	struct search search = {found, directory,     NULL,
				of,    .from = NEVER, .until = until / SECOND + 1};
	int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	for (size_t i = 0; i < of->count; i++)
		search.from = min_u64(search.from, of->names[i].start - 1);
	if (fd < 0)
		return;
	for_each_recording(fd, of->names[0].owner, NO_JOB, add_if_overlapping, &search);
	close(fd);
}

void found_free(struct found *found)
{
	for (size_t i = 0; i < found->count; i++)
		free(found->paths[i]);
	free(found->paths);
	free(found->names);
}
