// SPDX-License-Identifier: GPL-2.0-only
#include "epilog/verdict.h"

#include "base/capabilities.h"
#include "base/users.h"
#include "history/saved_summary.h"
#include "output/note.h"
#include "output/report.h"
#include "output/summary.h"
#include "replay/replay.h"
#include "replay/runs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define POLL_INTERVAL (50 * MILLISECOND)
/* In seconds. An older recording is of an earlier run, or of an earlier job with this id. */
#define OLDEST_OWN 600

struct judging {
	const struct epilog_job *job;
	struct verdict *verdict;
	struct found found;	/* this node's is the first */
	const char *directory;	/* that is being searched */
	const char *for_report; /* where its user will find the recordings; may be NULL */
	struct record_summary summary;
};

bool become_owner(const struct epilog_job *job, __u32 owner, bool with_groups)
{
	const struct passwd *user;
	gid_t group = job->group;

	if (geteuid())
		return geteuid() == owner ||
		       complain("only root and its owner may read it; run this as root");
	user = with_groups || group == NO_JOB ? getpwuid(owner) : NULL;
	if (group == NO_JOB)
		group = user ? user->pw_gid : NOBODY;
	return (take_groups(user, group) && become_user(owner, group)) ||
	       complain("cannot become its owner, uid %u (%s)", owner, strerror(errno));
}

static void take_report(void *context, const struct report *report)
{
	const struct finding *cause = report_cause(report);
	struct judging *judging = context;
	struct verdict *verdict = judging->verdict;
	struct text text = {0};

	if (strcmp(verdict->name.node, report->nodes[0]->of.node) != 0 && !report->end.is_batch)
		return;
	judging->summary = summary_of_report(report);
	verdict->is_batch = report->end.is_batch && !judging->summary.is_unfinished;
	verdict->node_count = judging->summary.node_count;
	verdict->cause = cause ? cause->code : FINDING_CODE_COUNT;
	text_add_brief(&text, report);
	(void)snprintf(verdict->brief, sizeof(verdict->brief), "%s", text_string(&text));
	text.length = 0;
	if (report_has_trouble(report))
		text_add_note(&text, report, judging->for_report ?: verdict->directory,
			      judging->for_report ? NULL : verdict->name.node);
	(void)snprintf(verdict->note, sizeof(verdict->note), "%s", text_string(&text));
	text_free(&text);
}

static const struct found_file *newest_of_node(const struct epilog_job *job,
					       const struct found *found)
{
	__u64 oldest = job->is_ending ? read_clock(CLOCK_REALTIME) / SECOND - OLDEST_OWN : 0;
	const struct found_file *newest = NULL;

	for (size_t i = 0; i < found->count; i++) {
		const struct found_file *file = &found->files[i];

		if (file->name.raw_id == job->id && (__u64)file->status.st_mtime >= oldest &&
		    (!job->node || !strcmp(file->name.node, job->node)) &&
		    (!newest || file->status.st_mtime > newest->status.st_mtime ||
		     (file->status.st_mtime == newest->status.st_mtime &&
		      file->name.run > newest->name.run)))
			newest = file;
	}
	return newest;
}

/* Once the daemon has answered, no other directory is touched: it may hang. */
static bool find_own(struct judging *judging)
{
	const struct epilog_job *job = judging->job;
	const struct job_range range = {job_id_of(job->id, NULL), NO_PART, 0};

	for (size_t i = 0; i < (job->has_daemon ? 1 : job->directory_count); i++) {
		struct found all = {0};
		const struct found_file *own;

		search_for_job(&all, job->directories[i], job->owner, &range);
		own = newest_of_node(job, &all);
		if (own) {
			*APPEND(judging->found.files, judging->found.count) = *own;
			judging->found.files[0].path = duplicate(own->path);
			judging->verdict->name = own->name;
			(void)snprintf(judging->verdict->directory, PATH_MAX, "%s",
				       job->directories[i]);
		}
		found_free(&all);
		if (own)
			return true;
	}
	return complain("it has no recording on this node");
}

void judge_on_this_node(const void *context, void *result)
{
	const struct epilog_job *job = context;
	struct judging judging = {.job = job, .verdict = result, .for_report = job->published};
	struct verdict *verdict = result;

	if (!find_own(&judging) || !become_owner(job, verdict->name.owner, false))
		return;
	read_job_output(judging.found.files, &verdict->output);
	replay_found(&judging.found, verdict->directory, take_report, &judging);
}

static bool is_of_new_node(const struct recording_name *name, void *context)
{
	const struct judging *judging = context;
	const struct recording_name *own = &judging->verdict->name;

	if (name->raw_id != own->raw_id || name->run != own->run ||
	    name->start + CLOCK_ERROR / SECOND < own->start)
		return false;
	for (size_t i = 0; i < judging->found.count; i++)
		if (!strcmp(judging->found.files[i].name.node, name->node))
			return false;
	return true;
}

/* Another node's own directory may be shared, and have a recording that is still being written. */
static void add_node(const struct recording_name *name, const char *path, const struct stat *status,
		     void *context)
{
	struct judging *judging = context;
	struct record_summary summary;
	struct found *found = &judging->found;

	found_add(found, judging->directory, name, path, status);
	if (status->st_uid == name->owner ||
	    read_own_summary(AT_FDCWD, &found->files[found->count - 1], &summary))
		judging->for_report = judging->for_report ?: judging->directory;
	else
		free(found->files[--found->count].path);
}

/* Gives whether all have come. */
static bool look_for_nodes(struct judging *judging)
{
	const struct verdict *verdict = judging->verdict;
	const struct store_search search = {
		.owner = verdict->name.owner,
		.shard = recording_shard(&verdict->name),
		.wants = is_of_new_node,
		.visit = add_node,
		.context = judging,
	};

	for (size_t i = 0; i < judging->job->directory_count; i++) {
		int fd = open(judging->job->directories[i], O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		judging->directory = judging->job->directories[i];
		if (fd >= 0) {
			for_each_recording(fd, &search);
			close(fd);
		}
	}
	return judging->found.count >= verdict->node_count;
}

void judge_on_all_nodes(const void *context, void *result)
{
	const struct epilog_job *job = context;
	struct judging judging = {.job = job, .verdict = result, .for_report = job->published};
	const struct timespec pause = timespec_of(POLL_INTERVAL);
	struct verdict *verdict = result;

	*verdict = *job->verdict;
	if (!find_own(&judging) || !become_owner(job, verdict->name.owner, true))
		return;
	while (!look_for_nodes(&judging) && now() < job->wait_until)
		nanosleep(&pause, NULL);
	replay_found(&judging.found, judging.for_report ?: verdict->directory, take_report,
		     &judging);
	if (judging.summary.started && !judging.summary.is_plain)
		save_summary(&judging.found, judging.summary);
}
