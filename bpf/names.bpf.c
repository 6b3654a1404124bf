// SPDX-License-Identifier: GPL-2.0-only
/*
 * unlink, link and rename show only strings. Their last component picks candidates among the
 * followed segments, and the inode then proves which of them the call touched.
 */
#include "jobs.h"
#include "paths.h"
#include "segments.h"
#include "syscalls.h"

#define NAMESAKES 4

struct listed_name {
	__u64 id;
	__u64 dentry;	/* 0 if not known */
	__u64 hash_len; /* the dentry's, which any rename changes */
};

struct namesakes {
	struct listed_name listed[NAMESAKES];
	__u64 crowded; /* some did not fit, and user space must go by the whole path */
};

DEFINE_TABLE(names, __u64, struct namesakes, MAX_SEGMENTS);

static const struct namesakes no_namesakes;

__noinline int list_name(__u64 name_hash, __u64 id, __u64 dentry_address)
{
	struct dentry *dentry = (void *)dentry_address;
	struct namesakes *namesakes;

	table_add(&names, &name_hash, &no_namesakes, LOSS_SEGMENT_TABLE);
	namesakes = bpf_map_lookup_elem(&names, &name_hash);
	if (!namesakes)
		return 0;
	for (int i = 0; i < NAMESAKES; i++)
		if (namesakes->listed[i].id == id)
			return 0;
	for (int i = 0; i < NAMESAKES; i++) {
		struct listed_name *name = &namesakes->listed[i];

		if (name->id)
			continue;
		name->id = id;
		name->dentry = dentry_address;
		name->hash_len = BPF_CORE_READ(dentry, d_name.hash_len);
		return 0;
	}
	namesakes->crowded = true;
	return 0;
}

__noinline int unlist_name(__u64 name_hash, __u64 id)
{
	struct namesakes *namesakes = bpf_map_lookup_elem(&names, &name_hash);
	__u64 left;

	if (!namesakes)
		return 0;
	left = namesakes->crowded;
	for (int i = 0; i < NAMESAKES; i++) {
		if (namesakes->listed[i].id == id)
			namesakes->listed[i].id = 0;
		left |= namesakes->listed[i].id;
	}
	if (!left)
		bpf_map_delete_elem(&names, &name_hash);
	return 0;
}

enum change { LOST_LINK, GAINED_LINK, MOVED, REMOVED_BY_ID };

__noinline int has_changed(__u64 id, __u64 address, __u64 hash_len, __u32 change)
{
	struct followed *followed = bpf_map_lookup_elem(&segments, &id);
	struct dentry *dentry = (void *)address;
	struct inode *inode;

	if (change == REMOVED_BY_ID)
		return true;
	/* The last unlink frees the segment before it returns. */
	if (!followed || !is_alive((void *)followed->inode, id))
		return change == LOST_LINK;
	inode = (void *)followed->inode;
	if (change == LOST_LINK)
		return BPF_CORE_READ(inode, i_nlink) < followed->links;
	if (change == GAINED_LINK)
		return BPF_CORE_READ(inode, i_nlink) > followed->links;
	return dentry && BPF_CORE_READ(dentry, d_name.hash_len) != hash_len;
}

/* The id of the segment of this name that has changed so, or 0. Marks the draft if in doubt. */
__noinline __u64 find_changed(__u64 name_hash, __u32 change)
{
	struct namesakes *namesakes = bpf_map_lookup_elem(&names, &name_hash);
	struct draft *draft = draft_of(DRAFT_SYSCALL);
	__u64 found = 0;

	if (!namesakes || !draft)
		return 0;
	if (namesakes->crowded)
		draft->record.flags |= PATH_AMBIGUOUS;
	for (int i = 0; i < NAMESAKES; i++) {
		struct listed_name *name = &namesakes->listed[i];

		if (!name->id || !has_changed(name->id, name->dentry, name->hash_len, change))
			continue;
		if (found)
			draft->record.flags |= PATH_AMBIGUOUS;
		found = name->id;
	}
	return found;
}

/* Puts the segment into the draft, as it is after the call. */
__noinline int draft_add_segment(__u64 id)
{
	struct followed *followed = bpf_map_lookup_elem(&segments, &id);
	struct draft *draft = draft_of(DRAFT_SYSCALL);

	if (!draft)
		return 0;
	if (followed) {
		read_segment(&draft->record.segment, (void *)followed->inode, id);
		followed->links = draft->record.segment.links;
		if (is_alive((void *)followed->inode, id))
			return 0;
	}
	draft->record.segment = (struct segment_state){.id = id, .flags = SEGMENT_GONE};
	return 0;
}

/* Whether the draft's argument named a segment until this call. If so, the draft gets it. */
static __always_inline bool take_name(__u64 name_hash, enum change change)
{
	__u64 id = find_changed(name_hash, change);

	if (!id)
		return false;
	unlist_name(name_hash, id);
	draft_add_segment(id);
	return true;
}

__noinline int send_unlink(__u64 membership)
{
	struct draft *draft = draft_of(DRAFT_SYSCALL);
	__u64 id;

	if (!draft)
		return 0;
	id = draft->record.segment.id;
	draft_send(DRAFT_SYSCALL, RECORD_UNLINK, draft->record.error ? IMPORTANT : ROUTINE,
		   membership);
	if (draft->record.segment.flags & SEGMENT_GONE && bpf_map_lookup_elem(&segments, &id))
		bury_if_dead(id, true);
	return 0;
}

static __always_inline bool policy_allows(const struct record_path *record)
{
	if (settings.unlinks == UNLINKS_ALL ||
	    (settings.unlinks == UNLINKS_FAILED && record->error))
		return true;
	return STARTS_WITH(record->text, "/dev/shm/");
}

__noinline int after_unlink(int directory_fd, __u64 path, int result)
{
	struct draft *draft = draft_of(DRAFT_SYSCALL);
	__u64 membership = own_membership();
	bool of_segment;

	if (!draft || (result && !(membership & WATCHED)))
		return 0;
	draft_begin(DRAFT_SYSCALL, path, true);
	draft->record.error = -result;
	of_segment = !result && take_name(draft_hash_name(DRAFT_SYSCALL), LOST_LINK);
	if (!of_segment && !(membership & WATCHED && policy_allows(&draft->record))) {
		if (!(draft->record.flags & PATH_AMBIGUOUS))
			return 0;
		draft->record.flags |= PATH_ONLY_IF_SEGMENT;
	}
	draft_add_directory(DRAFT_SYSCALL, directory_fd);
	return send_unlink(membership);
}

__noinline int after_ipc_rmid(int shmid)
{
	draft_begin(DRAFT_SYSCALL, 0, false);
	if (!take_name(sysv_name_hash(shmid), REMOVED_BY_ID))
		return 0;
	return send_unlink(own_membership());
}

__noinline int give_name(__u64 id, __u64 dentry, int directory_fd, __u64 path, __u32 type)
{
	struct followed *followed = bpf_map_lookup_elem(&segments, &id);

	if (!followed)
		return 0;
	draft_begin(DRAFT_SYSCALL, path, true);
	followed->name_hash = draft_hash_name(DRAFT_SYSCALL);
	list_name(followed->name_hash, id, dentry);
	draft_add_segment(id);
	draft_add_directory(DRAFT_SYSCALL, directory_fd);
	return draft_send(DRAFT_SYSCALL, type, ROUTINE, own_membership());
}

static __always_inline __u64 hash_of_argument(__u64 path)
{
	draft_begin(DRAFT_SYSCALL, path, true);
	return draft_hash_name(DRAFT_SYSCALL);
}

__noinline int after_link(__u64 old_path, int directory_fd, __u64 new_path)
{
	__u64 id = find_changed(hash_of_argument(old_path), GAINED_LINK);

	return id ? give_name(id, 0, directory_fd, new_path, RECORD_LINK) : 0;
}

__noinline __u64 listed_dentry(__u64 name_hash, __u64 id)
{
	struct namesakes *namesakes = bpf_map_lookup_elem(&names, &name_hash);

	for (int i = 0; namesakes && i < NAMESAKES; i++)
		if (namesakes->listed[i].id == id)
			return namesakes->listed[i].dentry;
	return 0;
}

__noinline int after_rename(__u64 old_path, int directory_fd, __u64 new_path)
{
	__u64 old_hash, dentry, id;

	/* A rename over a segment unlinks it. */
	if (take_name(hash_of_argument(new_path), LOST_LINK)) {
		draft_add_directory(DRAFT_SYSCALL, directory_fd);
		send_unlink(own_membership());
	}
	old_hash = hash_of_argument(old_path);
	id = find_changed(old_hash, MOVED);
	if (!id)
		return 0;
	dentry = listed_dentry(old_hash, id);
	unlist_name(old_hash, id);
	return give_name(id, dentry, directory_fd, new_path, RECORD_RENAME);
}
