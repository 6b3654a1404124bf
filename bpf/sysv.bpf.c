// SPDX-License-Identifier: GPL-2.0-only
/* Finds a System V segment by its id, as the kernel does: in the namespace's xarray. */
#include "segments.h"

#define XA_SLOT_MASK 63
#define MAX_XA_DEPTH 5
#define IS_XA_NODE(entry) (((entry)&3) == 2 && (entry) > 4096)

/* The low bits of an id are its index: 15 of them, or 24 with the boot option ipcmni_extend. */
#define INDEX_MASK 0x7fff
#define EXTENDED_INDEX_MASK 0xffffff

__noinline __u64 sysv_at(__u64 namespace_address, __u32 index, __u32 shmid)
{
	struct ipc_namespace *namespace = (void *)namespace_address;
	__u64 entry = (__u64)BPF_CORE_READ(namespace, ids[IPC_SHM_IDS].ipcs_idr.idr_rt.xa_head);
	struct shmid_kernel *sysv;

	for (int depth = 0; depth < MAX_XA_DEPTH && IS_XA_NODE(entry); depth++) {
		struct xa_node *node = (void *)(entry - 2);
		__u64 slot = (__u64)index >> (BPF_CORE_READ(node, shift) & 63) & XA_SLOT_MASK;

		entry = read_word((void *)&node->slots[0] + slot * sizeof(void *));
	}
	sysv = (void *)entry;
	return sysv && (__u32)BPF_CORE_READ(sysv, shm_perm.id) == shmid ? entry : 0;
}

__noinline __u64 find_sysv(__u64 namespace_address, __u32 shmid)
{
	__u64 found = sysv_at(namespace_address, shmid & INDEX_MASK, shmid);

	return found ? found : sysv_at(namespace_address, shmid & EXTENDED_INDEX_MASK, shmid);
}
