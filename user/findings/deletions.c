// SPDX-License-Identifier: GPL-2.0-only
#include "findings/deletions.h"

#define RING_SIZE 4096

/* Apart, so that a flood of one sort cannot push out the others. */
enum sort { OF_FILE, OF_SEGMENT_BY_CREATOR, OF_SEGMENT_BY_ANOTHER, SORT_COUNT };

struct deletions {
	struct ring {
		__u64 written;
		unsigned int hashes[RING_SIZE];
		__u32 sysv_ids[RING_SIZE]; /* plus one; 0 if it is no System V segment */
		struct deletion entries[RING_SIZE];
	} rings[SORT_COUNT];
};

/* "./a", "a" and "b/../a" are one name, so the last component is enough to narrow the search. */
static unsigned int hash_of(const char *name)
{
	const char *last = basename(name);
	unsigned int hash;

	HASH_VALUE(last, strlen(last), hash);
	return hash;
}

void note_deletion(struct analysis *analysis, const struct event *event)
{
	const struct segment_row *life = event->life;
	struct ring *ring;
	size_t at;

	if (!analysis->deletions)
		analysis->deletions = allocate(sizeof(*analysis->deletions));
	ring = &analysis->deletions->rings[OF_FILE];
	if (life)
		ring += life->creator_pid == event->process.pid ? OF_SEGMENT_BY_CREATOR
								: OF_SEGMENT_BY_ANOTHER;
	at = ring->written++ % RING_SIZE;
	ring->hashes[at] = hash_of(event->name);
	ring->sysv_ids[at] = life && life->identity.ipc_namespace ? life->identity.inode + 1 : 0;
	ring->entries[at].creator_pid = life ? life->creator_pid : UNKNOWN;
	ring->entries[at].mappers = life ? life->mappers : 0;
	keep_event(&ring->entries[at].unlink, event);
}

/* Without "//", "/./" and "/name/../". Links are not known. */
static void normalise(struct text *path, const char *name)
{
	while (*name) {
		size_t length = strcspn(name, "/");
		const char *slash = memrchr(text_string(path), '/', path->length);

		if (length == 2 && !strncmp(name, "..", 2)) {
			path->length = slash ? slash - path->bytes : 0;
		} else if (length > 1 || (length && *name != '.')) {
			text_add_char(path, '/');
			text_add_bytes(path, name, length);
		}
		name += length + (name[length] == '/');
	}
}

static bool is_same_path(const char *left, const char *right)
{
	struct text a = {0}, b = {0};
	bool same;

	normalise(&a, left);
	normalise(&b, right);
	same = !strcmp(text_string(&a), text_string(&b));
	text_free(&a);
	text_free(&b);
	return same;
}

/* A segment's name means nothing on another node, nor does one in a directory that is local. */
static bool is_within_reach(const struct event *unlink, const struct event *failed)
{
	return !strcmp(unlink->of.node, failed->of.node) ||
	       (unlink->segment == UNKNOWN && !after_prefix(unlink->name, "/tmp/") &&
		!after_prefix(unlink->name, "/dev/shm/"));
}

const struct deletion *find_deletion(const struct analysis *analysis, const struct event *failed)
{
	bool by_id = failed->type == EVENT_ERROR && failed->failed.subject == OF_SYSV_ID;
	unsigned int hash = hash_of(failed->name);
	const struct deletion *best = NULL;
	__u32 id = by_id ? failed->failed.sysv + 1 : 0;

	for (int sort = 0; analysis->deletions && sort < SORT_COUNT; sort++) {
		const struct ring *ring = &analysis->deletions->rings[sort];

		for (size_t at = 0; at < min_u64(ring->written, RING_SIZE); at++) {
			const struct event *unlink = &ring->entries[at].unlink.event;

			if (id ? ring->sysv_ids[at] != id
			       : ring->hashes[at] != hash ||
					    !is_same_path(unlink->name, failed->name))
				continue;
			if (unlink->time <= failed->time + RACE_TIME &&
			    is_within_reach(unlink, failed) &&
			    (!best || unlink->time > best->unlink.event.time))
				best = &ring->entries[at];
		}
	}
	return best;
}

const struct event *find_unlink(const struct job_analysis *job, __u64 segment)
{
	const struct deletions *deletions = job->analysis->deletions;

	for (int sort = OF_SEGMENT_BY_CREATOR; deletions && sort < SORT_COUNT; sort++) {
		const struct ring *ring = &deletions->rings[sort];

		for (size_t at = 0; at < min_u64(ring->written, RING_SIZE); at++) {
			const struct event *unlink = &ring->entries[at].unlink.event;

			if (unlink->segment == segment && unlink->of.job == job->key.job)
				return unlink;
		}
	}
	return NULL;
}

void deletions_free(struct deletions *deletions)
{
	for (int sort = 0; deletions && sort < SORT_COUNT; sort++)
		for (size_t at = 0; at < min_u64(deletions->rings[sort].written, RING_SIZE); at++)
			kept_event_free(&deletions->rings[sort].entries[at].unlink);
	free(deletions);
}
