// SPDX-License-Identifier: GPL-2.0-only
#include "daemon/retention.h"

#include "base/units.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* It deletes a little more than it must, so that it need not look again at once. */
#define PERCENT_TO_KEEP 90
#define SHORT_AGE (3600 * SECOND)
#define MOST_JOBS_NAMED 20

struct kept {
	__u64 modified;
	__u64 bytes;
	struct recording_name name;
};

struct sweep {
	const struct directory *directory;
	atomic_ullong *busy_since;
	struct kept *finished;
	size_t count;
	__u64 used;
};

/* What one sweep has deleted for one limit. */
struct deleted {
	size_t count;
	struct text jobs;
};

void retention_announce(const struct retention *retention)
{
	struct text age = {0}, size = {0};

	text_add_span(&age, retention->limits.age);
	text_add_size(&size, retention->limits.bytes);
	say("finished recordings are kept for %s (--max-age), and all may take %s (--max-disk)",
	    text_string(&age), text_string(&size));
	if (retention->limits.age < SHORT_AGE)
		say("that --max-age is short: a bare number is seconds, and m or M is minutes; for "
		    "days, write 30d");
	text_free(&age);
	text_free(&size);
}

static void measure(const struct recording_name *name, const char *path, const struct stat *status,
		    void *context)
{
	struct sweep *sweep = context;
	/* This checks that the way to it is root's. */
	int fd = directory_open_recording(sweep->directory, name, O_PATH);
	__u64 bytes = max_u64(status->st_size, status->st_blocks * 512ULL);

	(void)path;
	*sweep->busy_since = now();
	if (fd < 0)
		return;
	close(fd);
	sweep->used += bytes;
	if (!directory_is_marked(sweep->directory, OPEN_MARK, name))
		*APPEND(sweep->finished, sweep->count) = (struct kept){
			status->st_mtim.tv_sec * SECOND + status->st_mtim.tv_nsec, bytes, *name};
}

static void note_deleted(struct deleted *deleted, const struct recording_name *name)
{
	if (deleted->count++ >= MOST_JOBS_NAMED)
		return;
	text_add(&deleted->jobs, deleted->jobs.length ? ", " : "");
	text_add_job_id(&deleted->jobs, &name->id);
}

static void log_deleted(struct deleted *deleted, const char *option,
			void (*add_limit)(struct text *, __u64), __u64 limit)
{
	const char *plural = deleted->count == 1 ? "" : "s";
	struct text text = {0};

	add_limit(&text, limit);
	if (deleted->count)
		say("deleted %zu recording%s to keep within %s (%s): job%s %s%s", deleted->count,
		    plural, option, text_string(&text), plural, text_string(&deleted->jobs),
		    deleted->count > MOST_JOBS_NAMED ? " and later ones" : "");
	text_free(&text);
	text_free(&deleted->jobs);
}

void retention_sweep(struct retention *retention, __u64 wanted)
{
	const struct disk_limits *limits = &retention->limits;
	__u64 time = read_clock(CLOCK_REALTIME), room = limits->bytes / 100 * PERCENT_TO_KEEP;
	struct sweep sweep = {.directory = retention->directory,
			      .busy_since = retention->busy_since};
	struct deleted for_age = {0}, for_size = {0};

	for_each_recording(sweep.directory->fd, &(struct store_search){.owner = NO_JOB,
								       .shard = NO_JOB,
								       .visit = measure,
								       .context = &sweep});
	if (sweep.count)
		qsort(sweep.finished, sweep.count, sizeof(*sweep.finished), compare_u64);
	for (size_t i = 0; i < sweep.count; i++) {
		const struct kept *oldest = &sweep.finished[i];
		bool is_too_old = oldest->modified + limits->age <= time;

		if (sweep.used + wanted <= room && !is_too_old)
			break;
		if (!directory_delete(sweep.directory, &oldest->name))
			continue;
		*sweep.busy_since = now();
		sweep.used -= oldest->bytes;
		retention->deleted++;
		note_deleted(is_too_old ? &for_age : &for_size, &oldest->name);
		if (directory_unmark(sweep.directory, UNPUBLISHED_MARK, &oldest->name))
			say("the recording of job %u was deleted to meet the limits before it "
			    "could "
			    "be published",
			    oldest->name.raw_id);
	}
	log_deleted(&for_age, "--max-age", text_add_span, limits->age);
	log_deleted(&for_size, "--max-disk", text_add_size, limits->bytes);
	retention->used = sweep.used;
	retention->swept_in_vain = sweep.used + wanted > room ? now() : 0;
	free(sweep.finished);
}

bool retention_make_room(struct retention *retention, __u64 wanted)
{
	if (retention->used + wanted > retention->limits.bytes &&
	    now() >= retention->swept_in_vain + SECOND)
		retention_sweep(retention, wanted);
	return retention->used + wanted <= retention->limits.bytes;
}
