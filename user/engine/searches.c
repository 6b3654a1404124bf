// SPDX-License-Identifier: GPL-2.0-only
#include "engine/searches.h"

#include "capture/occupants.h"
#include "capture/port_holder.h"

#include <stdatomic.h>

#define MOST_WAITING 64
#define SEARCH_TIMEOUT (10 * SECOND)

struct search {
	struct question question;
	__u32 asker;
	__u64 asked;
	struct inventory running; /* which job made which file */
	const struct inventory *ledger;

	atomic_bool is_done;
	struct port_holder holder;
	struct occupants occupants;
	struct search *prev, *next;
};

struct search_task {
	struct task task;
	struct search *search;
};

/* A thread may be at work still when the engine has gone. */
static struct worker ports, files;

static struct worker *started(struct worker *worker)
{
	if (!worker->bound && !worker_start(worker, MOST_WAITING))
		worker->bound = 0;
	return worker->bound ? worker : NULL;
}

struct worker *worker_for_files(void)
{
	return started(&files);
}

static void run_search(struct task *task)
{
	struct search *search = ((struct search_task *)task)->search;
	const struct question *question = &search->question;

	if (question->kind == WHO_HOLDS_PORT)
		search->holder = find_port_holder(question->network, question->subject);
	else
		find_occupants(&search->occupants, question->subject, question->job,
			       &search->running, search->ledger);
	inventory_free(&search->running);
	search->is_done = true;
}

static void note_files_of(struct search *search, const struct reconciler *reconciler, __u32 job)
{
	__u32 device = search->question.subject;
	size_t count;
	__u64 *inodes = timeline_select_inodes(reconciler->timeline, job, device, &count);

	for (size_t i = 0; i < count; i++) {
		struct item *item =
			inventory_item(&search->running, (struct item_key){inodes[i], device, 0});

		if (item->left_by != search->question.job)
			item->left_by = job;
	}
	free(inodes);
}

static void note_running(struct search *search, const struct reconciler *reconcilers)
{
	for (const struct reconciler *at = reconcilers; at; at = at->next)
		for_each_job (&at->stream->jobs, job)
			if (job->phase == LIVE && !at->is_off &&
			    (at->job == NO_JOB || at->job == job->id))
				note_files_of(search, at, job->id);
}

/* Without a thread, or room in its queue, the search finds nothing. */
static void start_search(struct search *search)
{
	struct worker *worker = started(search->question.kind == WHO_HOLDS_PORT ? &ports : &files);
	struct search_task *work = worker ? allocate(sizeof(*work)) : NULL;

	if (work)
		*work = (struct search_task){{.run = run_search, .size = 1}, search};
	if (!work || !worker_add(worker, &work->task))
		search->is_done = true;
}

static void send_answer(struct stream *stream, struct search *search)
{
	const struct question *question = &search->question;
	struct record_port_holder remains = {
		.header = make_header(RECORD_PORT_HOLDER, sizeof(remains), now(), NO_JOB),
		.network = question->network,
		.port = question->subject,
	};

	stream->asker = search->asker;
	if (search->holder.inode) {
		probes_name_port_holder(stream->probes, search->holder.pid, remains.network,
					remains.port, search->holder.listens);
		stream_drain(stream);
	} else if (search->holder.found) {
		stream_send(stream, &remains.header);
	}
	for (size_t i = 0; i < min_u64(search->occupants.count, MOST_OCCUPANTS); i++) {
		struct record_occupant *record = &search->occupants.top[i];
		__u32 owner = record->header.uid;

		record->header =
			make_header(RECORD_OCCUPANT, sizeof(*record), search->asked, question->job);
		record->header.uid = owner;
		record->device = question->subject;
		stream_send(stream, &record->header);
	}
}

void searches_step(struct searches *searches, struct stream *stream,
		   const struct reconciler *reconcilers)
{
	struct search *search, *next;
	struct question question;

	DL_FOREACH_SAFE (searches->open, search, next) {
		if (!search->is_done)
			continue;
		send_answer(stream, search);
		DL_DELETE(searches->open, search);
		inventory_free(&search->running);
		free(search);
	}
	for (const struct reconciler *at = reconcilers; at; at = at->next) {
		while (!at->is_off && timeline_take_question(at->timeline, &question)) {
			search = allocate(sizeof(*search));
			search->question = question;
			search->asker = at->job;
			search->asked = now();
			search->ledger = searches->ledger;
			if (question.kind == WHO_FILLED_DEVICE)
				note_running(search, reconcilers);
			DL_APPEND(searches->open, search);
			start_search(search);
		}
	}
}

bool searches_are_pending(const struct searches *searches, __u32 job, __u64 begun_by)
{
	for (const struct search *at = searches->open; at; at = at->next)
		if (at->asked <= begun_by && now() < at->asked + SEARCH_TIMEOUT &&
		    (job == NO_JOB || at->asker == job || at->question.job == job))
			return true;
	return false;
}
