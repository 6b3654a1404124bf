/* SPDX-License-Identifier: GPL-2.0-only */
/* --html: gathers what the page shows, within bounds, and writes it as one file. */
#pragma once

#include "findings/report.h"

struct page;

struct page *page_new(void);
void page_put(struct page *page, enum row_kind kind, const void *row);
void page_put_report(struct page *page, const struct report *report);

/* Frees the page. */
void text_add_page(struct text *text, struct page *page);
