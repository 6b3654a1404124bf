// SPDX-License-Identifier: GPL-2.0-only
#include "findings/runtimes.h"

#include <fnmatch.h>
#include <string.h>

#define DIGIT "[0-9]"

static const struct runtime runtimes[] = {
	{.pattern = "jl" DIGIT DIGIT DIGIT DIGIT DIGIT DIGIT "*",
	 .noun = "Julia shared array",
	 .if_not_shared = "Julia leaves out workers that srun started, even on the same node. Name "
			  "them, as in `SharedArray{T}(dims; pids=workers())`, or start them with "
			  "`addprocs(n)`. Either way they must all be on one node.",
	 .if_retained = "Julia unmaps an array only when each process collects garbage, which idle "
			"workers never do. Reuse one array, or drop the references to it and run "
			"`GC.gc(); @everywhere GC.gc()` after each round."},
	{.pattern = "torch_" DIGIT "*",
	 .noun = "PyTorch tensor",
	 .if_retained = "A tensor from a DataLoader worker keeps its whole segment alive. Keep "
			"`tensor.clone()` instead.",
	 .if_full = "Or give the DataLoader fewer workers, a smaller batch or a lower "
		    "`prefetch_factor`."},
	{.pattern = "psm_shm.*", .noun = "PSM segment"},
	{.pattern = "psm_*",
	 .noun = "Python SharedMemory block",
	 .if_retained = "Call `close()` in every process that attaches to a block.",
	 .if_removed = "Python's resource tracker deletes a block when any program that attached "
		       "to it exits. Attach with `track=False` (Python 3.13), or unregister the "
		       "block from the tracker."},
	{.pattern = "pym-*", .noun = "Python multiprocessing array"},
	{.pattern = "sem.*", .noun = "semaphore"},
	{.pattern = "nccl-*",
	 .noun = "NCCL buffer",
	 .if_full = "Or set `NCCL_SHM_DISABLE=1`, at some cost in speed."},
	{.pattern = "vader_segment.*", .noun = "Open MPI segment"},
	{.pattern = "sm_segment.*", .noun = "Open MPI segment"},
	{.pattern = "mpich_shar_*", .noun = "MPICH segment"},
	{.pattern = "Intel_MPI_*", .noun = "Intel MPI segment"},
	{.pattern = "ucx_shm_*", .noun = "UCX segment"},
	{.pattern = "plasma*",
	 .noun = "Ray object store",
	 .if_full = "Or lower Ray's `object_store_memory`."},
	{.pattern = "joblib_memmap*",
	 .noun = "joblib file",
	 .if_full = "Or point `JOBLIB_TEMP_FOLDER` at a disk."},
	{.pattern = "sysv:*", .noun = "System V segment"},
	{.pattern = "*", .noun = "shared-memory segment"},
};

const struct runtime *runtime_of(const char *name)
{
	const struct runtime *runtime = runtimes;
	const char *last = name ? basename(name) : "";

	while (strcmp(runtime->pattern, "*") != 0 && fnmatch(runtime->pattern, last, 0) != 0)
		runtime++;
	return runtime;
}
