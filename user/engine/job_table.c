// SPDX-License-Identifier: GPL-2.0-only
#include "engine/job_table.h"

#include "slurm/layout.h"

#include <stdio.h>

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

struct tracked_job *job_table_add(struct job_table *table, const char *name, __u32 id, __u64 time)
{
	struct tracked_job *job = allocate(sizeof(*job));

	(void)snprintf(job->name, sizeof(job->name), "%s", name);
	job->id = id;
	job->appeared = job->emptied = time;
	DL_APPEND(table->jobs, job);
	return job;
}

/* A job that was over, or must have been, and is back has been requeued. */
static struct tracked_job *current_run(struct job_table *table, struct tracked_job *job, __u64 time)
{
	struct tracked_cgroup *cgroup;
	struct tracked_job *next;

	if (job->interest == UNWANTED ||
	    !(job->phase == ENDED || (job->had_lasting_step && !job->steps)))
		return job;
	job_table_read_losses(table, job);
	next = job_table_add(table, job->name, job->id, time);
	next->cgroups = job->cgroups;
	job->cgroups = NULL;
	job->steps = 0;
	DL_FOREACH (next->cgroups, cgroup) {
		cgroup->job = next;
		cgroup->open_step = false;
		update_filter(table, cgroup);
	}
	return next;
}

static struct tracked_job *job_named(struct job_table *table, const struct found_cgroup *directory,
				     __u32 id, __u64 time)
{
	bool is_foreign =
		table->only_node && layout_is_of_other_node(directory->path, table->only_node);
	struct tracked_job *newest = NULL;
	char name[CGROUP_TEXT_SIZE];

	/* The same job may have a part on each. */
	(void)snprintf(name, sizeof(name), "%s%s", is_foreign ? "/" : "", directory->name);
	for_each_job (table, job)
		if (!strcmp(job->name, name) && !(newest && newest->cgroups))
			newest = job;
	newest = newest ? current_run(table, newest, time) : job_table_add(table, name, id, time);
	if (is_foreign)
		newest->interest = UNWANTED;
	return newest;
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

static void open_step(struct tracked_cgroup *cgroup, __u64 time)
{
	struct tracked_job *job = cgroup->job;

	if (cgroup->open_step)
		return;
	cgroup->open_step = true;
	job->steps++;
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

/* A directory that was left behind is not made again, so slurmstepd's entry counts too. */
static void enter_step(struct tracked_job *job, __u32 step, __u64 time)
{
	struct tracked_cgroup *cgroup;

	DL_FOREACH (job->cgroups, cgroup)
		if (cgroup_is_step(cgroup) && cgroup->step == step)
			open_step(cgroup, time);
}

void job_abandon_step(struct tracked_job *job, __u32 step, __u64 time)
{
	struct tracked_cgroup *cgroup;

	DL_FOREACH (job->cgroups, cgroup)
		if (cgroup->step == step)
			close_step(cgroup, time);
}

struct tracked_cgroup *job_table_add_cgroup(struct job_table *table,
					    const struct found_cgroup *found, __u64 time)
{
	struct tracked_cgroup *parent = job_table_find(table, found->parent);
	struct tracked_cgroup cgroup = {
		.key = found->key, .step = NO_STEP, .filter.is_slurm = true};
	__u32 id;

	if (parent) {
		cgroup.job = parent->job;
		cgroup.step = parent->step;
		cgroup.path = parent->path ? formatted("%s/%s", parent->path, found->name) : NULL;
		cgroup.filter = child_cgroup(parent->filter, !strcmp(found->name, "slurm"));
	} else if (layout_parse_job(found->name, &id)) {
		cgroup.job = job_named(table, found, id ? id : NO_JOB, time);
	} else {
		return NULL;
	}
	if (cgroup_is_step(&cgroup)) {
		cgroup.job = current_run(table, cgroup.job, time);
		cgroup.step = layout_parse_step(found->name);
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

void job_table_remove_cgroup(struct job_table *table, struct tracked_cgroup *cgroup, __u64 time)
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

static void on_made(struct job_table *table, const struct record_cgroup *record)
{
	struct tracked_cgroup *cgroup = job_table_find(table, record->key);
	char path[sizeof(record->above) + 2];
	struct found_cgroup found = {record->key, record->parent, record->text, path};

	(void)snprintf(path, sizeof(path), "/%s/%s", record->above[1], record->above[0]);
	if (!cgroup)
		cgroup = job_table_add_cgroup(table, &found, record->header.time);
	if (cgroup)
		update_filter(table, cgroup);
	else
		probes_remove_cgroup(table->probes, record->key);
}

void job_table_apply(struct job_table *table, const struct record_cgroup *record)
{
	struct tracked_cgroup *cgroup = job_table_find(table, record->key);
	__u64 time = record->header.time;

	if (record->header.type == RECORD_CGROUP_MADE) {
		on_made(table, record);
	} else if (cgroup && record->header.type == RECORD_CGROUP_ENTERED) {
		struct tracked_job *job = current_run(table, cgroup->job, time);
		__u32 id = layout_parse_title(record->text);

		job->id = job->id == NO_JOB && id ? id : job->id;
		job->daemon_pid = record->header.pid;
		enter_step(job, cgroup->step, time);
	} else if (cgroup && record->header.type == RECORD_CGROUP_ABANDONED) {
		job_abandon_step(cgroup->job, cgroup->step, time);
	} else if (cgroup) {
		job_table_remove_cgroup(table, cgroup, time);
	}
}

struct tracked_job *job_table_add_own(struct job_table *table, __u64 key, const char *path,
				      __u64 time)
{
	struct tracked_job *job = job_table_add(table, "", 0, time);
	struct tracked_cgroup model = {
		.key = key,
		.job = job,
		.step = NO_STEP,
		.path = duplicate(path),
		.filter.holds_tasks = true,
	};

	job->had_lasting_step = true;
	open_step(&model, time);
	probes_add_cgroup(table->probes, key, attach_cgroup(table, model)->filter);
	return job;
}

void job_table_remove(struct job_table *table, struct tracked_job *job)
{
	struct tracked_cgroup *cgroup, *next;

	DL_FOREACH_SAFE (job->cgroups, cgroup, next)
		job_table_remove_cgroup(table, cgroup, 0);
	DL_DELETE(table->jobs, job);
	free(job->wanted_as);
	free(job->past_steps);
	free(job);
}

void job_table_free(struct job_table *table)
{
	while (table->jobs)
		job_table_remove(table, table->jobs);
}
