// SPDX-License-Identifier: GPL-2.0-only
/* Finds a System V segment by its id, as the kernel does: in the namespace's xarray. */
#include "segments.h"

/* The low bits of an id are its index: 15 of them, or 24 with the boot option ipcmni_extend. */
#define INDEX_MASK 0x7fff
#define EXTENDED_INDEX_MASK 0xffffff

__noinline __u64 sysv_at(__u64 namespace_address, __u32 index, __u32 shmid)
{
	struct ipc_namespace *namespace = (void *)namespace_address;
	__u64 entry = idr_find(&namespace->ids[IPC_SHM_IDS].ipcs_idr, index);
	struct shmid_kernel *sysv = (void *)entry;

	return sysv && (__u32)BPF_CORE_READ(sysv, shm_perm.id) == shmid ? entry : 0;
}

__noinline __u64 find_sysv(__u64 namespace_address, __u32 shmid)
{
	__u64 found = sysv_at(namespace_address, shmid & INDEX_MASK, shmid);

	return found ? found : sysv_at(namespace_address, shmid & EXTENDED_INDEX_MASK, shmid);
}
