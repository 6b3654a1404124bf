// SPDX-License-Identifier: GPL-2.0-only
#include "output/line_subjects.h"

enum subject_kind { SUBJECT_PROCESS, SUBJECT_SEGMENT, SUBJECT_CONNECT, SUBJECT_EXEC };

static struct subject *find_subject(struct subject **table, const struct node_facts *node,
				    enum subject_kind kind, __u64 id)
{
	struct subject_key key = {node, kind, id};
	struct subject *subject;

	TABLE_FIND(*table, key, subject);
	return subject;
}

static void unlist(struct subject **table, struct subject *subject)
{
	if (subject && subject->is_listed) {
		TABLE_DELETE(*table, subject);
		subject->is_listed = false;
	}
}

/* It takes the place of any other with that id. */
static struct subject *add_subject(struct subject **table, const struct event *event,
				   enum subject_kind kind, __u64 id)
{
	struct subject *subject = allocate(sizeof(*subject));

	unlist(table, find_subject(table, event->of.facts, kind, id));
	subject->key = (struct subject_key){event->of.facts, kind, id};
	subject->is_listed = true;
	subject->began = event->time;
	TABLE_ADD(*table, key, subject);
	return subject;
}

static void release(struct subject **table, struct subject *subject)
{
	if (!subject || --subject->users)
		return;
	unlist(table, subject);
	free(subject);
}

void subject_decide(struct subject *subject, enum fate fate)
{
	if (subject && !subject->is_fixed)
		subject->fate = fate;
}

static void keep_shown(struct subject *subject)
{
	subject_decide(subject, SHOWN);
	if (subject)
		subject->is_fixed = true;
}

/* Its ancestors are kept too, as its lines would else name a parent that has none. */
static void keep_process_shown(struct subject **table, struct subject *process)
{
	while (process && !process->is_fixed) {
		keep_shown(process);
		process = find_subject(table, process->key.node, SUBJECT_PROCESS, process->ppid);
	}
}

static struct subject *follow_process(struct subject **table, const struct event *event)
{
	struct subject *process =
		event->type == EVENT_FORK
			? add_subject(table, event, SUBJECT_PROCESS, event->process.pid)
			: find_subject(table, event->of.facts, SUBJECT_PROCESS, event->process.pid);

	if (!process)
		return NULL;
	if (event->type == EVENT_FORK)
		process->ppid = event->process.ppid;
	follow_command(&process->command, event);
	if (process->command.has_acted ||
	    (event->type == EVENT_EXIT && !is_short_command(&process->command, event)))
		keep_process_shown(table, process);
	else if (event->type == EVENT_EXIT && is_usual_end(&process->command, event))
		subject_decide(process, MINOR);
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

static void unpin(struct subject **table, struct subject *segment)
{
	if (!segment || !segment->is_pinned)
		return;
	segment->is_pinned = false;
	release(table, segment);
}

/* Only one whose creation is folded has its other lines folded. */
static struct subject *follow_segment(struct subject **table, const struct event *event)
{
	struct subject *segment =
		find_subject(table, event->of.facts, SUBJECT_SEGMENT, event->segment);

	if (!segment && event->type == EVENT_CREATE)
		segment = add_subject(table, event, SUBJECT_SEGMENT, event->segment);
	if (!segment)
		return NULL;
	if (is_small_segment(event->life) && event->actor_job == UNKNOWN &&
	    event->type != EVENT_SIGNAL) {
		/* An empty one may be about to be given its size. */
		if (event->life->bytes || event->type == EVENT_FREE)
			subject_decide(segment, MINOR);
		return segment;
	}
	if (!segment->is_fixed) {
		keep_shown(segment);
		return segment;
	}
	/* Since its first lines were folded it has grown, had a bus error, or met an outsider. */
	unlist(table, segment);
	unpin(table, segment);
	return NULL;
}

/* A program that soon hands over to another is a wrapper, as nice and pyenv are. */
static struct subject *follow_exec(struct subject **table, const struct event *event)
{
	struct subject *before =
		find_subject(table, event->of.facts, SUBJECT_EXEC, event->process.pid);
	bool is_soon = before && event->time < before->began + SHORT_LIFE;
	struct subject *exec;

	/* `#!/usr/bin/env bash` takes two execs, and it is the first that names the script. */
	if (is_soon && before->command.role != ROLE_LAUNCHER &&
	    role_of(basename(event->name)) == ROLE_SHELL) {
		exec = allocate(sizeof(*exec));
		exec->fate = MINOR;
		return exec;
	}
	if (is_soon)
		subject_decide(before, MINOR);
	exec = add_subject(table, event, SUBJECT_EXEC, event->process.pid);
	follow_command(&exec->command, event);
	return exec;
}

/* The start of a connect is minor if its outcome follows soon. */
static struct subject *follow_object(struct subject **table, const struct event *event)
{
	if (event->life)
		return follow_segment(table, event);
	if (event->type == EVENT_EXEC)
		return follow_exec(table, event);
	if (event->type == EVENT_CONNECT_START)
		return add_subject(table, event, SUBJECT_CONNECT, event->time);
	if (event->type == EVENT_CONNECT && event->duration < SHORT_LIFE)
		subject_decide(find_subject(table, event->of.facts, SUBJECT_CONNECT,
					    event->time - event->duration),
			       MINOR);
	return NULL;
}

static void find_owner(struct subject **table, struct subject *process, const struct event *fork)
{
	const struct subject *parent =
		find_subject(table, fork->of.facts, SUBJECT_PROCESS, fork->process.ppid);

	if (parent && parent->fate == MINOR && parent->is_fixed) {
		process->owner = parent->owner;
		return;
	}
	process->owner.pid = fork->process.ppid;
	strncpy(process->owner.comm, fork->process.comm, COMM_SIZE);
}

struct subjects subjects_follow(struct subject **table, const struct event *event)
{
	struct subjects of = {.process = hold(follow_process(table, event))};

	of.object = hold(follow_object(table, event));
	return of;
}

void subjects_keep_shown(struct subject **table, struct subjects of)
{
	keep_process_shown(table, of.process);
	keep_shown(of.object);
}

static void settle(struct subject *subject)
{
	if (has_fate(subject, MINOR))
		subject->is_fixed = true;
	keep_shown(subject);
}

void subjects_settle(struct subject **table, struct subjects of, const struct event *event)
{
	settle(of.process);
	settle(of.object);
	if (of.process && event->type == EVENT_FORK)
		find_owner(table, of.process, event);
	if (has_fate(of.object, MINOR) && event->type == EVENT_CREATE && of.object->is_listed &&
	    !of.object->is_pinned)
		hold(of.object)->is_pinned = true;
}

void subjects_release(struct subject **table, struct subjects of, const struct event *event)
{
	/* The line's own use keeps it alive meanwhile. */
	if (of.object && of.object->is_pinned && event->type == EVENT_FREE) {
		of.object->is_pinned = false;
		of.object->users--;
	}
	release(table, of.process);
	release(table, of.object);
}

void subjects_free(struct subject **table)
{
	while (*table) {
		struct subject *segment = *table;

		TABLE_DELETE(*table, segment);
		free(segment);
	}
}
