// SPDX-License-Identifier: GPL-2.0-only
#include "output/perfetto.h"

#include "base/tables.h"
#include "output/formats.h"

#include <json-c/json.h>

/*
 * A trace has one space of pids. The first node's processes keep their own; each further node's
 * are moved up. Above each node's real pids lie its jobs, which hold the segments and counters.
 */
#define PID_BITS 22
#define NODES_APART 256

struct trace_job {
	char *key;
	__u64 pid_base;
	__u64 pid;
	__u64 start;
	__u64 latest;
	UT_hash_handle hh;
};

static json_object *begin(const char *phase, const char *raw_name, __u64 pid, __u64 time)
{
	json_object *event = or_out_of_memory(json_object_new_object());
	char *name = escaped(raw_name);

	json_put(event, "ph", json_object_new_string(phase));
	json_put(event, "name", json_object_new_string(name));
	json_put(event, "pid", json_object_new_uint64(pid));
	json_put(event, "tid", json_object_new_uint64(pid));
	json_put(event, "ts", json_object_new_uint64(time / MICROSECOND));
	free(name);
	return event;
}

static void send(struct trace *trace, json_object *event, json_object *arguments)
{
	if (arguments)
		json_put(event, "args", arguments);
	text_add(trace->out, trace->events++ ? ",\n" : "\n");
	text_add_json(trace->out, event);
}

/* Takes the name over. */
static void name_process(struct trace *trace, __u64 pid, char *name)
{
	json_object *arguments = or_out_of_memory(json_object_new_object());
	char *safe = escaped(name);

	json_put(arguments, "name", json_object_new_string(safe));
	send(trace, begin("M", "process_name", pid, 0), arguments);
	free(safe);
	free(name);
}

static __u64 pid_base_of(const struct trace *trace, const char *node)
{
	__u64 highest = 0;

	for (const struct trace_job *job = trace->jobs; job; job = job->hh.next) {
		if (!strcmp(strchr(job->key, '@') + 1, node))
			return job->pid_base;
		highest = max_u64(highest, (job->pid_base >> (PID_BITS + 1)) + 1);
	}
	return highest % NODES_APART << (PID_BITS + 1);
}

static struct trace_job *job_of(struct trace *trace, const struct row_job *of)
{
	char *key = formatted("%llu.%llu.%llu@%s", of->job, of->run, of->instance, of->node);
	struct trace_job *job;

	HASH_FIND_STR(trace->jobs, key, job);
	if (job) {
		free(key);
		return job;
	}
	job = allocate(sizeof(*job));
	job->key = key;
	job->pid_base = pid_base_of(trace, of->node);
	job->pid = job->pid_base + (1 << PID_BITS) + HASH_COUNT(trace->jobs);
	HASH_ADD_KEYPTR(hh, trace->jobs, key, strlen(key), job);
	name_process(trace, job->pid, formatted("job %llu on %s", of->job, of->node));
	return job;
}

/* What was not seen to start or end reaches as far as the job's events do. */
static __u64 start_or(const struct trace_job *job, __u64 time)
{
	return time == UNKNOWN ? job->start : time;
}

static __u64 end_or(const struct trace_job *job, __u64 time)
{
	return time == UNKNOWN ? job->latest : time;
}

static void send_async(struct trace *trace, const char *phase, const char *category,
		       const char *name, __u64 pid, __u64 id, __u64 time, json_object *arguments)
{
	json_object *event = begin(phase, name, pid, time);
	char *text = formatted("0x%llx", id);

	json_put(event, "cat", json_object_new_string(category));
	json_put(json_put(event, "id2", json_object_new_object()), "local",
		 json_object_new_string(text));
	send(trace, event, arguments);
	free(text);
}

static void put_segment(struct trace *trace, const struct trace_job *job,
			const struct segment_row *row)
{
	__u64 end = end_or(job, row->freed);

	send_async(trace, "b", "segment", row->name, job->pid, row->segment,
		   start_or(job, row->created), json_of_row(columns_of(ROW_SEGMENT), row));
	if (row->unlinked != UNKNOWN) {
		send_async(trace, "b", "segment", "deleted but held", job->pid, row->segment,
			   row->unlinked, NULL);
		send_async(trace, "e", "segment", "deleted but held", job->pid, row->segment, end,
			   NULL);
	}
	send_async(trace, "e", "segment", row->name, job->pid, row->segment, end, NULL);
}

static void put_connection(struct trace *trace, const struct trace_job *job,
			   const struct connection_row *row)
{
	__u64 pid = job->pid_base + row->process.pid, id = trace->events,
	      start = start_or(job, row->started);
	struct text name = {0};

	text_add(&name, "connect ");
	text_add_endpoint(&name, &row->remote);
	text_add(&name, row->error ? " " : "");
	text_add_errno(&name, row->error);
	send_async(trace, "b", "connect", text_string(&name), pid, id, start,
		   json_of_row(columns_of(ROW_CONNECTION), row));
	send_async(trace, "e", "connect", text_string(&name), pid, id,
		   row->duration == UNKNOWN ? job->latest : start + row->duration, NULL);
	text_free(&name);
}

static void put_process(struct trace *trace, const struct trace_job *job,
			const struct process_row *row)
{
	__u64 pid = job->pid_base + row->process.pid, start = start_or(job, row->started);
	__u64 end = max_u64(end_or(job, row->ended), start);
	json_object *event = begin("X", row->process.comm, pid, start);

	json_put(event, "dur", json_object_new_uint64(end / MICROSECOND - start / MICROSECOND));
	send(trace, event, json_of_row(columns_of(ROW_PROCESS), row));
	name_process(trace, pid, formatted("%s on %s", row->process.comm, row->of.node));
}

static void put_memory(struct trace *trace, const struct trace_job *job,
		       const struct memory_row *row)
{
	const struct {
		const char *name;
		__u64 bytes;
	} counters[] = {
		{"private", row->use.anon},
		{"shared, named",
		 row->use.shmem == UNKNOWN ? UNKNOWN : row->use.shmem - row->shmem_deleted},
		{"shared, deleted but held", row->shmem_deleted},
		{"limit", row->use.limit},
	};
	json_object *values = or_out_of_memory(json_object_new_object());

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		if (counters[i].bytes != UNKNOWN)
			json_put(values, counters[i].name,
				 json_object_new_uint64(counters[i].bytes));
	send(trace, begin("C", "memory", job->pid, row->time), values);
}

static void put_event(struct trace *trace, struct trace_job *job, const struct event *event)
{
	bool is_own = event->process.pid != UNKNOWN && event->actor_job == UNKNOWN;

	if (!job->start)
		job->start = event->time;
	if (event->type == EVENT_LOST || (event_is_failure(event) && event->type != EVENT_CONNECT))
		send(trace,
		     begin("i", event->event,
			   is_own ? job->pid_base + event->process.pid : job->pid, event->time),
		     json_of_row(columns_of(ROW_EVENT), event));
}

void trace_begin(struct trace *trace)
{
	text_add(trace->out, "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[");
}

void trace_put(struct trace *trace, enum row_kind kind, const void *row)
{
	struct trace_job *job = job_of(trace, row);

	job->latest = max_u64(job->latest, *((const struct row_job *)row)->facts->time);
	if (kind == ROW_EVENT)
		put_event(trace, job, row);
	else if (kind == ROW_SEGMENT)
		put_segment(trace, job, row);
	else if (kind == ROW_CONNECTION)
		put_connection(trace, job, row);
	else if (kind == ROW_PROCESS)
		put_process(trace, job, row);
	else if (kind == ROW_MEMORY)
		put_memory(trace, job, row);
}

void trace_put_report(struct trace *trace, const struct report *report)
{
	for (size_t i = 0; i < report->finding_count; i++) {
		const struct finding *finding = &report->findings[i];
		const struct row_job of = {finding->nodes[0], report->job, report->run, NULL,
					   report->nodes[0]->of.instance};
		char *name = formatted("%s: %s", severity_names[finding->severity],
				       finding_codes[finding->code]);
		json_object *event = begin("i", name, job_of(trace, &of)->pid, finding->time);
		json_object *words = or_out_of_memory(json_object_new_object());

		json_put(event, "cat", json_object_new_string("finding"));
		json_put(words, "message", json_object_new_string(finding->message.bytes));
		json_put(words, "advice", json_object_new_string(finding->advice.bytes));
		send(trace, event, words);
		free(name);
	}
}

void trace_end(struct trace *trace)
{
	text_add(trace->out, "\n]}\n");
	while (trace->jobs) {
		struct trace_job *job = trace->jobs;

		TABLE_DELETE(trace->jobs, job);
		free(job->key);
		free(job);
	}
}
