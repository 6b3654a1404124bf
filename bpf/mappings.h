/* SPDX-License-Identifier: GPL-2.0-only */
#pragma once

#include "common.h"

/* The processes that may have a segment mapped, by tgid. No other's munmap is of interest. */
DEFINE_TABLE(sharers, __u32, __u8, MAX_SHARERS);

static __always_inline bool is_sharer(__u32 tgid)
{
	return bpf_map_lookup_elem(&sharers, &tgid);
}

static __always_inline bool add_sharer(__u32 tgid)
{
	__u8 present = 1;

	return is_sharer(tgid) || table_add(&sharers, &tgid, &present, LOSS_SHARER_TABLE);
}

/* The task's first VMA that ends above the address, or 0. In vma.bpf.c. */
__u64 find_vma_of(__u64 task_address, __u64 address);

static __always_inline __u64 find_vma(__u64 address)
{
	return find_vma_of(bpf_get_current_task(), address);
}
