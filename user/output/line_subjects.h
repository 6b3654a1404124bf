/* SPDX-License-Identifier: GPL-2.0-only */
/* Follows what the table's queued lines are about, to learn whether it is minor. */
#pragma once

#include "base/tables.h"
#include "output/minor.h"

enum fate { UNDECIDED, MINOR, SHOWN };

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
	struct command command; /* of a process or an exec */

	/* Of a process. */
	__u64 ppid;
	bool awaits_report; /* it is short, but ended badly */
	struct {
		__u64 pid;
		char comm[COMM_SIZE + 1];
	} owner; /* its nearest ancestor that is shown */
	UT_hash_handle hh;
};

/* Of one line. Either may be NULL. */
struct subjects {
	struct subject *process, *object;
};

/* Each event goes through these three in turn. The table starts from NULL. */
struct subjects subjects_follow(struct subject **table, const struct event *event);
/* What has not proved minor by now is shown. */
void subjects_settle(struct subject **table, struct subjects of, const struct event *event);
void subjects_release(struct subject **table, struct subjects of, const struct event *event);

/* These two change nothing that is settled. */
void subjects_keep_shown(struct subject **table, struct subjects of);
void subject_decide(struct subject *subject, enum fate fate);

/* Once every line has been released. */
void subjects_free(struct subject **table);

static inline bool has_fate(const struct subject *subject, enum fate fate)
{
	return subject && subject->fate == fate;
}
