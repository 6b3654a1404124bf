// SPDX-License-Identifier: GPL-2.0-only
#include "node.h"

#include <stdio.h>

/* These take the place of capture/probes.c and capture/symbols.c. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(readability-non-const-parameter,misc-unused-parameters)

struct probes {
	record_consumer *consume;
	void *context;
	__u64 losses[LOSS_COUNT];
};

struct probes *probes_start(const struct settings *settings, bool verbose, record_consumer *consume,
			    void *context)
{
	struct probes *probes = allocate(sizeof(*probes));

	*probes = (struct probes){.consume = consume, .context = context};
	return probes;
}

void probes_stop(struct probes *probes)
{
	free(probes);
}
void probes_count_loss(struct probes *probes, enum loss loss)
{
	probes->losses[loss]++;
}
void probes_read_losses(struct probes *probes, bool thorough, __u64 totals[LOSS_COUNT])
{
	memcpy(totals, probes->losses, sizeof(probes->losses));
}

/* clang-format off */
size_t probes_drain(struct probes *probes) { return 0; }
__u32 probes_missing_hooks(const struct probes *probes) { return 0; }
void probes_list_interfaces(struct probes *probes) {}
void probes_add_cgroup(struct probes *probes, __u64 key, struct job_cgroup entry) {}
void probes_change_cgroup(struct probes *probes, __u64 key, struct job_cgroup entry) {}
bool probes_has_cgroup(struct probes *probes, __u64 key) { return true; }
void probes_remove_cgroup(struct probes *probes, __u64 key) {}
void probes_set_mount_view(struct probes *probes, __u64 view, __u64 path_start_bits) {}
void probes_forget_mount_view(struct probes *probes, __u64 view) {}
__u64 probes_losses_of_jobs(const struct probes *probes) { return 0; }
bool probes_read_job_losses(struct probes *probes, __u64 key, __u64 totals[LOSS_COUNT]) { return false; }
void probes_forget_job_losses(struct probes *probes, __u64 key) {}
void symbols_open(struct symbols *symbols) {}
void symbols_close(struct symbols *symbols) {}
void symbols_take_crash(struct symbols *symbols, struct record_crash *record) {}
bool symbols_take_answer(struct symbols *symbols, struct record_symbol *answer) { return false; }
/* clang-format on */
// NOLINTEND(readability-non-const-parameter,misc-unused-parameters)

void node_open(struct node *node)
{
	node->stream = (struct stream){0};
	node->time += SECOND;
	lifecycle_open(&node->life, &node->policy, &node->stream, node->time);
	stream_open(&node->stream, &(struct settings){0}, false, node->policy.consume,
		    node->policy.context);
}

void node_close(struct node *node)
{
	stream_close(&node->stream);
	text_free(&node->question);
}

void node_turn(struct node *node)
{
	node->time += MILLISECOND;
	lifecycle_step(&node->life, node->time);
	if (!node->stream.backlog.length)
		stream_tell_losses(&node->stream);
	for_each_job (&node->stream.jobs, job)
		if (lifecycle_is_over(&node->life, job, node->time))
			lifecycle_end(&node->life, job, node->time);
	if (!node->question.length) {
		lifecycle_ask(&node->life, node->time, &node->question);
		node->questions += node->question.length > 0;
	}
}

void node_wait(struct node *node, __u64 ns)
{
	for (__u64 end = node->time + ns; node->time < end; node_turn(node))
		node->time += SECOND;
}

static void send(struct node *node, union record *record)
{
	record->header.time = node->time += MICROSECOND;
	node->stream.probes->consume(node->stream.probes->context, record);
}

static void tell_of_cgroup(struct node *node, int type, __u64 key, __u64 parent, const char *text)
{
	union record record = {
		.cgroup = {.header = make_header(type, sizeof(record.cgroup), 0, NO_JOB),
			   .key = key,
			   .parent = parent}};

	(void)snprintf(record.cgroup.text, sizeof(record.cgroup.text), "%s", text);
	send(node, &record);
}

static __u64 step_key(__u32 key, __u32 step)
{
	return (__u64)key << 40 | (__u64)step << 8 | 1;
}

void make_job(struct node *node, __u32 key, const char *name)
{
	tell_of_cgroup(node, RECORD_CGROUP_MADE, key, 0, name);
}

void remove_job(struct node *node, __u32 key)
{
	tell_of_cgroup(node, RECORD_CGROUP_REMOVED, key, 0, "");
}

void begin_step(struct node *node, __u32 key, __u32 step, __u32 id)
{
	__u64 own = step_key(key, step);
	char *title = formatted("slurmstepd: [%u.0]", id);
	struct text name = {0};

	text_add(&name, "step_");
	text_add_step(&name, step);
	tell_of_cgroup(node, RECORD_CGROUP_MADE, own, key, text_string(&name));
	tell_of_cgroup(node, RECORD_CGROUP_MADE, own + 1, own, "slurm");
	tell_of_cgroup(node, RECORD_CGROUP_ENTERED, own + 1, 0, title);
	text_free(&name);
	free(title);
}

void end_step(struct node *node, __u32 key, __u32 step)
{
	tell_of_cgroup(node, RECORD_CGROUP_REMOVED, step_key(key, step) + 1, 0, "");
	tell_of_cgroup(node, RECORD_CGROUP_REMOVED, step_key(key, step), 0, "");
}

void act(struct node *node, __u32 key, __u32 step, __u32 pid)
{
	union record record = {.header =
				       make_header(RECORD_ADOPT, sizeof(record.header), 0, NO_JOB)};

	record.header.cgroup = step_key(key, step);
	record.header.watched = true;
	record.header.pid = pid;
	send(node, &record);
}

void end_script(struct node *node, __u32 key)
{
	union record record = {
		.exit = {.header = make_header(RECORD_EXIT, sizeof(record.exit), 0, NO_JOB),
			 .parentage = PARENTAGE_TASK}};

	record.header.cgroup = step_key(key, STEP_BATCH);
	record.header.watched = true;
	send(node, &record);
}

void lose_event(struct node *node)
{
	probes_count_loss(node->stream.probes, LOSS_RING);
}

struct job_part part_of(__u32 id, __u32 restarts, const char *state)
{
	return (struct job_part){
		.raw_id = id,
		.restarts = restarts,
		.state = !strcmp(state, "PENDING")   ? PART_PENDING
			 : !strcmp(state, "RUNNING") ? PART_HERE
						     : PART_FINISHED,
		.slurm_state = (char *)state,
		.wait_status = UNKNOWN,
		.nodes = "n1",
	};
}

static void close_question(struct node *node, const struct squeue_answer *answer)
{
	lifecycle_take_answer(&node->life, node->time, answer);
	node->question.length = 0;
	node_turn(node);
}

void answer(struct node *node, struct job_part *parts, size_t count)
{
	close_question(node, &(struct squeue_answer){parts, count});
}

void fail_to_answer(struct node *node)
{
	close_question(node, NULL);
}
