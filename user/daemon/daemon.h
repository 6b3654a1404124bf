/* SPDX-License-Identifier: GPL-2.0-only */
/* shmwatch daemon: a recorder for each job on the node, which a router feeds from one engine. */
#pragma once

#include "daemon/disk.h"
#include "engine/engine.h"

struct daemon_options {
	const char *directory;
	const char *publish;
	const char *textfile;
	struct capture_options capture;
	struct disk_limits limits;
	__u64 job_limit;
	bool job_labels;
	bool no_squeue;
};

/* Until a signal stops it. Gives the exit status. Its threads may use the options even then. */
int run_daemon(const struct daemon_options *options);
