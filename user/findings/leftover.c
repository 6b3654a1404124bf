// SPDX-License-Identifier: GPL-2.0-only
/* shm-leftover: segments that the job made outlived it. */
#include "findings/rules.h"

#define MOST_NAMED 3

struct left {
	__u64 bytes;
	__u64 sysv_id; /* UNKNOWN if it is a file */
	char name[SHORT_PATH_SIZE];
};

struct leftovers {
	struct left largest[MOST_NAMED];
	size_t count;
	__u64 bytes;
	struct kept_event creation; /* the largest's */
	struct kept_event end;
};

static void on_row(struct job_analysis *job, void *state, enum row_kind kind, const void *any)
{
	const struct segment_row *row = any;
	struct leftovers *leftovers = state;
	struct left left;

	(void)kind;
	/* A tmpfs that the node does not have is the job's own, and goes with it. */
	if (row->freed != UNKNOWN || !row->is_named || row->created == UNKNOWN ||
	    !(row->identity.ipc_namespace || find_filesystem(job->key.facts, row->identity.device)))
		return;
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

static void conclude(struct job_analysis *job, void *state)
{
	const struct job_summary *summary = &job->summary;
	const struct leftovers *leftovers = state;
	const struct left *largest = &leftovers->largest[0];
	struct finding *finding;

	if (!summary->ended || summary->only_some_steps || leftovers->bytes < LEAST_LEFTOVER)
		return;
	finding = add_finding(job, CODE_SHM_LEFTOVER, WARNING, summary->time);
	finding->is_doubtful = lost_events(summary);
	add_evidence(finding, &leftovers->creation.event);
	add_evidence(finding, &leftovers->end.event);
	add_sentence(&finding->message, "the job left %s%s in the node's memory, in %s%s.",
		     summary->lacks_segments ? "at least " : "", size_word(leftovers->bytes),
		     leftovers->count == 1 ? ""
					   : phrase("%s, of which the largest is ",
						    counted(leftovers->count, "segment")),
		     largest->sysv_id == UNKNOWN
			     ? name_word(largest->name)
			     : phrase("System V segment %llu", largest->sysv_id));
	add_sentence(&finding->message,
		     "unless the site's epilog cleans up, later jobs have that much less.");
	add_commands(&finding->advice, leftovers, summary);
	add_sentence(&finding->advice,
		     "A program that deletes each name as soon as all have attached "
		     "leaves nothing, even if it is killed.");
}

static void release(void *state)
{
	struct leftovers *leftovers = state;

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
