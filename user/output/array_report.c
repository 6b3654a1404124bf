// SPDX-License-Identifier: GPL-2.0-only
#include "output/array_report.h"

#include "base/hostlist.h"
#include "base/tables.h"
#include "findings/likeness.h"
#include "findings/words.h"
#include "output/formats.h"
#include "output/report.h"
#include "output/wrap.h"

#include <json-c/json.h>
#include <stdio.h>

#define MOST_FINDINGS_SHOWN 10
/* Of a list of tasks: within a line of words, and on one of its own. */
#define SHORT_LIST 24
#define LONG_LIST 200

struct task_finding {
	enum severity severity;
	char *title;
	char *likeness;
	struct text body;
};

struct task {
	__u32 number;
	__u64 run;
	char name[16];	    /* _4 */
	const char *result; /* its cause, or else its outcome */
	struct task_finding *findings;
	size_t finding_count;
	__u64 suggested_mem;
	char *memory_option; /* NULL unless it lacked memory */
	bool is_incomplete;
};

struct array_report {
	__u32 number;
	__u32 owner;
	struct task *tasks;
	size_t count;
	__u64 started;
	struct text identity;
	struct text first_report;
	struct array_report *prev, *next;
};

/* The tasks that have one result, or alike findings. */
struct group {
	const char *key;
	const char **names;
	size_t count;
	const struct task *example;
	const struct task_finding *finding;
	UT_hash_handle hh;
};

static void add_task_finding(struct task *task, const struct finding *finding, size_t width)
{
	struct task_finding *kept = APPEND(task->findings, task->finding_count);
	struct finding shown = *finding;

	/* More memory is advised once, at the end. */
	if (finding->memory_option && finding->severity != NOTE) {
		shown.advice.length = finding->memory_advice;
		if (!task->memory_option)
			task->memory_option = duplicate(finding->memory_option);
	}
	*kept = (struct task_finding){
		.severity = finding->severity,
		.title = formatted("%s: %s", finding_title(finding), finding_codes[finding->code]),
		.likeness = likeness_of(finding),
	};
	text_add_finding_body(&kept->body, &shown, width);
}

static struct task task_of(const struct report *report, size_t width)
{
	const struct finding *cause = report_cause(report);
	struct task task = {
		.number = report->id.array_task,
		.run = report->run,
		.result = cause ? finding_codes[cause->code] : outcome_names[report->outcome],
		.suggested_mem = report->suggested_mem,
		.is_incomplete = !report->complete && report->outcome != OUTCOME_RUNNING,
	};

	(void)snprintf(task.name, sizeof(task.name), "_%u", task.number);
	if (report->outcome == OUTCOME_FAILED && !cause) {
		struct task_finding *kept = APPEND(task.findings, task.finding_count);

		*kept = (struct task_finding){CAUSE, duplicate("Failed"), duplicate(""), {0}};
		text_add_paragraph(&kept->body, "  ", report->verdict.bytes, width, true);
	}
	/* Advice to ask for less is shown only where the largest task's is known to suit all. */
	for (size_t i = 0; i < report->finding_count; i++)
		if (report->findings[i].severity != NOTE || report->findings[i].memory_option)
			add_task_finding(&task, &report->findings[i], width);
	return task;
}

static void task_free(struct task *task)
{
	for (size_t i = 0; i < task->finding_count; i++) {
		free(task->findings[i].title);
		free(task->findings[i].likeness);
		text_free(&task->findings[i].body);
	}
	free(task->findings);
	free(task->memory_option);
}

static struct array_report *array_of(struct array_report **arrays, const struct report *report)
{
	struct array_report *array;

	DL_FOREACH (*arrays, array)
		if (array->number == report->id.number &&
		    array->owner == report->allocation->header.uid)
			return array;
	array = allocate(sizeof(*array));
	array->number = report->id.number;
	array->owner = report->allocation->header.uid;
	array->started = NEVER;
	DL_APPEND(*arrays, array);
	return array;
}

bool array_reports_put(struct array_report **arrays, const struct report *report, size_t width)
{
	struct array_report *array;
	struct task *last;

	if (report->id.array_task == NO_PART)
		return false;
	array = array_of(arrays, report);
	last = array->count ? &array->tasks[array->count - 1] : NULL;
	if (last && last->number == report->id.array_task) {
		/* It is of another array that had this id. */
		if (report->run <= last->run)
			return false;
		task_free(last);
		array->count--;
	}
	*APPEND(array->tasks, array->count) = task_of(report, width);
	if (array->count == 1) {
		text_add(&array->first_report, array->first_report.length ? "\n" : "");
		text_add_report(&array->first_report, report, width);
	}
	if (report->started < array->started) {
		array->started = report->started;
		array->identity.length = 0;
		text_add_array_identity(&array->identity, report);
	}
	return true;
}

static struct group *add_to_group(struct group **groups, const char *key, const struct task *task)
{
	struct group *group;

	HASH_FIND_STR(*groups, key, group);
	if (!group) {
		group = allocate(sizeof(*group));
		group->key = key;
		HASH_ADD_KEYPTR(hh, *groups, key, strlen(key), group);
	}
	*APPEND(group->names, group->count) = task->name;
	return group;
}

static void groups_free(struct group *groups)
{
	while (groups) {
		struct group *group = groups;

		TABLE_DELETE(groups, group);
		free(group->names);
		free(group);
	}
}

/* _4 or _[1-3,7] */
static const char *tasks_word(const struct group *group, size_t width)
{
	struct text whole = {0}, fitted = {0};
	const char *word;

	text_add_hosts(&whole, group->names, group->count);
	text_add_fitted(&fitted, text_string(&whole), width);
	word = phrase("%s", text_string(&fitted));
	text_free(&whole);
	text_free(&fitted);
	return word;
}

static int compare_tasks(const void *left, const void *right)
{
	const struct task *a = left, *b = right;

	return (a->number > b->number) - (a->number < b->number);
}

static void add_results(struct text *text, struct array_report *array)
{
	struct group *groups = NULL;
	size_t completed = 0;

	qsort(array->tasks, array->count, sizeof(*array->tasks), compare_tasks);
	for (size_t i = 0; i < array->count; i++)
		if (array->tasks[i].result == outcome_names[OUTCOME_COMPLETED])
			completed++;
		else
			add_to_group(&groups, array->tasks[i].result, &array->tasks[i]);
	text_add_format(text, "%s: ", counted(array->count, "task"));
	if (completed)
		text_add_format(text, "%s completed", count_word(completed));
	for (const struct group *group = groups; group; group = group->hh.next) {
		const char *list = tasks_word(group, LONG_LIST);

		text_add_format(text, "%s%s %s", completed || group != groups ? "; " : "",
				strlen(list) <= SHORT_LIST ? list : count_word(group->count),
				group->key);
	}
	groups_free(groups);
}

static int compare_groups(const struct group *a, const struct group *b)
{
	if (a->finding->severity != b->finding->severity)
		return a->finding->severity < b->finding->severity ? -1 : 1;
	return (a->count < b->count) - (a->count > b->count);
}

static struct group *group_findings(const struct array_report *array)
{
	struct group *groups = NULL;

	for (const struct task *task = array->tasks; task < array->tasks + array->count; task++) {
		for (size_t i = 0; i < task->finding_count; i++) {
			const struct task_finding *finding = &task->findings[i];
			struct group *group = add_to_group(&groups, finding->likeness, task);

			if (!group->example ||
			    (finding->severity == NOTE &&
			     task->suggested_mem > group->example->suggested_mem)) {
				group->example = task;
				group->finding = finding;
			}
		}
	}
	HASH_SORT(groups, compare_groups);
	return groups;
}

static void add_group(struct text *text, const struct group *group)
{
	const char *title = group->finding->title, *list = tasks_word(group, LONG_LIST);
	bool is_short = strlen(list) <= SHORT_LIST;

	if (group->count == 1)
		text_add_format(text, "\n%s in task %s\n", title, list);
	else
		text_add_format(text, "\n%s in %s. In %s:\n", title,
				is_short ? phrase("tasks %s", list) : counted(group->count, "task"),
				group->example->name);
	text_add_bytes(text, group->finding->body.bytes, group->finding->body.length);
	if (!is_short)
		text_add_format(text, "  The tasks: %s\n", list);
}

static void add_findings(struct text *text, const struct array_report *array)
{
	struct group *groups = group_findings(array);
	size_t count = 0;

	for (const struct group *group = groups; group; group = group->hh.next) {
		if ((group->finding->severity == NOTE && group->count < array->count) ||
		    count++ >= MOST_FINDINGS_SHOWN)
			continue;
		add_group(text, group);
	}
	if (count > MOST_FINDINGS_SHOWN)
		text_add_format(text, "\nNot shown: %s, of fewer tasks.\n",
				counted(count - MOST_FINDINGS_SHOWN, "other finding"));
	groups_free(groups);
}

/* The task that lacked memory and needs most; NULL if none lacked any. */
static const struct task *neediest(const struct array_report *array)
{
	const struct task *most = NULL;

	for (const struct task *task = array->tasks; task < array->tasks + array->count; task++)
		if (task->memory_option && task->suggested_mem != UNKNOWN &&
		    (!most || task->suggested_mem > most->suggested_mem))
			most = task;
	return most;
}

/* A task that stopped early might have needed any amount, unless it is known to need more. */
static __u64 suggested_mem(const struct array_report *array)
{
	bool may_leave_out = neediest(array);
	__u64 most = 0;

	for (size_t i = 0; i < array->count; i++)
		if (array->tasks[i].suggested_mem != UNKNOWN || !may_leave_out)
			most = max_u64(most, array->tasks[i].suggested_mem);
	return most;
}

static void add_closing(struct text *text, const struct array_report *array, size_t width)
{
	const struct task *needy = neediest(array), *example = NULL;
	struct text words = {0};
	size_t incomplete = 0;

	for (const struct task *task = array->tasks; task < array->tasks + array->count; task++) {
		incomplete += task->is_incomplete;
		if (!example && task->result != outcome_names[OUTCOME_COMPLETED])
			example = task;
	}
	if (needy)
		text_add_format(&words,
				"The tasks share one #SBATCH line. For all of them, try %s.\n",
				needy->suggested_mem == suggested_mem(array)
					? needy->memory_option
					: phrase("`--mem=%s`", mem_word(suggested_mem(array))));
	if (incomplete)
		text_add_format(&words, "Of %s not all was seen, so a cause may be missing.\n",
				counted(incomplete, "task"));
	text_add_format(&words, "For one task's whole report, give its id, as in `-j %u%s`.",
			array->number, (example ? example : array->tasks)->name);
	text_add_char(text, '\n');
	text_add_paragraphs(text, "", text_string(&words), width, true);
	text_free(&words);
}

void text_add_array_reports(struct text *text, struct array_report *arrays, size_t width,
			    bool follows_others)
{
	struct text line = {0};

	for (struct array_report *array = arrays; array; array = array->next) {
		text_add(text, follows_others || array != arrays ? "\n" : "");
		if (array->count == 1) {
			text_add(text, text_string(&array->first_report));
			continue;
		}
		line.length = 0;
		text_add_format(&line, "Job array %u, ", array->number);
		add_results(&line, array);
		text_add_char(&line, '.');
		text_add_paragraph(text, "", text_string(&line), width, false);
		text_add_paragraph(text, "", text_string(&array->identity), width, false);
		add_findings(text, array);
		add_closing(text, array, width);
	}
	text_free(&line);
}

json_object *json_of_array_reports(struct array_report *arrays)
{
	json_object *list = or_out_of_memory(json_object_new_array());
	struct text results = {0};

	for (struct array_report *array = arrays; array; array = array->next) {
		json_object *object = json_append(list, json_object_new_object());
		__u64 memory = suggested_mem(array);

		results.length = 0;
		add_results(&results, array);
		json_put(object, "array_job", json_object_new_uint64(array->number));
		json_put(object, "tasks", json_object_new_uint64(array->count));
		json_put(object, "summary", json_object_new_string(text_string(&results)));
		json_object_object_add(object, "suggested_mem", NULL);
		if (memory != UNKNOWN)
			json_put(object, "suggested_mem", json_object_new_string(mem_word(memory)));
	}
	text_free(&results);
	return list;
}

void array_reports_free(struct array_report *arrays)
{
	for (struct array_report *array; (array = arrays); free(array)) {
		arrays = array->next;
		for (size_t i = 0; i < array->count; i++)
			task_free(&array->tasks[i]);
		free(array->tasks);
		text_free(&array->identity);
		text_free(&array->first_report);
	}
}
