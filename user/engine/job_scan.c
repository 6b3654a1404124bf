// SPDX-License-Identifier: GPL-2.0-only
#include "engine/job_scan.h"

#include "base/files.h"
#include "slurm/layout.h"

#include <sys/stat.h>
#include <unistd.h>

static void meet_daemon(struct tracked_job *job, __u32 pid)
{
	__u32 id = job->id == NO_JOB ? layout_job_of_daemon(pid) : 0;

	job->daemon_pid = pid;
	if (id)
		job->id = id;
}

void job_table_learn_ids(struct job_table *table)
{
	for_each_job (table, job)
		if (job->interest == UNDECIDED && job->daemon_pid)
			meet_daemon(job, job->daemon_pid);
}

/* Gives a time on another clock as CLOCK_MONOTONIC has it. */
static __u64 to_monotonic(__u64 time, int clock)
{
	__u64 age = read_clock(clock) - min_u64(time, read_clock(clock));

	return now() - min_u64(age, now());
}

/* NEVER if the process is no slurmstepd. */
static __u64 start_of_daemon(__u32 pid)
{
	char *directory = formatted("/proc/%u", pid);
	struct text stat = {0};
	__u64 started = NEVER;
	const char *field;

	/* Reading stat waits for an exec, and a task's may be stuck on a dead filesystem. */
	if (read_file(&stat, directory, "comm") && !strcmp(text_string(&stat), "slurmstepd\n"))
		read_file(&stat, directory, "stat");
	field = strchr(text_string(&stat), '(');
	field = field ? after_prefix(field, "(slurmstepd)") : NULL;
	/* From the 2nd field to the 22nd, which counts clock ticks since boot. */
	for (int i = 3; field && i < 22; i++)
		field = strchr(field + 1, ' ');
	if (field)
		started = to_monotonic(strtoull(field, NULL, 10) * (SECOND / sysconf(_SC_CLK_TCK)),
				       CLOCK_BOOTTIME);
	text_free(&stat);
	free(directory);
	return started;
}

/*
 * A cgroup's times are those of its making only while its inode stays cached, so the oldest
 * slurmstepd has a say too in when a job began.
 */
static void look_inside(struct tracked_cgroup *cgroup, const char *path, const struct stat *status)
{
	struct tracked_job *job = cgroup->job;
	bool first_sight = job->phase == NOT_STARTED && cgroup->predates_hooks;
	__u32 *pids = NULL;
	size_t count = 0;

	if (first_sight)
		job->appeared =
			min_u64(job->appeared, to_monotonic(status->st_atim.tv_sec * SECOND +
								    status->st_atim.tv_nsec,
							    CLOCK_REALTIME));
	cgroup_list_processes(path, &pids, &count);
	for (size_t i = 0; i < count; i++) {
		job->populated = true;
		if (first_sight) {
			job->joined_late = job->needs_snapshot = true;
			if (!cgroup->filter.holds_tasks || cgroup_is_step(cgroup))
				job->appeared = min_u64(job->appeared, start_of_daemon(pids[i]));
		}
		if (!cgroup->filter.holds_tasks && cgroup->filter.depth == 2)
			meet_daemon(job, pids[i]);
	}
	free(pids);
}

static void visit_found(const struct found_cgroup *found, void *context)
{
	struct job_table *table = context;
	struct tracked_cgroup *cgroup = job_table_find(table, found->key);
	struct stat status;

	if (!cgroup) {
		cgroup = job_table_add_cgroup(table, found, now());
		if (!cgroup)
			return;
		/* If the kernel has it, its record is on its way and nothing in it was missed. */
		cgroup->predates_hooks = !probes_has_cgroup(table->probes, cgroup->key);
		probes_add_cgroup(table->probes, cgroup->key, cgroup->filter);
	}
	free(cgroup->path);
	cgroup->path = duplicate(found->path);
	/* If it went before the kernel's filter had it, no record will say so. */
	cgroup->found_again = !stat(found->path, &status);
	if (cgroup->found_again)
		look_inside(cgroup, found->path, &status);
}

void job_table_scan(struct job_table *table, const struct hierarchies *hierarchies)
{
	for (struct tracked_cgroup *cgroup = table->cgroups; cgroup; cgroup = cgroup->hh.next) {
		cgroup->found_again = false;
		cgroup->job->populated = false;
	}
	scan_job_cgroups(hierarchies, visit_found, table);
}

void job_table_sweep(struct job_table *table)
{
	struct tracked_cgroup *cgroup, *next;

	HASH_ITER (hh, table->cgroups, cgroup, next) {
		if (cgroup->found_again)
			continue;
		probes_remove_cgroup(table->probes, cgroup->key);
		job_table_remove_cgroup(table, cgroup, now());
	}
}
