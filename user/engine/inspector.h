/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Puts questions to the kernel. Each function returns once the answers have gone down the stream,
 * or once the job that asks has lost events again in a flood.
 */
#pragma once

#include "engine/stream.h"

void inspect_segments(struct stream *stream, const __u64 *ids, size_t count, bool with_names);
void inspect_processes(struct stream *stream, const __u32 *pids, size_t count,
		       enum inspection_depth depth);

/* Needs no room in the ring, and so gets done during a flood too. It overwrites `pids`. */
void find_gone_processes(struct stream *stream, __u32 *pids, size_t count);

/* Asks what each is doing. What it holds is asked only if that has changed, or `in_full`. */
void sample_processes(struct stream *stream, const __u32 *pids, size_t count, bool in_full);

/* Takes a snapshot of every process in the cgroups of the live jobs that need one. */
void inspect_jobs(struct stream *stream);

/* Samples each live job's memory cgroup. */
void inspect_memory(struct stream *stream);

/* Tells which of these devices the node itself has mounted. */
void inspect_filesystems(struct stream *stream, const __u32 *devices, size_t count);
