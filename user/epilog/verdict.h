/* SPDX-License-Identifier: GPL-2.0-only */
/* The Epilog's children: each finds the job's recordings, and says what is to be written. */
#pragma once

#include "epilog/job_output.h"
#include "findings/codes.h"
#include "store/store.h"

#define MAX_NOTE 16384

struct verdict {
	struct recording_name name;
	char directory[PATH_MAX]; /* that has this node's recording */
	bool is_batch;
	__u32 node_count;
	__u32 cause; /* FINDING_CODE_COUNT if it has none */
	struct job_output output;
	char brief[1024];    /* empty if there is no verdict */
	char note[MAX_NOTE]; /* for the job's output; empty if all is well */
};

/* Any number that Slurm has not given is NO_JOB. */
struct epilog_job {
	__u32 id;
	__u32 owner;
	__u32 group;
	const char *node; /* may be NULL */
	bool is_ending;	  /* Slurm runs this, and not a person */
	bool has_daemon;  /* and so the first directory is the daemon's own */
	char **directories;
	size_t directory_count;
	const char *published;	       /* may be NULL */
	__u64 wait_until;	       /* for other nodes */
	const struct verdict *verdict; /* so far */
};

/* For run_child(): the context is the struct epilog_job, and the result a struct verdict. */
void judge_on_this_node(const void *context, void *result);
void judge_on_all_nodes(const void *context, void *result);

/* For good. Its other groups take a look-up, which may be slow. False, with a message, on failure.
 */
bool become_owner(const struct epilog_job *job, __u32 owner, bool with_groups);
