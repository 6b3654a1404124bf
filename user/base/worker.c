// SPDX-License-Identifier: GPL-2.0-only
#include "base/worker.h"

#include "base/files.h"
#include "base/tables.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <time.h>

static void *work(void *context)
{
	struct worker *worker = context;

	pthread_mutex_lock(&worker->lock);
	for (;;) {
		struct task *task = worker->queue;

		if (!task) {
			pthread_cond_wait(&worker->changed, &worker->lock);
			continue;
		}
		pthread_mutex_unlock(&worker->lock);
		worker->busy_since = now();
		task->run(task);
		worker->busy_since = 0;
		pthread_mutex_lock(&worker->lock);
		DL_DELETE(worker->queue, task);
		worker->size -= task->size;
		free(task);
		pthread_cond_broadcast(&worker->changed);
	}
	return NULL;
}

bool worker_start(struct worker *worker, size_t bound)
{
	sigset_t all, before;
	pthread_t thread;
	int error;

	*worker = (struct worker){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
				  .bound = bound};
	/* A signal that went to a thread stuck on a disk would wait with it. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(&thread, NULL, work, worker);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return !error ||
	       complain("cannot start a thread (%s); allow the daemon more tasks", strerror(error));
}

bool worker_add(struct worker *worker, struct task *task)
{
	bool fits;

	pthread_mutex_lock(&worker->lock);
	fits = !task->size || !worker->queue || worker->size + task->size <= worker->bound;
	if (fits) {
		DL_APPEND(worker->queue, task);
		worker->size += task->size;
		pthread_cond_broadcast(&worker->changed);
	}
	pthread_mutex_unlock(&worker->lock);
	if (!fits)
		free(task);
	return fits;
}

bool worker_await(struct worker *worker, __u64 ns)
{
	struct timespec deadline = timespec_of(read_clock(CLOCK_REALTIME) + ns);
	bool idle;

	pthread_mutex_lock(&worker->lock);
	while (worker->queue && ns &&
	       !pthread_cond_timedwait(&worker->changed, &worker->lock, &deadline))
		;
	idle = !worker->queue;
	pthread_mutex_unlock(&worker->lock);
	return idle;
}

bool worker_is_idle(struct worker *worker)
{
	return worker_await(worker, 0);
}

__u64 worker_busy_time(const struct worker *worker)
{
	__u64 since = worker->busy_since;

	return since ? now() - since : 0;
}

struct replacement {
	struct task task;
	unsigned int mode;
	char path[PATH_MAX];
	char bytes[];
};

static void replace(struct task *task)
{
	static _Thread_local bool has_complained;
	const struct replacement *work = (struct replacement *)task;
	bool done = replace_file(work->path, work->bytes, task->size, work->mode);

	if (!done && !has_complained)
		say("cannot write %s (%s), so it is out of date", work->path, strerror(errno));
	has_complained = !done;
}

bool worker_replace_file(struct worker *worker, const char *path, const struct text *content,
			 unsigned int mode)
{
	struct replacement *work = allocate(sizeof(*work) + content->length);

	work->task = (struct task){.run = replace, .size = content->length};
	work->mode = mode;
	strncpy(work->path, path, sizeof(work->path) - 1);
	memcpy(work->bytes, content->bytes, content->length);
	return worker_add(worker, &work->task);
}
