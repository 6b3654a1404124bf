// SPDX-License-Identifier: GPL-2.0-only
/*
 * unlink, link and rename show only strings. Their last component picks candidates among the
 * followed segments, and the directory entry then proves which of them the call touched.
 */
#include "jobs.h"
#include "paths.h"
#include "segments.h"
#include "syscalls.h"

#define NAMESAKES 4

struct listed_name {
	__u64 id;
	__u64 dentry;	/* a tmpfs keeps it for as long as the name exists */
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

	if (settings.inventory)
		return 0;
	table_add(&names, &name_hash, &no_namesakes, LOSS_SEGMENT_TABLE);
	namesakes = bpf_map_lookup_elem(&names, &name_hash);
	if (!namesakes)
		return 0;
	for (int i = 0; i < NAMESAKES; i++)
		if (namesakes->listed[i].id == id && namesakes->listed[i].dentry == dentry_address)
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

/* With a dentry, only that name of the segment's. */
__noinline int unlist(__u64 name_hash, __u64 id, __u64 dentry)
{
	struct namesakes *namesakes = bpf_map_lookup_elem(&names, &name_hash);
	__u64 left;

	if (!namesakes)
		return 0;
	left = namesakes->crowded;
	for (int i = 0; i < NAMESAKES; i++) {
		struct listed_name *name = &namesakes->listed[i];

		if (name->id == id && (!dentry || name->dentry == dentry))
			name->id = 0;
		left |= name->id;
	}
	if (!left)
		bpf_map_delete_elem(&names, &name_hash);
	return 0;
}

__noinline int unlist_name(__u64 name_hash, __u64 id)
{
	return unlist(name_hash, id, 0);
}

enum change { UNLINKED, LINKED_TO, MOVED, REMOVED_BY_ID };

__noinline int has_changed(__u64 id, __u64 address, __u64 hash_len, __u32 change)
{
	struct followed *followed = bpf_map_lookup_elem(&segments, &id);
	struct dentry *dentry = (void *)address;
	struct inode *inode;

	if (change == REMOVED_BY_ID)
		return true;
	/* The last unlink frees the segment before it returns. */
	if (!followed || !is_alive((void *)followed->inode, id))
		return change == UNLINKED;
	inode = (void *)followed->inode;
	if (!is_name_of(dentry, inode))
		return change == UNLINKED;
	if (change == LINKED_TO)
		return BPF_CORE_READ(inode, i_nlink) > followed->links;
	return change == MOVED && BPF_CORE_READ(dentry, d_name.hash_len) != hash_len;
}

/* The place of the name that has changed so, or NAMESAKES. Marks the draft if in doubt. */
__noinline int place_of_changed(__u64 name_hash, __u32 change)
{
	struct namesakes *namesakes = bpf_map_lookup_elem(&names, &name_hash);
	struct draft *draft = draft_of(DRAFT_SYSCALL);
	int found = NAMESAKES;

	if (!namesakes || !draft)
		return NAMESAKES;
	if (namesakes->crowded)
		draft->record.flags |= PATH_AMBIGUOUS;
	for (int i = 0; i < NAMESAKES; i++) {
		struct listed_name *name = &namesakes->listed[i];

		if (!name->id || !has_changed(name->id, name->dentry, name->hash_len, change))
			continue;
		if (found != NAMESAKES)
			draft->record.flags |= PATH_AMBIGUOUS;
		found = i;
	}
	return found;
}

/* Its id is 0 if there is none. */
static __always_inline struct listed_name find_changed(__u64 name_hash, enum change change)
{
	__u64 place = (__u32)place_of_changed(name_hash, change);
	struct namesakes *namesakes;

	if (place >= NAMESAKES)
		return (struct listed_name){};
	namesakes = bpf_map_lookup_elem(&names, &name_hash);
	barrier_var(place);
	return namesakes ? namesakes->listed[place % NAMESAKES] : (struct listed_name){};
}

/* Puts the segment into the draft, as it is after the call. */
__noinline int draft_add_segment(__u64 id, __u64 dentry)
{
	struct followed *followed = bpf_map_lookup_elem(&segments, &id);
	struct draft *draft = draft_of(DRAFT_SYSCALL);

	if (!draft)
		return 0;
	draft->record.name_id = name_id(dentry);
	if (followed) {
		read_segment(&draft->record.segment, (void *)followed->inode, id);
		followed->links = draft->record.segment.links;
		if (is_alive((void *)followed->inode, id))
			return 0;
	}
	draft->record.segment = (struct segment_state){.id = id, .flags = SEGMENT_GONE};
	return 0;
}

/* Takes the changed name off the list, and puts its segment into the draft. */
static __always_inline struct listed_name take_name(__u64 name_hash, enum change change)
{
	struct listed_name name = find_changed(name_hash, change);

	if (name.id) {
		unlist(name_hash, name.id, name.dentry);
		draft_add_segment(name.id, name.dentry);
	}
	return name;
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
	of_segment = !result && take_name(draft_hash_name(DRAFT_SYSCALL), UNLINKED).id;
	if (!of_segment && !(membership & WATCHED && policy_allows(&draft->record))) {
		if (!(draft->record.flags & PATH_AMBIGUOUS))
			return 0;
		draft->record.flags |= PATH_ONLY_IF_SEGMENT;
	}
	draft_add_directory(DRAFT_SYSCALL, directory_fd);
	return send_unlink(membership);
}

/* A rename or an rmdir takes a name away as an unlink does, so it can win the same races. */
__noinline int after_removal(__u32 type, int directory_fd, __u64 path, int result)
{
	struct draft *draft = draft_of(DRAFT_SYSCALL);
	__u64 membership = own_membership();

	if (!draft || !(membership & WATCHED))
		return 0;
	draft_begin(DRAFT_SYSCALL, path, true);
	draft->record.error = -result;
	if (!policy_allows(&draft->record))
		return 0;
	draft_add_directory(DRAFT_SYSCALL, directory_fd);
	return draft_send(DRAFT_SYSCALL, type, ROUTINE, membership);
}

__noinline int after_ipc_rmid(int shmid)
{
	draft_begin(DRAFT_SYSCALL, 0, false);
	if (!take_name(object_id(own_ipc_namespace(), shmid), REMOVED_BY_ID).id)
		return 0;
	return send_unlink(own_membership());
}

/* The call's own argument serves where the entry's path cannot be had. */
__noinline int give_name(__u64 id, __u64 dentry, int directory_fd, __u64 path)
{
	if (!draft_name(DRAFT_SYSCALL, id, dentry)) {
		draft_begin(DRAFT_SYSCALL, path, true);
		draft_add_segment(id, dentry);
		draft_add_directory(DRAFT_SYSCALL, directory_fd);
	}
	return draft_send(DRAFT_SYSCALL, RECORD_NAME, ROUTINE, own_membership() & ~WATCHED);
}

static __always_inline __u64 hash_of_argument(__u64 path)
{
	draft_begin(DRAFT_SYSCALL, path, true);
	return draft_hash_name(DRAFT_SYSCALL);
}

/* A file made with O_TMPFILE is linked by its descriptor: as "", or as /proc/self/fd/N. */
__noinline int descriptor_in_argument(int directory_fd)
{
	static const char prefix[] = "/proc/self/fd/";
	struct draft *draft = draft_of(DRAFT_SYSCALL);
	int fd = 0;

	if (!draft || !draft->record.text[0])
		return directory_fd;
	if (!STARTS_WITH(draft->record.text, "/proc/self/fd/"))
		return -1;
	for (__u32 at = sizeof(prefix) - 1; at < sizeof(prefix) + 8 && draft->record.text[at]; at++)
		fd = 10 * fd + draft->record.text[at] - '0';
	return fd;
}

__noinline int after_link(int old_directory, __u64 old_path, int new_directory, __u64 new_path)
{
	__u64 id = find_changed(hash_of_argument(old_path), LINKED_TO).id;
	struct followed *followed;
	struct inode *inode;

	if (!id) {
		inode = segment_behind(file_of_descriptor(descriptor_in_argument(old_directory)));
		id = inode ? segment_id(inode) : 0;
	}
	followed = bpf_map_lookup_elem(&segments, &id);
	if (!followed)
		return 0;
	inode = (void *)followed->inode;
	return give_name(id, (__u64)alias_at(BPF_CORE_READ(inode, i_dentry.first)), new_directory,
			 new_path);
}

__noinline int follow_move(__u64 from, int directory_fd, __u64 to)
{
	struct listed_name name = take_name(hash_of_argument(from), MOVED);

	return name.id ? give_name(name.id, name.dentry, directory_fd, to) : 0;
}

__noinline int unlink_by_rename(int directory_fd, __u64 path)
{
	if (!take_name(hash_of_argument(path), UNLINKED).id)
		return 0;
	draft_add_directory(DRAFT_SYSCALL, directory_fd);
	return send_unlink(own_membership());
}

__noinline int after_rename(int old_directory, __u64 old_path, int new_directory, __u64 new_path,
			    __u32 flags)
{
	unlink_by_rename(new_directory, new_path);
	follow_move(old_path, new_directory, new_path);
	return flags & RENAME_EXCHANGE ? follow_move(new_path, old_directory, old_path) : 0;
}
