// SPDX-License-Identifier: GPL-2.0-only
#include "output/line_queue.h"

#include "findings/words.h"
#include "output/line_subjects.h"

struct queued_line {
	enum line_kind kind;
	enum line_weight weight;
	bool is_judged; /* its job's report has come */
	struct kept_event kept;
	struct subjects of;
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

/* A failure waits for the report, in case the job ends of it. */
static bool must_wait(const struct queued_line *line)
{
	return has_fate(line->of.process, UNDECIDED) || has_fate(line->of.object, UNDECIDED) ||
	       (line->kind == LINE_EVENT && event_is_failure(&line->kept.event) &&
		line->weight == UNCITED && !line->is_judged);
}

/* Makes it a minor line if it is one. False if some other line stands for it. */
static bool fold(const struct queued_line *queued, struct table_line *line, struct event *event)
{
	const struct subject *process = queued->of.process;
	bool is_short = has_fate(process, MINOR);
	bool has_minor_object = has_fate(queued->of.object, MINOR);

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

static void pass_first(struct line_queue *queue)
{
	const struct queued_line *queued = line_at(queue, 0);
	struct event event = queued->kept.event;
	struct table_line line = {queued->kind, queued->weight, &event, 1};

	subjects_settle(&queue->subjects, queued->of, &event);
	if (!queue->folds || line.weight != UNCITED || fold(queued, &line, &event))
		queue->consume(queue->context, &line);
	subjects_release(&queue->subjects, queued->of, &event);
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
	queued->of =
		is_followed ? subjects_follow(&queue->subjects, line->event) : (struct subjects){0};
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

static void compare_with(struct line_queue *queue, struct queued_line *line,
			 const struct event *evidence, enum line_weight weight)
{
	if (is_same(&line->kept.event, evidence)) {
		line->weight = weight > line->weight ? weight : line->weight;
		subjects_keep_shown(&queue->subjects, line->of);
	} else if (line->of.process && line->of.process->awaits_report &&
		   is_alike(&line->kept.event, evidence)) {
		subjects_keep_shown(&queue->subjects, line->of);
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
		if (is_own && event->type == EVENT_EXIT && line->of.process &&
		    line->of.process->awaits_report)
			subject_decide(line->of.process, MINOR);
	}
}

void line_queue_finish(struct line_queue *queue)
{
	line_queue_advance(queue, NEVER);
	subjects_free(&queue->subjects);
	for (size_t i = 0; i < MAX_QUEUED_LINES && queue->lines[i]; i++) {
		kept_event_free(&queue->lines[i]->kept);
		free(queue->lines[i]);
	}
	free(queue);
}
