/* SPDX-License-Identifier: GPL-2.0-only */
/* What the page has of one job on one node. */
#pragma once

#include "timeline/rows.h"

/* What a job's nodes have in common. */
struct page_job_totals {
	__u64 origin; /* of the times in samples and waits */
	size_t rows;  /* that its nodes have kept */
};

struct json_object;
struct page_node;

struct page_node *page_node_new(struct page_job_totals *totals);
void page_node_put(struct page_node *node, enum row_kind kind, const void *row);
void page_node_free(struct page_node *node);

/* The same for nodes that ran the same programs, short commands aside, with the same success. */
__u64 page_node_likeness(const struct page_node *node);

/* The members of a JSON object. Unless it is `whole`, they have its counts and a coarse chart. */
void text_add_page_node(struct text *text, struct page_node *node, bool whole);

/* Adds "what", the event in words. */
void json_put_description(struct json_object *object, const struct event *event);
