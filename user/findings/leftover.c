// SPDX-License-Identifier: GPL-2.0-only
/* shm-leftover: segments that the job made outlived it. */
#include "findings/rules.h"

#define MOST_NAMED 3
#define MOST_DIRECTORIES 16

struct left {
	__u64 bytes;
	__u64 sysv_id; /* UNKNOWN if it is a file */
	char name[SHORT_PATH_SIZE];
};

/* The files beneath one entry of a filesystem's top, or those in the top itself. */
struct directory {
	char *path; /* the deepest that has them all */
	size_t top_length;
	bool is_top;
	struct tally files;
};

struct leftovers {
	struct directory directories[MOST_DIRECTORIES];
	size_t directory_count;
	struct left largest[MOST_NAMED];
	size_t count;
	__u64 bytes;
	struct kept_event creation; /* the largest's */
	struct kept_event end;
};

static bool lies_in(const char *name, const char *directory, size_t length)
{
	return !strncmp(name, directory, length) && name[length] == '/';
}

static void note_directory(struct leftovers *leftovers, const char *point,
			   const struct segment_row *row)
{
	size_t start = strcmp(point, "/") ? strlen(point) : 0, top_length, length;
	struct directory *at = leftovers->directories, *end = at + leftovers->directory_count;
	const char *name = row->name, *slash;

	if (!lies_in(name, point, start))
		return;
	slash = strchr(name + start + 1, '/');
	top_length = slash ? (size_t)(slash - name) : start;
	while (at < end &&
	       (at->top_length != top_length || strncmp(at->path, name, top_length) != 0))
		at++;
	if (at == leftovers->directories + MOST_DIRECTORIES)
		return;
	if (at == end) {
		*at = (struct directory){duplicate(name), top_length, !slash, {0}};
		leftovers->directory_count++;
	}
	for (length = strlen(at->path); !lies_in(name, at->path, length);)
		length = (char *)memrchr(at->path, '/', length) - at->path;
	at->path[length] = '\0';
	at->files.count++;
	at->files.bytes += row->resident;
}

static void on_row(struct job_analysis *job, void *state, enum row_kind kind, const void *any)
{
	const struct segment_row *row = any;
	struct leftovers *leftovers = state;
	const struct record_filesystem *filesystem;
	struct left left;

	(void)kind;
	if (row->freed != UNKNOWN || !row->is_named || row->created == UNKNOWN)
		return;
	/* A tmpfs that the node does not have is the job's own, and goes with it. */
	filesystem = find_filesystem(job->key.facts, row->identity.device);
	if (!row->identity.ipc_namespace && !filesystem)
		return;
	if (!row->identity.ipc_namespace)
		note_directory(leftovers, filesystem->point, row);
	left = (struct left){row->resident,
			     row->identity.ipc_namespace ? row->identity.inode : UNKNOWN, ""};
	/* A name that does not fit ends in dots, and so is never put in a command. */
	if (!memccpy(left.name, row->name, '\0', sizeof(left.name)))
		memcpy(left.name + sizeof(left.name) - sizeof("..."), "...", sizeof("..."));
	if (row->creation && (!leftovers->count || left.bytes > leftovers->largest[0].bytes))
		keep_event(&leftovers->creation, row->creation);
	RANK(leftovers->largest, leftovers->count, left, bytes);
	leftovers->bytes += left.bytes;
}

static void on_event(struct job_analysis *job, void *state, const struct event *event)
{
	(void)job;
	keep_event(&((struct leftovers *)state)->end, event);
}

static void add_commands(struct text *advice, const struct leftovers *leftovers,
			 const struct job_summary *summary)
{
	size_t shown = min_u64(leftovers->count, MOST_NAMED);
	struct text commands = {0};
	bool has_all = shown == leftovers->count && !summary->lacks_segments;

	for (size_t i = 0; i < shown; i++) {
		const struct left *left = &leftovers->largest[i];
		const char *separator = commands.length ? "; " : "";

		if (left->sysv_id != UNKNOWN)
			text_add_format(&commands, "%sipcrm -m %llu", separator, left->sysv_id);
		else if (is_safe_to_paste(left->name))
			text_add_format(&commands, "%srm %s", separator, left->name);
		else
			has_all = false;
	}
	if (commands.length)
		add_sentence(advice, "Unless a later job needs %s, run `%s` on %s.",
			     leftovers->count == 1 ? "it" : "them", text_string(&commands),
			     name_word(summary->of.node));
	if (!has_all)
		add_sentence(advice, "`shmwatch ls --leftover` there lists them all.");
	text_free(&commands);
}

/* NULL unless one has many files, and most of the memory. */
static const struct directory *main_directory(const struct leftovers *leftovers)
{
	for (size_t i = 0; i < leftovers->directory_count; i++) {
		const struct directory *at = &leftovers->directories[i];

		if (at->files.count > MOST_NAMED && at->files.bytes > leftovers->bytes / 2 &&
		    *at->path)
			return at;
	}
	return NULL;
}

/* Elsewhere, as on a node without a disk, a directory may well be more than scratch space. */
static bool may_advise_removal(const struct directory *directory)
{
	return !directory->is_top && is_safe_to_paste(directory->path) &&
	       (after_prefix(directory->path, "/dev/shm/") ||
		after_prefix(directory->path, "/tmp/"));
}

static void add_directory(struct finding *finding, const struct directory *directory,
			  const struct job_analysis *job, bool has_all)
{
	const char *path = name_word(directory->path), *node = name_word(job->summary.of.node);

	add_sentence(&finding->message, "%s in %s.",
		     has_all ? "They are all"
			     : phrase("%s of them, with %s, are",
				      count_word(directory->files.count),
				      size_word(directory->files.bytes)),
		     path);
	if (may_advise_removal(directory))
		add_sentence(
			&finding->advice,
			"If no other job needs anything in that directory, run `rm -r %s` on %s.",
			path, node);
	add_sentence(&finding->advice,
		     "An administrator can remove just this job's files, with `shmwatch clean -j "
		     "%s` on %s.",
		     job_word(job->key.facts, job->key.job), node);
}

static const char *largest_word(const struct leftovers *leftovers)
{
	const struct left *largest = &leftovers->largest[0];
	const char *name = largest->sysv_id == UNKNOWN
				   ? name_word(largest->name)
				   : phrase("System V segment %llu", largest->sysv_id);

	return leftovers->count == 1 ? name
				     : phrase("%s, of which the largest is %s",
					      counted(leftovers->count, "segment"), name);
}

static void conclude(struct job_analysis *job, void *state)
{
	const struct job_summary *summary = &job->summary;
	const struct leftovers *leftovers = state;
	const struct directory *directory = main_directory(leftovers);
	struct finding *finding;

	if (!summary->ended || summary->only_some_steps || leftovers->bytes < LEAST_LEFTOVER)
		return;
	finding = add_finding(job, CODE_SHM_LEFTOVER, WARNING, summary->time);
	finding->is_doubtful = may_lack_segment_events(summary);
	add_evidence(finding, &leftovers->creation.event);
	add_evidence(finding, &leftovers->end.event);
	add_sentence(&finding->message, "the job left %s%s in the node's memory, in %s.",
		     summary->lacks_segments ? "at least " : "", size_word(leftovers->bytes),
		     directory ? counted(leftovers->count, "segment") : largest_word(leftovers));
	if (directory)
		add_directory(finding, directory, job, directory->files.count == leftovers->count);
	else
		add_commands(&finding->advice, leftovers, summary);
	add_sentence(&finding->message,
		     "unless the site's epilog cleans up, later jobs have that much less.");
	add_sentence(&finding->advice,
		     "A program that deletes each name as soon as all have attached "
		     "leaves nothing, even if it is killed.");
}

static void release(void *state)
{
	struct leftovers *leftovers = state;

	for (size_t i = 0; i < leftovers->directory_count; i++)
		free(leftovers->directories[i].path);
	kept_event_free(&leftovers->creation);
	kept_event_free(&leftovers->end);
}

const struct rule leftover_rule = {
	.state_size = sizeof(struct leftovers),
	.events = BIT(EVENT_JOB_END),
	.on_event = on_event,
	.rows = BIT(ROW_SEGMENT),
	.on_row = on_row,
	.conclude = conclude,
	.release = release,
};
