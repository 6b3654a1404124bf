// SPDX-License-Identifier: GPL-2.0-only
#include "output/report.h"

#include "output/formats.h"
#include "record/hooks.h"
#include "record/values.h"

#include <json-c/json.h>
#include <stdlib.h>
#include <sys/wait.h>

/* Takes the text over. */
static json_object *string_of(struct text *text)
{
	json_object *string = json_object_new_string(text_string(text));

	text_free(text);
	return string;
}

static json_object *date_string(__u64 time)
{
	struct text text = {0};

	text_add_cell(&text, &(struct column){.type = CELL_TIME}, &time, "");
	return string_of(&text);
}

static void put_number(json_object *object, const char *key, __u64 number)
{
	if (number == UNKNOWN)
		json_object_object_add(object, key, NULL);
	else
		json_put(object, key, json_object_new_uint64(number));
}

static void put_seconds(json_object *object, const char *key, __u64 ns)
{
	char *digits = formatted("%.3f", (double)ns / SECOND);

	if (ns == UNKNOWN)
		json_object_object_add(object, key, NULL);
	else
		json_put(object, key, json_object_new_double_s((double)ns / SECOND, digits));
	free(digits);
}

static json_object *json_of_node(const struct job_summary *summary)
{
	json_object *node = or_out_of_memory(json_object_new_object()), *hooks;

	json_put(node, "node", json_of_name(summary->of.node));
	put_number(node, "limit", summary->peaks.limit);
	put_number(node, "request", summary->peaks.request);
	put_number(node, "peak", summary->peaks.at_least);
	put_number(node, "peak_anon", summary->peaks.anon);
	put_number(node, "peak_shmem", summary->peaks.shmem);
	put_number(node, "peak_swap", summary->peaks.swap);
	put_seconds(node, "cpu", summary->cpu);
	json_put(node, "joined_late", json_object_new_boolean(summary->joined_late));
	json_put(node, "cut_short", json_object_new_boolean(summary->cut_short));
	hooks = json_put(node, "missing_hooks", json_object_new_array());
	for (int hook = 0; hook < HOOK_COUNT; hook++)
		if (summary->of.facts->start.missing_hooks & HOOK_BIT(hook))
			json_append(hooks, json_object_new_string(optional_hooks[hook].name));
	return node;
}

static json_object *json_of_finding(const struct finding *finding)
{
	json_object *object = or_out_of_memory(json_object_new_object());
	json_object *nodes, *evidence, *processes;

	json_put(object, "code", json_object_new_string(finding_codes[finding->code]));
	json_put(object, "severity", json_object_new_string(severity_names[finding->severity]));
	json_put(object, "time", date_string(finding->time));
	json_put(object, "message", json_object_new_string(finding->message.bytes));
	json_put(object, "advice", json_object_new_string(finding->advice.bytes));
	json_put(object, "doubtful", json_object_new_boolean(finding->is_doubtful));
	json_put(object, "quote", json_object_new_string(finding->quote.bytes));
	json_put(object, "stderr", json_object_new_string(finding->stderr_tail.bytes));
	nodes = json_put(object, "nodes", json_object_new_array());
	for (size_t i = 0; i < finding->node_count; i++)
		json_append(nodes, json_of_name(finding->nodes[i]));
	evidence = json_put(object, "evidence", json_object_new_array());
	for (size_t i = 0; i < finding->evidence_count; i++)
		json_append(evidence,
			    json_of_row(columns_of(ROW_EVENT), &finding->evidence[i].event));
	processes = json_put(object, "processes", json_object_new_array());
	for (size_t i = 0; i < finding->process_count; i++) {
		json_object *process = json_append(processes, json_object_new_object());

		json_put(process, "node", json_of_name(finding->processes[i].node));
		put_number(process, "pid", finding->processes[i].pid);
	}
	return object;
}

static void put_string(json_object *object, const char *key, const char *raw)
{
	if (*raw)
		json_put(object, key, json_of_name(raw));
	else
		json_object_object_add(object, key, NULL);
}

static void put_request(json_object *job, const struct report *report)
{
	static const char *const units[] = {"", "node", "cpu", "either"};
	static const struct record_allocation unknown;
	const struct record_allocation *allocation =
		report->allocation ? report->allocation : &unknown;
	const struct job_request *request = &allocation->request;
	json_object *asked;
	struct text text = {0};

	put_string(job, "name", request->name);
	put_string(job, "user", request->user);
	put_number(job, "array_job", request->array_job ? request->array_job : UNKNOWN);
	put_number(job, "array_task", request->array_job ? request->array_task : UNKNOWN);
	json_put(job, "started", date_string(report->started));
	text_add_identity(&text, report);
	json_put(job, "description", string_of(&text));
	asked = json_put(job, "request", json_object_new_object());
	put_number(asked, "nodes", allocation->node_count ? allocation->node_count : UNKNOWN);
	put_number(asked, "cpus", allocation->cpus ? allocation->cpus : UNKNOWN);
	put_number(asked, "memory", request->memory ? request->memory : UNKNOWN);
	put_string(asked, "memory_per", units[request->memory_unit % ARRAY_SIZE(units)]);
	put_number(asked, "seconds", request->time_limit ? request->time_limit / SECOND : UNKNOWN);
}

static void put_end(json_object *job, const struct job_end *end)
{
	struct text signal = {0};

	put_string(job, "state", end->state);
	put_number(job, "exit_status",
		   end->status == UNKNOWN ? UNKNOWN : (__u64)shell_status(end->status));
	if (end->status != UNKNOWN && WIFSIGNALED((int)end->status))
		text_add_status(&signal, end->status);
	put_string(job, "exit_signal", text_string(&signal));
	text_free(&signal);
}

json_object *json_of_report(const struct report *report)
{
	json_object *job = or_out_of_memory(json_object_new_object());
	json_object *nodes, *findings;
	struct text text = {0};

	text_add_number(&text, report->job, 1);
	json_put(job, "job", string_of(&text));
	text_add_job_id(&text, &report->id);
	json_put(job, "jobid", string_of(&text));
	put_number(job, "run", report->run);
	put_request(job, report);
	json_put(job, "outcome", json_object_new_string(outcome_names[report->outcome]));
	put_end(job, &report->end);
	put_seconds(job, "elapsed", report->elapsed);
	put_seconds(job, "cpu", report->cpu);
	put_seconds(job, "idle", report->idle);
	text_add_headline(&text, report);
	text_add_format(&text, "%s%s", report->verdict.length ? " " : "", report->verdict.bytes);
	json_put(job, "verdict", string_of(&text));
	json_put(job, "complete", json_object_new_boolean(report->complete));
	put_number(job, "lost_events", report->lost_events);
	json_object_object_add(job, "suggested_mem", NULL);
	if (report->suggested_mem != UNKNOWN) {
		text_add_mem(&text, report->suggested_mem);
		json_put(job, "suggested_mem", string_of(&text));
	}
	json_put(job, "missing_nodes", json_of_name(report->missing_nodes.bytes));
	nodes = json_put(job, "nodes", json_object_new_array());
	for (size_t i = 0; i < report->node_count; i++)
		json_append(nodes, json_of_node(report->nodes[i]));
	findings = json_put(job, "findings", json_object_new_array());
	for (size_t i = 0; i < report->finding_count; i++)
		json_append(findings, json_of_finding(&report->findings[i]));
	return job;
}
