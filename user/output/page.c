// SPDX-License-Identifier: GPL-2.0-only
#include "output/page.h"

#include "base/hostlist.h"
#include "base/tables.h"
#include "output/formats.h"
#include "output/page_node.h"
#include "output/report.h"

#include <json-c/json.h>

/* For the rows of all nodes of all jobs. Each job's first node has its rows even beyond it. */
#define MOST_BYTES (3 << 20)
#define DATA_MARK "\"the data\""

static const char shell[] = {
#include "page.inc"
	0};

/* The order in which nodes get room. */
enum priority { CITED_BY_REPORT, FIRST_OF_ITS_KIND, LIKE_ANOTHER };

struct node {
	const char *name;
	struct page_node *rows;
	size_t citation; /* 1 for the first node that the report cites; 0 if it does not */
	enum priority priority;
	size_t kind;
	UT_hash_handle hh;
};

/* Nodes that are alike. */
struct kind {
	__u64 likeness;
	size_t number;
	const char **names;
	size_t count;
	UT_hash_handle hh;
};

struct job {
	struct {
		__u64 job, run, instance;
	} key;
	struct text report;
	int utc_offset;
	struct page_job_totals totals;
	struct node *nodes;
	size_t citations;
	UT_hash_handle hh;
};

struct page {
	struct job *jobs;
};

struct page *page_new(void)
{
	return allocate(sizeof(struct page));
}

static struct job *job_of(struct page *page, const struct row_job *of)
{
	struct job *job;
	typeof(job->key) key = {of->job, of->run, of->instance};

	TABLE_FIND(page->jobs, key, job);
	if (!job) {
		job = allocate(sizeof(*job));
		job->key = key;
		job->totals.origin = *of->facts->time;
		TABLE_ADD(page->jobs, key, job);
	}
	return job;
}

void page_put(struct page *page, enum row_kind kind, const void *row)
{
	const struct row_job *of = row;
	struct job *job = job_of(page, of);
	struct node *node;

	HASH_FIND_STR(job->nodes, of->node, node);
	if (!node) {
		node = allocate(sizeof(*node));
		node->name = of->node;
		node->rows = page_node_new(&job->totals);
		HASH_ADD_KEYPTR(hh, job->nodes, node->name, strlen(node->name), node);
	}
	page_node_put(node->rows, kind, row);
}

static void cite(struct job *job, const char *name)
{
	struct node *node;

	HASH_FIND_STR(job->nodes, name, node);
	if (node && !node->citation)
		node->citation = ++job->citations;
}

static void put_finding(struct job *job, json_object *object, const struct finding *finding)
{
	json_object *evidence = json_object_object_get(object, "evidence");

	json_put(object, "title", json_object_new_string(finding_title(finding)));
	if (finding->severity != NOTE)
		cite(job, finding->nodes[0]);
	for (size_t i = 0; i < finding->evidence_count; i++) {
		json_put_description(json_object_array_get_idx(evidence, i),
				     &finding->evidence[i].event);
		cite(job, finding->evidence[i].event.of.node);
	}
}

/* The report as --json gives it, and the words that the page would else have to make again. */
void page_put_report(struct page *page, const struct report *report)
{
	struct job *job = job_of(page, &report->nodes[0]->of);
	json_object *object = json_of_report(report);
	json_object *findings = json_object_object_get(object, "findings");
	struct text headline = {0};

	text_add_headline(&headline, report);
	json_put(object, "headline", json_object_new_string(text_string(&headline)));
	json_put(object, "all_went_well", json_object_new_boolean(report->all_went_well));
	if (report->first_failure) {
		json_put_description(
			json_put(object, "first_failure",
				 json_of_row(columns_of(ROW_EVENT), report->first_failure)),
			report->first_failure);
		cite(job, report->first_failure->of.node);
	}
	for (size_t i = 0; i < report->finding_count; i++)
		put_finding(job, json_object_array_get_idx(findings, i), &report->findings[i]);
	job->utc_offset = report->nodes[0]->of.facts->start.utc_offset;
	job->report.length = 0;
	text_add_json(&job->report, object);
	text_free(&headline);
}

static int compare_nodes(const struct node *a, const struct node *b)
{
	if (a->priority != b->priority)
		return a->priority < b->priority ? -1 : 1;
	if (a->citation != b->citation)
		return a->citation < b->citation ? -1 : 1;
	return strverscmp(a->name, b->name);
}

static struct kind *find_kinds(struct job *job)
{
	struct kind *kinds = NULL, *kind;

	HASH_SORT(job->nodes, compare_nodes);
	for (struct node *node = job->nodes; node; node = node->hh.next) {
		__u64 likeness = page_node_likeness(node->rows);

		if (node->citation)
			continue;
		TABLE_FIND(kinds, likeness, kind);
		node->priority = kind ? LIKE_ANOTHER : FIRST_OF_ITS_KIND;
		if (!kind) {
			kind = allocate(sizeof(*kind));
			kind->likeness = likeness;
			kind->number = HASH_COUNT(kinds) + 1;
			TABLE_ADD(kinds, likeness, kind);
		}
		node->kind = kind->number;
		*APPEND(kind->names, kind->count) = node->name;
	}
	HASH_SORT(job->nodes, compare_nodes);
	return kinds;
}

/* As host lists, after one for the nodes that have no kind. Frees them. */
static void add_kinds(struct text *text, struct kind *kinds)
{
	struct text hosts = {0};

	text_add(text, "\"\"");
	while (kinds) {
		struct kind *kind = kinds;

		hosts.length = 0;
		text_add_hosts(&hosts, kind->names, kind->count);
		text_add_char(text, ',');
		text_add_json(text, json_of_name(text_string(&hosts)));
		TABLE_DELETE(kinds, kind);
		free(kind->names);
		free(kind);
	}
	text_free(&hosts);
}

static void add_nodes(struct text *text, struct job *job, size_t room)
{
	size_t start = text->length;
	bool is_full = false;

	for (struct node *node = job->nodes; node; node = node->hh.next) {
		size_t before;

		text_add_format(text, "%s{\"kind\":%zu,\"name\":", node == job->nodes ? "" : ",\n",
				node->kind);
		text_add_json(text, json_of_name(node->name));
		text_add_char(text, ',');
		before = text->length;
		text_add_page_node(text, node->rows, !is_full);
		if (!is_full && node != job->nodes && text->length - start > room) {
			is_full = true;
			text->length = before;
			text_add_page_node(text, node->rows, false);
		}
		text_add_char(text, '}');
	}
}

static void add_job(struct text *text, struct job *job, size_t room)
{
	text_add_format(text, "{\"report\":%s,\"utc_offset\":%d,\"origin\":%llu,\"kinds\":[",
			text_string(&job->report), job->utc_offset,
			job->totals.origin / MICROSECOND);
	add_kinds(text, find_kinds(job));
	text_add(text, "],\"nodes\":[");
	add_nodes(text, job, room);
	text_add(text, "]}");
}

static void job_free(struct job *job)
{
	while (job->nodes) {
		struct node *node = job->nodes;

		TABLE_DELETE(job->nodes, node);
		page_node_free(node->rows);
		free(node);
	}
	text_free(&job->report);
	free(job);
}

void text_add_page(struct text *text, struct page *page)
{
	const char *mark = strstr(shell, DATA_MARK);
	size_t room = MOST_BYTES / max_u64(HASH_COUNT(page->jobs), 1);
	struct text data = {0};

	while (page->jobs) {
		struct job *job = page->jobs;

		if (job->report.length) {
			text_add(&data, data.length ? ",\n" : "");
			add_job(&data, job, room);
		}
		TABLE_DELETE(page->jobs, job);
		job_free(job);
	}
	text_add_bytes(text, shell, mark - shell);
	text_add_char(text, '[');
	/* Without a "<", nothing in a name can end the script element that the data stands in. */
	for (size_t i = 0; i < data.length; i++) {
		if (data.bytes[i] == '<')
			text_add(text, "\\u003c");
		else
			text_add_char(text, data.bytes[i]);
	}
	text_add_char(text, ']');
	text_add(text, mark + strlen(DATA_MARK));
	text_free(&data);
	free(page);
}
