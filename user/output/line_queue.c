// SPDX-License-Identifier: GPL-2.0-only
#include "output/line_queue.h"

#include "base/tables.h"
#include "findings/words.h"
#include "output/minor.h"

enum subject_kind { SUBJECT_PROCESS, SUBJECT_SEGMENT, SUBJECT_CONNECT, SUBJECT_EXEC };

enum fate {
	UNDECIDED,
	MINOR,
	SHOWN,
};

/* A process, a segment, a connect or an exec, for as long as some queued line is about it. */
struct subject {
	struct subject_key {
		const struct node_facts *node;
		__u64 kind;
		__u64 id; /* its pid, its number, or when it began */
	} key;
	size_t users;
	enum fate fate;
	bool is_fixed; /* a line has been passed on or cited, so its fate stays */
	bool is_listed;
	bool is_pinned; /* a folded segment is kept until it is freed */
	__u64 began;

	/* Of a process. */
	__u64 ppid;
	struct command command;
	bool awaits_report; /* it is short, but ended badly */
	struct {
		__u64 pid;
		char comm[COMM_SIZE + 1];
	} owner; /* its nearest ancestor that is shown */
	UT_hash_handle hh;
};

struct queued_line {
	enum line_kind kind;
	enum line_weight weight;
	bool is_judged; /* its job's report has come */
	struct kept_event kept;
	struct subject *process, *object; /* either may be NULL */
};

struct line_queue {
	bool folds;
	bool is_replay;
	line_consumer *consume;
	void *context;
	struct subject *subjects;
	size_t first, count;
	struct queued_line *lines[MAX_QUEUED_LINES]; /* made as they are first needed */
};

struct line_queue *line_queue_new(bool folds, bool is_replay, line_consumer *consume, void *context)
{
	struct line_queue *queue = allocate(sizeof(*queue));

	queue->folds = folds;
	queue->is_replay = is_replay;
	queue->consume = consume;
	queue->context = context;
	return queue;
}

static struct queued_line *line_at(struct line_queue *queue, size_t index)
{
	struct queued_line **line = &queue->lines[(queue->first + index) % MAX_QUEUED_LINES];

	if (!*line)
		*line = allocate(sizeof(**line));
	return *line;
}

static struct subject *find_subject(const struct line_queue *queue, const struct node_facts *node,
				    enum subject_kind kind, __u64 id)
{
	struct subject_key key = {node, kind, id};
	struct subject *subject;

	TABLE_FIND(queue->subjects, key, subject);
	return subject;
}

static void unlist(struct line_queue *queue, struct subject *subject)
{
	if (subject && subject->is_listed) {
		TABLE_DELETE(queue->subjects, subject);
		subject->is_listed = false;
	}
}

/* It takes the place of any other with that id. */
static struct subject *add_subject(struct line_queue *queue, const struct event *event,
				   enum subject_kind kind, __u64 id)
{
	struct subject *subject = allocate(sizeof(*subject));

	unlist(queue, find_subject(queue, event->of.facts, kind, id));
	subject->key = (struct subject_key){event->of.facts, kind, id};
	subject->is_listed = true;
	subject->began = event->time;
	TABLE_ADD(queue->subjects, key, subject);
	return subject;
}

static void release(struct line_queue *queue, struct subject *subject)
{
	if (!subject || --subject->users)
		return;
	unlist(queue, subject);
	free(subject);
}

static void decide(struct subject *subject, enum fate fate)
{
	if (subject && !subject->is_fixed)
		subject->fate = fate;
}

static void keep_shown(struct subject *subject)
{
	decide(subject, SHOWN);
	if (subject)
		subject->is_fixed = true;
}

/* Its ancestors are kept too, as its lines would else name a parent that has none. */
static void keep_process_shown(const struct line_queue *queue, struct subject *process)
{
	while (process && !process->is_fixed) {
		keep_shown(process);
		process = find_subject(queue, process->key.node, SUBJECT_PROCESS, process->ppid);
	}
}

static struct subject *follow_process(struct line_queue *queue, const struct event *event)
{
	struct subject *process =
		event->type == EVENT_FORK
			? add_subject(queue, event, SUBJECT_PROCESS, event->process.pid)
			: find_subject(queue, event->of.facts, SUBJECT_PROCESS, event->process.pid);

	if (!process)
		return NULL;
	if (event->type == EVENT_FORK)
		process->ppid = event->process.ppid;
	follow_command(&process->command, event);
	if (process->command.has_acted ||
	    (event->type == EVENT_EXIT && !is_short_command(&process->command, event)))
		keep_process_shown(queue, process);
	else if (event->type == EVENT_EXIT && is_usual_end(&process->command, event))
		decide(process, MINOR);
	else if (event->type == EVENT_EXIT)
		process->awaits_report = true;
	return process;
}

static struct subject *hold(struct subject *subject)
{
	if (subject)
		subject->users++;
	return subject;
}

static void unpin(struct line_queue *queue, struct subject *segment)
{
	if (!segment || !segment->is_pinned)
		return;
	segment->is_pinned = false;
	release(queue, segment);
}

/* Only one whose creation is folded has its other lines folded. */
static struct subject *follow_segment(struct line_queue *queue, const struct event *event)
{
	struct subject *segment =
		find_subject(queue, event->of.facts, SUBJECT_SEGMENT, event->segment);

	if (!segment && event->type == EVENT_CREATE)
		segment = add_subject(queue, event, SUBJECT_SEGMENT, event->segment);
	if (!segment)
		return NULL;
	if (is_small_segment(event->life) && event->actor_job == UNKNOWN) {
		/* An empty one may be about to be given its size. */
		if (event->life->bytes || event->type == EVENT_FREE)
			decide(segment, MINOR);
		return segment;
	}
	if (!segment->is_fixed) {
		keep_shown(segment);
		return segment;
	}
	/* It has grown since its first lines were folded, or an outsider has acted on it. */
	unlist(queue, segment);
	unpin(queue, segment);
	return NULL;
}

/* A program that soon hands over to another is a wrapper, as nice and pyenv are. */
static struct subject *follow_exec(struct line_queue *queue, const struct event *event)
{
	struct subject *before =
		find_subject(queue, event->of.facts, SUBJECT_EXEC, event->process.pid);
	struct subject *shell;

	if (!before || event->time >= before->began + SHORT_LIFE)
		return add_subject(queue, event, SUBJECT_EXEC, event->process.pid);
	if (role_of(basename(event->name)) != ROLE_SHELL) {
		decide(before, MINOR);
		return add_subject(queue, event, SUBJECT_EXEC, event->process.pid);
	}
	/* `#!/usr/bin/env bash` takes two execs, and it is the first that names the script. */
	shell = allocate(sizeof(*shell));
	shell->fate = MINOR;
	return shell;
}

/* The start of a connect is minor if its outcome follows soon. */
static struct subject *follow_object(struct line_queue *queue, const struct event *event)
{
	if (event->life)
		return follow_segment(queue, event);
	if (event->type == EVENT_EXEC)
		return follow_exec(queue, event);
	if (event->type == EVENT_CONNECT_START)
		return add_subject(queue, event, SUBJECT_CONNECT, event->time);
	if (event->type == EVENT_CONNECT && event->duration < SHORT_LIFE)
		decide(find_subject(queue, event->of.facts, SUBJECT_CONNECT,
				    event->time - event->duration),
		       MINOR);
	return NULL;
}

static bool is_undecided(const struct subject *subject)
{
	return subject && subject->fate == UNDECIDED;
}

/* A failure waits for the report, in case the job ends of it. */
static bool must_wait(const struct queued_line *line)
{
	return is_undecided(line->process) || is_undecided(line->object) ||
	       (line->kind == LINE_EVENT && event_is_failure(&line->kept.event) &&
		line->weight == UNCITED && !line->is_judged);
}

/* What has not proved minor by now is shown. */
static void settle(struct subject *subject)
{
	if (is_undecided(subject))
		subject->fate = SHOWN;
	if (subject)
		subject->is_fixed = true;
}

static void find_owner(const struct line_queue *queue, struct subject *process,
		       const struct event *fork)
{
	const struct subject *parent =
		find_subject(queue, fork->of.facts, SUBJECT_PROCESS, fork->process.ppid);

	if (parent && parent->fate == MINOR && parent->is_fixed) {
		process->owner = parent->owner;
		return;
	}
	process->owner.pid = fork->process.ppid;
	strncpy(process->owner.comm, fork->process.comm, COMM_SIZE);
}

/* Makes it a minor line if it is one. False if some other line stands for it. */
static bool fold(const struct queued_line *queued, struct table_line *line, struct event *event)
{
	const struct subject *process = queued->process;
	bool is_short = process && process->fate == MINOR;
	bool has_minor_object = queued->object && queued->object->fate == MINOR;

	if (is_short && event->type == EVENT_EXIT) {
		line->kind = LINE_SHORT_COMMANDS;
		event->detail = process->command.has_run_program
					? name_word(program_of(&event->process))
					: "";
		event->process.pid = process->owner.pid;
		event->process.comm = process->owner.comm;
		return true;
	}
	if (event->error) {
		if (!is_usual_error(event->error) && !queued->is_judged)
			return true;
		line->kind = LINE_FAILED_CALLS;
		return !is_short;
	}
	if (has_minor_object && event->type == EVENT_CREATE) {
		line->kind = LINE_SMALL_SEGMENTS;
		event->detail = "";
		return true;
	}
	return !is_short && !has_minor_object;
}

static void pass_on(struct line_queue *queue, const struct queued_line *queued)
{
	struct event event = queued->kept.event;
	struct table_line line = {queued->kind, queued->weight, &event, 1};

	settle(queued->process);
	settle(queued->object);
	if (queued->process && event.type == EVENT_FORK)
		find_owner(queue, queued->process, &event);
	if (queued->object && queued->object->fate == MINOR && event.type == EVENT_CREATE &&
	    queued->object->is_listed && !queued->object->is_pinned)
		hold(queued->object)->is_pinned = true;
	if (!queue->folds || line.weight != UNCITED || fold(queued, &line, &event))
		queue->consume(queue->context, &line);
	if (event.type == EVENT_FREE)
		unpin(queue, queued->object);
}

static void pass_first(struct line_queue *queue)
{
	struct queued_line *line = line_at(queue, 0);

	pass_on(queue, line);
	release(queue, line->process);
	release(queue, line->object);
	/* Going back to the start keeps the lines that must be made few. */
	queue->first = --queue->count ? (queue->first + 1) % MAX_QUEUED_LINES : 0;
}

__u64 line_queue_advance(struct line_queue *queue, __u64 time)
{
	while (queue->count) {
		const struct queued_line *line = line_at(queue, 0);

		if (time != NEVER &&
		    (queue->is_replay ||
		     (must_wait(line) && time < line->kept.event.time + SHORT_LIFE)))
			return line->kept.event.time;
		pass_first(queue);
	}
	return NEVER;
}

void line_queue_put(struct line_queue *queue, const struct table_line *line)
{
	bool is_followed = queue->folds && line->kind == LINE_EVENT;
	struct queued_line *queued;

	if (queue->count == MAX_QUEUED_LINES)
		pass_first(queue);
	queued = line_at(queue, queue->count++);
	queued->kind = line->kind;
	queued->weight = line->weight;
	queued->is_judged = false;
	queued->process = is_followed ? hold(follow_process(queue, line->event)) : NULL;
	queued->object = is_followed ? hold(follow_object(queue, line->event)) : NULL;
	keep_event(&queued->kept, line->event);
	line_queue_advance(queue, line->event->time);
}

static bool is_same(const struct event *a, const struct event *b)
{
	return a->time == b->time && a->type == b->type && a->process.pid == b->process.pid &&
	       !strcmp(a->of.node, b->of.node);
}

/* Whether they are ends of one program, as the report cites one for all that failed alike. */
static bool is_alike(const struct event *a, const struct event *b)
{
	return a->type == EVENT_EXIT && b->type == EVENT_EXIT &&
	       !strcmp(program_of(&a->process), program_of(&b->process));
}

static void compare_with(const struct line_queue *queue, struct queued_line *line,
			 const struct event *evidence, enum line_weight weight)
{
	if (is_same(&line->kept.event, evidence)) {
		line->weight = weight > line->weight ? weight : line->weight;
		keep_process_shown(queue, line->process);
		keep_shown(line->object);
	} else if (line->process && line->process->awaits_report &&
		   is_alike(&line->kept.event, evidence)) {
		keep_process_shown(queue, line->process);
	}
}

void line_queue_put_report(struct line_queue *queue, const struct report *report)
{
	for (size_t index = 0; index < queue->count; index++) {
		struct queued_line *line = line_at(queue, index);
		const struct event *event = &line->kept.event;
		bool is_own = event->of.job == report->job && event->of.run == report->run;

		/* Another job may have deleted what this one needed. */
		if (line->kind != LINE_EVENT || (!is_own && !event_is_removal(event)))
			continue;
		for (size_t i = 0; i < report->finding_count; i++) {
			const struct finding *finding = &report->findings[i];

			for (size_t k = 0; k < finding->evidence_count; k++)
				compare_with(queue, line, &finding->evidence[k].event,
					     finding->severity == CAUSE ? BLAMED : CITED);
		}
		if (report->first_failure)
			compare_with(queue, line, report->first_failure, BLAMED);
		line->is_judged |= is_own;
		if (is_own && event->type == EVENT_EXIT && line->process &&
		    line->process->awaits_report)
			decide(line->process, MINOR);
	}
}

void line_queue_finish(struct line_queue *queue)
{
	line_queue_advance(queue, NEVER);
	while (queue->subjects)
		unpin(queue, queue->subjects);
	for (size_t i = 0; i < MAX_QUEUED_LINES && queue->lines[i]; i++) {
		kept_event_free(&queue->lines[i]->kept);
		free(queue->lines[i]);
	}
	free(queue);
}
