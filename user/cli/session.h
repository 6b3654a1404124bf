/* SPDX-License-Identifier: GPL-2.0-only */
/* What the live commands share: the way from the kernel, through the timeline, to the outputs. */
#pragma once

#include "cli/upkeep.h"

struct session {
	const struct live_options *options;
	struct hierarchies hierarchies;
	struct outputs outputs;
	struct timeline *timeline;
	struct stream stream;
	struct inspector inspector;
	struct upkeep upkeep;
	enum watch_subject subject;
	bool started;
	int signal_fd;
	__u64 stop_at;
	__u64 next_sample;
	size_t last_batch;
};

/* Checks the machine and the files. Gives 0, or an exit status with a message. */
int session_open(struct session *session, const struct live_options *options);

/* Makes the hooks live. They look in one hierarchy, or for Slurm's jobs in HIERARCHY_COUNT. */
bool session_attach(struct session *session, enum hierarchy only, const char *node,
		    enum watch_subject subject);

/* Nothing can go wrong now that would be worth keeping the old files for. */
void session_start(struct session *session);

/* Waits for events, a signal, `fd` (or -1) or the deadline; and handles the events. */
void session_wait(struct session *session, int fd, __u64 deadline);

/* Whether a signal, --duration or the last reader's leaving has asked for the end. */
bool session_should_stop(const struct session *session);

/* Brings the timeline up to date, and has it give a row for each hold on a segment. */
void session_list_holders(struct session *session);

void session_end_job(struct session *session, struct tracked_job *job, __u64 time);

/* Call after session_open(), whatever it gave. False if an output is incomplete. */
bool session_close(struct session *session);
