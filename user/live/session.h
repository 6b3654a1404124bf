/* SPDX-License-Identifier: GPL-2.0-only */
/* What -j, run, top and check share: an engine, one timeline for all its jobs, and the outputs. */
#pragma once

#include "engine/engine.h"
#include "output/outputs.h"

struct live_options {
	struct output_options output;
	struct capture_options capture;
	__u64 duration; /* 0: until the job ends */
};

struct session {
	const struct live_options *options;
	struct engine engine;
	struct reconciler reconciler;
	struct outputs outputs;
	enum watch_subject subject;
	bool started;
	__u64 stop_at;
	void *command; /* for the policy's choose() */
};

/* Checks the machine and the files. Gives 0, or an exit status with a message. */
int session_open(struct session *session, const struct live_options *options);

/* As engine_attach(). Set the engine's policy first, as far as it is the command's own. */
bool session_attach(struct session *session, enum hierarchy only, const char *node,
		    enum watch_subject subject);

/* Nothing can go wrong now that would be worth keeping the old files for. */
void session_start(struct session *session);

/* As engine_turn(). */
void session_turn(struct session *session, int fd, __u64 deadline);

/* Whether a signal or --duration has asked for the end. */
bool session_should_stop(const struct session *session);

/* Brings the timeline up to date, and has it give a row for each hold on a segment. */
void session_list_holders(struct session *session);

/* Call after session_open(), whatever it gave. False if an output is incomplete. */
bool session_close(struct session *session);
