// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds a VMA without bpf_find_vma, which needs 5.17 and fails when another thread holds the lock.
 * The walks take no lock, so the result is checked, and sought again if it is wrong.
 */
#include "mappings.h"

#define MAX_RB_DEPTH 48
#define MAX_HIDDEN_VMAS 256
#define MAX_MAPLE_DEPTH 10
#define ATTEMPTS 4

/* A maple node is 256-byte aligned, and the pointer to it holds its type. */
#define MAPLE_NODE(entry) ((entry) & ~0xffULL)
#define MAPLE_TYPE(entry) ((entry) >> 3 & 0xf)
#define MAPLE_LEAF_64 1
#define MAPLE_ARANGE_64 3
#define RANGE_PIVOTS 15
#define ARANGE_PIVOTS 9

static __always_inline __u64 end_of(__u64 vma)
{
	return BPF_CORE_READ((struct vm_area_struct *)vma, vm_end);
}

static __always_inline __u64 next_in_list(__u64 vma)
{
	return (__u64)BPF_CORE_READ((struct vm_area_struct___before_6_1 *)vma, vm_next);
}

/*
 * A rotation hides a subtree until its writer goes on, which an interrupt can put off for longer
 * than we may wait. The list is whole meanwhile, so it has what the descent to `found` passed by.
 */
__noinline __u64 search_list(__u64 from, __u64 found, __u64 address)
{
	if (!bpf_core_field_exists(struct vm_area_struct___before_6_1, vm_next))
		return 0;
	for (int step = 0; step < MAX_HIDDEN_VMAS && from && from != found; step++) {
		__u64 end = end_of(from);

		if (end > address)
			return found && end_of(found) < end ? found : from;
		from = next_in_list(from);
	}
	return found;
}

__noinline __u64 search_rb_tree(__u64 mm_address, __u64 address)
{
	struct mm_struct___before_6_1 *mm = (void *)mm_address;
	struct rb_node *node;
	__u64 found = 0, below = 0;

	if (!bpf_core_field_exists(mm->mm_rb))
		return 0;
	node = BPF_CORE_READ(mm, mm_rb.rb_node);
	for (int depth = 0; depth < MAX_RB_DEPTH && node; depth++) {
		__u64 vma = (__u64)node -
			    bpf_core_field_offset(struct vm_area_struct___before_6_1, vm_rb);

		if (end_of(vma) > address) {
			found = vma;
			node = BPF_CORE_READ(node, rb_left);
		} else {
			below = vma;
			node = BPF_CORE_READ(node, rb_right);
		}
	}
	return search_list(below ? next_in_list(below) : (__u64)BPF_CORE_READ(mm, mmap), found,
			   address);
}

/* A pivot is the last address of its slot. The last slot in use has none, or 0. */
__noinline __u64 maple_slot_index(__u64 pivots_address, __u64 count, __u64 address)
{
	__u64 pivots[RANGE_PIVOTS];

	bpf_probe_read_kernel(pivots, sizeof(pivots), (void *)pivots_address);
	for (__u64 i = 0; i < RANGE_PIVOTS; i++)
		if (i == count || pivots[i] >= address || (i && !pivots[i]))
			return i;
	return RANGE_PIVOTS;
}

/* The VMA at the address; for a hole, the hole's last address, which is odd; 0 on failure. */
__noinline __u64 maple_look_up(__u64 mm_address, __u64 address)
{
	struct mm_struct *mm = (void *)mm_address;
	__u64 entry, last = ~0ULL;

	if (!bpf_core_field_exists(mm->mm_mt))
		return 0;
	entry = (__u64)BPF_CORE_READ(mm, mm_mt.ma_root);
	for (int depth = 0; depth < MAX_MAPLE_DEPTH; depth++) {
		__u64 type = MAPLE_TYPE(entry);
		__u64 count = type == MAPLE_ARANGE_64 ? ARANGE_PIVOTS : RANGE_PIVOTS;
		/* Both kinds of node are a parent, the pivots, and then the slots. */
		__u64 *pivots = (void *)MAPLE_NODE(entry) +
				bpf_core_field_offset(struct maple_range_64, pivot);
		__u64 index = maple_slot_index((__u64)pivots, count, address);
		__u64 pivot = index < count ? read_word(pivots + index) : 0;

		if (pivot)
			last = pivot;
		entry = read_word(pivots + count + index);
		if (type == MAPLE_LEAF_64)
			return entry ? entry : last;
	}
	return 0;
}

static __always_inline __u64 search_maple_tree(__u64 mm, __u64 address)
{
	__u64 found = maple_look_up(mm, address);

	/* Holes are never next to each other. */
	if (found & 1 && found != ~0ULL)
		found = maple_look_up(mm, found + 1);
	return found & 1 ? 0 : found;
}

/*
 * A walk that was held up may go on through freed nodes, and end at any VMA. One that holds the
 * address is right for sure. One that lies above it must be found twice running.
 */
__noinline __u64 find_vma_of(__u64 task_address, __u64 address)
{
	struct task_struct *task = (void *)task_address;
	struct mm_struct *mm = BPF_CORE_READ(task, mm);
	__u64 above = 0;

	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		__u64 found = bpf_core_field_exists(mm->mm_mt)
				      ? search_maple_tree((__u64)mm, address)
				      : search_rb_tree((__u64)mm, address);
		struct vm_area_struct *vma = (void *)found;

		if (BPF_CORE_READ(vma, vm_mm) != mm || end_of(found) <= address)
			continue;
		if (found == above || BPF_CORE_READ(vma, vm_start) <= address)
			return found;
		above = found;
	}
	return above;
}
