/* SPDX-License-Identifier: GPL-2.0-only */
/* Living segments, and each job's use of them. */
#pragma once

#include "timeline/state.h"

/* One job's dealings with a segment. */
struct use {
	struct job *job; /* NULL once its row is written; only stale mappings then keep it */
	struct segment *segment;
	struct segment_row row;
	__u64 *mappers; /* the serials of processes, ascending */
	bool holder_listed;
	struct span span;

	/* As its `create` event had them. */
	struct row_process creator;
	char creator_comm[COMM_SIZE + 1];
	__u64 bytes_at_creation;
	__u64 resident_at_creation;

	struct use *pile_prev, *pile_next;
	bool is_timed; /* its row's piled_since is when it lost its name, not when it was found */
	__u64 counted_for; /* these two serve measure_pile() */
	bool creator_holds;

	struct use *next;
};

struct other_name {
	__u64 id;
	char *path;
};

struct segment {
	__u64 id;     /* the kernel's */
	__u64 number; /* ours; 0 until a job uses it */
	const char *kind;
	char *name;
	__u64 name_id;
	struct other_name *other_names; /* if it has several links */
	size_t other_name_count;
	struct segment_identity identity;
	bool is_huge;
	bool is_internal;
	bool renamed;
	bool is_unfollowed; /* since the daemon was restarted */
	bool unconfirmed;
	bool found_nameless; /* by the last sample, although we saw no unlink */
	bool is_sysv;
	bool named;
	__u64 bytes;
	__u64 resident;
	struct use *uses;
	/* The pages go before the call that released them returns; the `free` waits for it. */
	struct record_segment *early_free;
	/* The unlink that found it gone. Our own question may report the end before it does. */
	struct record_header fatal_unlink;
	bool in_doubt;
	bool newly_in_doubt;
	struct segment *prev, *next; /* among those in doubt, the newest last */
	UT_hash_handle hh;
	UT_hash_handle by_name;
};

struct segment *find_segment(struct timeline *timeline, __u64 id);
struct use *find_use(const struct segment *segment, const struct job *job);
/* Anonymous memory is not: it never had a name to be deleted by. */
bool is_deleted(const struct segment *segment);

struct use *use_segment(struct timeline *timeline, struct segment *segment, struct job *job);
struct event begin_segment_event(struct timeline *timeline, struct use *use, enum event_type type);
void update_segment(struct segment *segment, const struct segment_state *state);

/* Call when a segment loses a name or a mapping. It may free the segment. */
void review_segment(struct timeline *timeline, struct segment *segment);
void release_use(struct timeline *timeline, struct use *use);

void on_segment(struct timeline *timeline, const struct record_path *record);
void on_resize(struct timeline *timeline, const struct record_segment *record);
bool sample_is_news(struct timeline *timeline, const struct record_segment *record);
void on_sample(struct timeline *timeline, const struct record_segment *record);
void on_free(struct timeline *timeline, const struct record_segment *record);
/* Frees those whose wait is over, for while the ring is full the kernel cannot be asked. */
void free_overdue_segments(struct timeline *timeline);
void free_unseen(struct timeline *timeline, struct segment *segment);
/* Stops following the job's segments, whose ends the recording will not have. */
void abandon_segments(struct timeline *timeline, struct job *job);
void close_segments(struct timeline *timeline, struct job *job);
void forget_segments(struct timeline *timeline);
