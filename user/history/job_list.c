// SPDX-License-Identifier: GPL-2.0-only
#include "history/job_list.h"

#include "base/files.h"
#include "base/hostlist.h"
#include "base/users.h"
#include "findings/words.h"
#include "history/summaries.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

/* The daemon writes at every sample, so a job that is silent for longer was lost with its node. */
#define LONGEST_SILENCE (600 * SECOND)

struct shared_string {
	UT_hash_handle hh;
	char text[];
};

struct job_list {
	const struct job_list_options *options;
	struct job_row *rows;
	size_t count;
	struct shared_string *strings;
	struct text scratch;
};

/* Most jobs have their user, name, nodes and program in common with many others. */
static const char *shared(struct job_list *list, const char *text, size_t size)
{
	size_t length = strnlen(text, size);
	struct shared_string *string;

	HASH_FIND(hh, list->strings, text, length, string);
	if (!string) {
		string = allocate(sizeof(*string) + length + 1);
		memcpy(string->text, text, length);
		HASH_ADD(hh, list->strings, text[0], length, string);
	}
	return string->text;
}

#define SHARED(list, field) shared(list, field, sizeof(field))

static const char *nodes_of(struct job_list *list, const struct found *recordings)
{
	const char **names = allocate(recordings->count * sizeof(*names));

	for (size_t i = 0; i < recordings->count; i++)
		names[i] = recordings->files[i].name.node;
	list->scratch.length = 0;
	text_add_hosts(&list->scratch, names, recordings->count);
	free(names);
	return shared(list, list->scratch.bytes, list->scratch.length);
}

static const char *user_of(struct job_list *list, __u32 uid)
{
	char *name = user_name(uid);
	const char *user = shared(list, name, strlen(name));

	free(name);
	return user;
}

static bool is_chosen(const struct job_list_options *options, const struct job_row *row)
{
	bool has_cause = !options->causes.count;

	for (size_t i = 0; i < options->causes.count; i++)
		has_cause |= !strcmp(row->cause, finding_codes[options->causes.values[i]]);
	return has_cause && (row->has_failed || !options->only_failed);
}

static void take_summary(void *context, const struct found *recordings,
			 const struct record_summary *summary)
{
	const struct recording_name *name = &recordings->files[0].name;
	struct job_list *list = context;
	struct job_row row = {
		.job = name->raw_id,
		.run = name->run,
		.user = user_of(list, name->owner),
		.name = SHARED(list, summary->name),
		.start = summary->started,
		.end = summary->is_unfinished ? UNKNOWN : summary->ended,
		.elapsed = summary->ended - min_u64(summary->started, summary->ended),
		.nodes =
			*summary->nodes ? SHARED(list, summary->nodes) : nodes_of(list, recordings),
		.state = SHARED(list, summary->state),
		.outcome = SHARED(list, summary->outcome),
		.cause = SHARED(list, summary->cause),
		.cause_node = SHARED(list, summary->cause_node),
		.program = SHARED(list, summary->program),
		.peak = summary->peak,
		.limit = summary->limit,
		.cpu = summary->cpu,
		.cpus = summary->cpus ? summary->cpus : UNKNOWN,
	};

	if (!strcmp(row.outcome, outcome_names[OUTCOME_RUNNING]) &&
	    summary->ended + LONGEST_SILENCE < read_clock(CLOCK_REALTIME))
		row.outcome = outcome_names[OUTCOME_UNKNOWN];
	row.has_failed = *row.cause || !strcmp(row.outcome, outcome_names[OUTCOME_FAILED]) ||
			 has_word("FAILED OUT_OF_MEMORY TIMEOUT NODE_FAIL", row.state, " ");
	if (!is_chosen(list->options, &row))
		return;
	list->scratch.length = 0;
	text_add_job_id(&list->scratch, &name->id);
	row.jobid = duplicate(text_string(&list->scratch));
	*APPEND(list->rows, list->count) = row;
}

static int compare_rows(const void *left, const void *right)
{
	const struct job_row *a = left, *b = right;

	return strverscmp(a->jobid, b->jobid) ?: compare_u64(&a->start, &b->start);
}

static void tell_gaps(const struct job_list *list, const struct history *history,
		      const char *directory)
{
	const struct job_list_options *options = list->options;

	if (history->closed_folders)
		say("%s cannot be read, so those users' jobs are left out%s",
		    counted(history->closed_folders, "folder"),
		    geteuid() ? "; root can read them" : "");
	if (history->damaged_jobs)
		say("the recordings of %s cannot be read, so the outcome is unknown; shmwatch "
		    "report "
		    "-j says why",
		    counted(history->damaged_jobs, "job"));
	if (!list->count && options->is_since_midnight)
		say("%s has no such job since midnight; -S now-7days looks further back",
		    directory);
}

/* Gives whether each was found. */
static bool tell_missing_ids(const struct job_list *list, const char *directory)
{
	const struct job_list_options *options = list->options;
	bool is_narrowed = options->only_failed || options->causes.count || options->since ||
			   options->users.count;
	bool has_all = true;

	for (size_t i = 0; i < options->ids.count && !is_narrowed; i++) {
		struct text text = {0};
		bool has = false;
		struct job_id id;

		for (const struct job_row *row = list->rows;
		     !has && row && row < list->rows + list->count; row++)
			has = job_id_parse(row->jobid, &id) &&
			      job_range_has(&options->ids.list[i], row->job, &id);
		text_add_job_range(&text, &options->ids.list[i]);
		has_all &= has || complain("%s has no recording of job %s that you may read",
					   directory, text_string(&text));
		text_free(&text);
	}
	return has_all;
}

static void job_list_free(struct job_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->rows[i].jobid);
	for (struct shared_string *string; (string = list->strings); free(string))
		TABLE_DELETE(list->strings, string);
	free(list->rows);
	text_free(&list->scratch);
}

static bool list_in(int fd, const struct job_list_options *options, const char *directory)
{
	struct job_list list = {.options = options};
	struct history history = {
		NO_JOB, &options->ids, options->since, options->until, take_summary, &list, 0, 0};
	bool done;

	for (size_t i = 0; i < max_u64(options->users.count, 1); i++) {
		if (options->users.count)
			history.owner = options->users.values[i];
		read_history(&history, fd);
	}
	if (list.count)
		qsort(list.rows, list.count, sizeof(*list.rows), compare_rows);
	done = write_job_list(list.rows, list.count, &options->view);
	tell_gaps(&list, &history, directory);
	done &= tell_missing_ids(&list, directory);
	job_list_free(&list);
	return done;
}

int list_jobs(const struct job_list_options *options)
{
	int fd = open(options->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC), error = errno;
	char *directory = escaped(options->directory);
	bool done;

	(void)signal(SIGPIPE, SIG_IGN);
	done = fd >= 0 ? list_in(fd, options, directory)
		       : complain("cannot read %s (%s); give --dir the directory that shmwatch "
				  "daemon records or publishes in",
				  directory, strerror(error));
	if (fd >= 0)
		close(fd);
	free(directory);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
