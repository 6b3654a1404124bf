// SPDX-License-Identifier: GPL-2.0-only
#include "capture/job_table.h"

#include "base/files.h"
#include "slurm/cgroup_scan.h"
#include "slurm/layout.h"

#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

struct tracked_cgroup *job_table_find(const struct job_table *table, __u64 key)
{
	struct tracked_cgroup *cgroup;

	TABLE_FIND(table->cgroups, key, cgroup);
	return cgroup;
}

bool job_wants_step(const struct tracked_job *job, __u32 step)
{
	for (size_t i = 0; job->interest == WANTED && i < job->wanted_as_count; i++)
		if (job_id_has_step(&job->wanted_as[i], step))
			return true;
	return false;
}

bool job_has_step(const struct tracked_job *job, const struct job_id *id)
{
	const struct tracked_cgroup *cgroup;

	DL_FOREACH (job->cgroups, cgroup)
		if (cgroup->open_step && job_id_has_step(id, cgroup->step))
			return true;
	return false;
}

bool job_step_is_over(const struct tracked_job *job, const struct job_id *id)
{
	if (id->step == NO_STEP || job_has_step(job, id))
		return false;
	for (size_t i = 0; i < job->past_step_count; i++)
		if (job_id_has_step(id, job->past_steps[i]))
			return true;
	return false;
}

/* A wanted job's own directory stays on, for new steps to inherit. */
static bool should_watch(const struct tracked_cgroup *cgroup)
{
	const struct tracked_job *job = cgroup->job;

	if (job->interest == UNDECIDED || (job->interest == WANTED && !cgroup->filter.depth))
		return true;
	return job_wants_step(job, cgroup->step);
}

static void update_filter(struct job_table *table, struct tracked_cgroup *cgroup)
{
	cgroup->filter.watched = should_watch(cgroup);
	probes_change_cgroup(table->probes, cgroup->key, cgroup->filter);
}

void job_table_decide(struct job_table *table, struct tracked_job *job, enum interest interest)
{
	struct tracked_cgroup *cgroup;

	job->interest = interest;
	DL_FOREACH (job->cgroups, cgroup)
		update_filter(table, cgroup);
}

static struct tracked_job *add_job(struct job_table *table, const char *name, __u32 id, __u64 time)
{
	struct tracked_job *job = allocate(sizeof(*job));

	(void)snprintf(job->name, sizeof(job->name), "%s", name);
	job->id = id;
	job->appeared = job->emptied = time;
	HASH_ADD_STR(table->jobs, name, job);
	return job;
}

static struct tracked_job *job_named(struct job_table *table, const char *directory,
				     const char *path, __u32 id, __u64 time)
{
	bool is_foreign = table->only_node && layout_is_of_other_node(path, table->only_node);
	char name[CGROUP_TEXT_SIZE];
	struct tracked_job *job;

	/* The same job may have a part on each. */
	(void)snprintf(name, sizeof(name), "%s%s", is_foreign ? "/" : "", directory);
	HASH_FIND_STR(table->jobs, name, job);
	if (!job)
		job = add_job(table, name, id, time);
	if (is_foreign)
		job->interest = UNWANTED;
	return job;
}

/* A wanted job that was over, or must have been, is back: it was requeued. */
static void notice_new_run(struct tracked_job *job, __u64 time)
{
	if (job->interest != WANTED ||
	    !(job->phase == ENDED || (job->had_lasting_step && !job->steps)))
		return;
	job->interest = UNDECIDED;
	job->phase = NOT_STARTED;
	job->run++;
	job->appeared = job->emptied = time;
	job->joined_late = job->had_lasting_step = job->allocation_sent = job->answered = false;
	job->past_step_count = 0;
}

static struct tracked_cgroup *attach_cgroup(struct job_table *table, struct tracked_cgroup model)
{
	struct tracked_cgroup *cgroup = allocate(sizeof(*cgroup));

	*cgroup = model;
	cgroup->found_again = true;
	if (!cgroup->filter.depth)
		cgroup->filter.job = cgroup->key;
	cgroup->filter.watched = should_watch(cgroup);
	TABLE_ADD(table->cgroups, key, cgroup);
	DL_APPEND(cgroup->job->cgroups, cgroup);
	return cgroup;
}

static bool is_step(const struct tracked_cgroup *cgroup)
{
	return cgroup->filter.is_slurm && cgroup->filter.depth == 1;
}

static void open_step(struct tracked_cgroup *cgroup, __u64 time)
{
	struct tracked_job *job = cgroup->job;

	if (cgroup->open_step && job->phase != ENDED)
		return;
	notice_new_run(job, time);
	job->steps += !cgroup->open_step;
	cgroup->open_step = true;
	job->last_step_began = time;
	job->deserted = false;
	job->had_lasting_step |= cgroup->step == STEP_BATCH || cgroup->step == STEP_EXTERN;
}

static void close_step(struct tracked_cgroup *cgroup, __u64 time)
{
	struct tracked_job *job = cgroup->job;

	if (!cgroup->open_step)
		return;
	cgroup->open_step = false;
	if (!--job->steps)
		job->emptied = time;
	if (job->interest == UNDECIDED ||
	    (job_wants_step(job, cgroup->step) && !job_wants_step(job, NO_STEP)))
		*APPEND(job->past_steps, job->past_step_count) = cgroup->step;
}

/* A directory that was left behind is not made again, so slurmstepd's coming and going count too.
 */
static void change_step(const struct tracked_cgroup *within, __u64 time,
			void (*change)(struct tracked_cgroup *, __u64))
{
	struct tracked_cgroup *cgroup;

	DL_FOREACH (within->job->cgroups, cgroup)
		if (is_step(cgroup) && cgroup->step == within->step)
			change(cgroup, time);
}

void job_abandon_step(struct tracked_job *job, __u32 step, __u64 time)
{
	change_step(&(struct tracked_cgroup){.job = job, .step = step}, time, close_step);
}

static struct tracked_cgroup *add_cgroup(struct job_table *table, __u64 key, __u64 parent_key,
					 const char *name, const char *path, __u64 time)
{
	struct tracked_cgroup *parent = job_table_find(table, parent_key);
	struct tracked_cgroup cgroup = {.key = key, .step = NO_STEP, .filter.is_slurm = true};
	__u32 id;

	if (parent) {
		cgroup.job = parent->job;
		cgroup.step = parent->step;
		cgroup.path = parent->path ? formatted("%s/%s", parent->path, name) : NULL;
		cgroup.filter = child_cgroup(parent->filter, !strcmp(name, "slurm"));
	} else if (layout_parse_job(name, &id)) {
		cgroup.job = job_named(table, name, path, id ? id : NO_JOB, time);
	} else {
		return NULL;
	}
	if (!parent)
		notice_new_run(cgroup.job, time);
	if (is_step(&cgroup)) {
		cgroup.step = layout_parse_step(name);
		open_step(&cgroup, time);
	}
	return attach_cgroup(table, cgroup);
}

static void read_losses(struct job_table *table, struct tracked_cgroup *cgroup)
{
	__u64 totals[LOSS_COUNT];

	if (cgroup->filter.depth || !probes_read_job_losses(table->probes, cgroup->key, totals))
		return;
	if (!cgroup->losses_read)
		cgroup->losses_read = allocate(sizeof(totals));
	for (int loss = 0; loss < LOSS_COUNT; loss++)
		cgroup->job->losses[loss] += totals[loss] - cgroup->losses_read[loss];
	memcpy(cgroup->losses_read, totals, sizeof(totals));
}

void job_table_read_losses(struct job_table *table, struct tracked_job *job)
{
	struct tracked_cgroup *cgroup;

	DL_FOREACH (job->cgroups, cgroup)
		read_losses(table, cgroup);
}

static void remove_cgroup(struct job_table *table, struct tracked_cgroup *cgroup, __u64 time)
{
	struct tracked_job *job = cgroup->job;

	close_step(cgroup, time);
	read_losses(table, cgroup);
	if (cgroup->losses_read)
		probes_forget_job_losses(table->probes, cgroup->key);
	free(cgroup->losses_read);
	DL_DELETE(job->cgroups, cgroup);
	TABLE_DELETE(table->cgroups, cgroup);
	free(cgroup->path);
	free(cgroup);
}

static void meet_daemon(struct tracked_job *job, __u32 pid, const char *title)
{
	__u32 id;

	if (job->id != NO_JOB)
		return;
	id = layout_parse_title(title);
	if (!id)
		id = layout_job_of_daemon(pid);
	if (id)
		job->id = id;
	job->daemon_pid = pid;
}

void job_table_apply(struct job_table *table, const struct record_cgroup *record)
{
	struct tracked_cgroup *cgroup = job_table_find(table, record->key);

	if (record->header.type == RECORD_CGROUP_MADE) {
		char path[sizeof(record->above) + 2];

		(void)snprintf(path, sizeof(path), "/%s/%s", record->above[1], record->above[0]);
		if (!cgroup)
			cgroup = add_cgroup(table, record->key, record->parent, record->text, path,
					    record->header.time);
		if (cgroup)
			update_filter(table, cgroup);
		else
			probes_remove_cgroup(table->probes, record->key);
	} else if (cgroup && record->header.type == RECORD_CGROUP_ENTERED) {
		meet_daemon(cgroup->job, record->header.pid, record->text);
		change_step(cgroup, record->header.time, open_step);
	} else if (cgroup && record->header.type == RECORD_CGROUP_ABANDONED) {
		change_step(cgroup, record->header.time, close_step);
	} else if (cgroup) {
		remove_cgroup(table, cgroup, record->header.time);
	}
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
			if (!cgroup->filter.holds_tasks || is_step(cgroup))
				job->appeared = min_u64(job->appeared, start_of_daemon(pids[i]));
		}
		if (!cgroup->filter.holds_tasks && cgroup->filter.depth == 2)
			meet_daemon(job, pids[i], "");
	}
	free(pids);
}

static void visit_found(const struct found_cgroup *found, void *context)
{
	struct job_table *table = context;
	struct tracked_cgroup *cgroup = job_table_find(table, found->key);
	struct stat status;

	if (!cgroup) {
		cgroup = add_cgroup(table, found->key, found->parent, found->name, found->path,
				    now());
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
		remove_cgroup(table, cgroup, now());
	}
}

struct tracked_job *job_table_add_own(struct job_table *table, __u64 key, const char *path)
{
	struct tracked_job *job = add_job(table, "", 0, now());
	struct tracked_cgroup model = {
		.key = key,
		.job = job,
		.step = NO_STEP,
		.path = duplicate(path),
		.filter.holds_tasks = true,
	};

	job->interest = WANTED;
	*APPEND(job->wanted_as, job->wanted_as_count) = (struct job_id){.step = NO_STEP};
	probes_add_cgroup(table->probes, key, attach_cgroup(table, model)->filter);
	return job;
}

static void remove_job(struct job_table *table, struct tracked_job *job)
{
	struct tracked_cgroup *cgroup, *next;

	DL_FOREACH_SAFE (job->cgroups, cgroup, next)
		remove_cgroup(table, cgroup, 0);
	TABLE_DELETE(table->jobs, job);
	free(job->wanted_as);
	free(job->past_steps);
	free(job);
}

void job_table_prune(struct job_table *table)
{
	struct tracked_job *job, *next;

	HASH_ITER (hh, table->jobs, job, next)
		if (!job->cgroups && job->interest == UNWANTED && job->phase == NOT_STARTED)
			remove_job(table, job);
}

void job_table_forget_gone(struct job_table *table)
{
	struct tracked_job *job, *next;

	HASH_ITER (hh, table->jobs, job, next)
		if (!job->cgroups && job->phase != LIVE)
			remove_job(table, job);
}

void job_table_free(struct job_table *table)
{
	while (table->jobs)
		remove_job(table, table->jobs);
}
