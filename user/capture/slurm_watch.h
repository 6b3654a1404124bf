/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decides which of the node's jobs are the ones asked for, and when each has ended. A cgroup's
 * going proves nothing: between two steps a job may have none. So Slurm has the last word.
 */
#pragma once

#include "capture/stream.h"
#include "capture/targets.h"

struct slurm_watch {
	struct targets targets;
	struct stream *stream;
	const struct hierarchies *hierarchies;
	char node[NODE_NAME_SIZE];
	__u64 began;
	__u64 scanned;
	bool missed; /* a target was over without having been seen */
};

/* Asks Slurm. False, with a message, if an id cannot be resolved. Either way, close it. */
bool slurm_watch_open(struct slurm_watch *watch, const struct job_id *ids, size_t count,
		      const struct hierarchies *hierarchies);
void slurm_watch_close(struct slurm_watch *watch);

/* Finds the jobs that are here already. False, with a message, if one will never come. */
bool slurm_watch_begin(struct slurm_watch *watch, struct stream *stream);

/* The line that scripts wait for. */
void slurm_watch_announce(const struct slurm_watch *watch);

/* Call after each drain. Gives a job that is over, to be ended before the next call; or NULL. */
struct tracked_job *slurm_watch_step(struct slurm_watch *watch);

/* Whether no job is left to wait for. Otherwise, step again by *deadline or when *fd is readable.
 */
bool slurm_watch_is_done(struct slurm_watch *watch, int *fd, __u64 *deadline);

/* At the end: names the targets that were still awaited, and so get no summary. */
void slurm_watch_tell_unseen(const struct slurm_watch *watch);
