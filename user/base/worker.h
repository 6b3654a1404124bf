/* SPDX-License-Identifier: GPL-2.0-only */
/* A thread for work that may hang, as any on a disk may. Its queue is bounded, and never waited on.
 */
#pragma once

#include "base/text.h"

#include <pthread.h>
#include <stdatomic.h>

/* The first member of a block from allocate(), which is freed once it has run. */
struct task {
	void (*run)(struct task *task);
	size_t size; /* that it counts for */
	struct task *prev, *next;
};

struct worker {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct task *queue; /* with the one that is running */
	size_t size;
	size_t bound;
	atomic_ullong busy_since; /* 0 if it is idle. A long task may renew it */
};

/* False, with a message, on failure. */
bool worker_start(struct worker *worker, size_t bound);

/* False if the queue is full, and then the task is freed. One of size 0 always fits. */
bool worker_add(struct worker *worker, struct task *task);

bool worker_is_idle(struct worker *worker);

/* How long it has been at its task; 0 if it is idle. */
__u64 worker_busy_time(const struct worker *worker);

/* False if it was still at work when the time had passed. */
bool worker_await(struct worker *worker, __u64 ns);

/* Has the worker replace a file in one step. False, with nothing done, if its queue is full. */
bool worker_replace_file(struct worker *worker, const char *path, const struct text *content,
			 unsigned int mode);
