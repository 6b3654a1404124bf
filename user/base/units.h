/* SPDX-License-Identifier: GPL-2.0-only */
/* Sizes and times, as people type them and as people read them. */
#pragma once

#include "base/text.h"

/* 4G, 4g, 4GiB, "1.5 GB". As in Slurm, all are powers of 1024, and a bare number is MiB. */
bool parse_size(const char *text, __u64 *bytes);

/* 90 (seconds), 1.5s, 500ms, 5m, 2h, 1d, 1h30m, and Slurm's MM:SS, HH:MM:SS and D-HH[:MM[:SS]]. */
bool parse_duration(const char *text, __u64 *ns);

/* 2026-01-31[T14:00[:00[.5]]][Z|+05:30], in local time if it has no zone; as ns since 1970. */
bool parse_date(const char *text, __u64 *ns);

void text_add_size(struct text *text, __u64 bytes);
void text_add_duration(struct text *text, __u64 ns);
/* Rounded: 45 s, 58 min, 3 h 10 min, 2 days 4 h. */
void text_add_span(struct text *text, __u64 ns);
/* As Slurm writes a limit: 1:00, 1:00:00, 2-00:00:00. */
void text_add_slurm_time(struct text *text, __u64 ns);

/* 1,234,567 */
void text_add_count(struct text *text, __u64 count);
