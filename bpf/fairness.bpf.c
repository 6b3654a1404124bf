// SPDX-License-Identifier: GPL-2.0-only
/*
 * For the daemon, where all jobs share one ring: a job that floods it must lose only its own
 * events.
 *
 * Up to a quarter of the ring is anybody's, and costs nothing to use. Past that, what a job adds is
 * counted until the reader has caught up with it, and may be only a fraction of the room left. So
 * however many jobs flood, there is room for one that does not. The ends of a job's tasks are
 * counted apart, so that its own flood leaves room for them.
 */
#include "jobs.h"

DEFINE_TABLE(job_loads, __u64, struct job_load, MAX_CGROUPS);

static const struct job_load no_load;

/* Under 0 for all that is no job's. */
static __always_inline struct job_load *load_of(__u64 membership)
{
	__u64 job = job_of(membership);
	struct job_load *load = bpf_map_lookup_elem(&job_loads, &job);

	if (load)
		return load;
	bpf_map_update_elem(&job_loads, &job, &no_load, BPF_NOEXIST);
	return bpf_map_lookup_elem(&job_loads, &job);
}

__noinline int count_loss_of(__u64 membership, __u32 loss)
{
	struct job_load *load;
	__u64 index = loss;

	load = settings.keeps_jobs_apart && membership ? load_of(membership) : NULL;
	barrier_var(index);
	if (index >= LOSS_COUNT)
		return 0;
	__sync_fetch_and_add(load ? &load->losses[index] : &losses[index], 1);
	if (load)
		__sync_fetch_and_add(&losses_of_jobs, 1);
	return 0;
}

__noinline int has_fair_share(__u64 membership, __u64 size, __u32 priority)
{
	__u64 sixteenths = priority == TASK_END ? TASK_END : IMPORTANT, room, *used;
	struct job_load *load;

	/* shmwatch's own questions stop by themselves when the ring fills. */
	if (priority == CRITICAL || bpf_get_current_pid_tgid() >> 32 == watcher_tgid)
		return ring_admits(priority);
	load = load_of(membership);
	if (!load)
		return ring_admits(priority);
	if (bpf_ringbuf_query(&ring, BPF_RB_CONS_POS) > load->counted_from) {
		load->counted_from = bpf_ringbuf_query(&ring, BPF_RB_PROD_POS);
		load->bytes = load->bytes_of_task_ends = 0;
	}
	room = at_least_zero((__s64)(settings.ring_size / 16 * sixteenths -
				     bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA)));
	used = priority == TASK_END ? &load->bytes_of_task_ends : &load->bytes;
	if (*used >= (priority == ROUTINE ? room / 8 : room / 4))
		return false;
	__sync_fetch_and_add(used, size);
	return true;
}
