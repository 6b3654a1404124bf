/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Values as words, escaped, to be formatted into a sentence. Each string is valid until 32 more
 * have been made.
 */
#pragma once

#include "timeline/rows.h"

const char *size_word(__u64 bytes);
const char *time_word(__u64 ns);
/* Rounded, for a long time: "45 s", "58 min", "3 h 10 min". */
const char *span_word(__u64 ns);
/* "14:03:27", in a time zone that many seconds east. */
const char *clock_word(__u64 time, int utc_offset);
const char *count_word(__u64 count);
/* "1 file", "1,200 files"; a plural in -es may be given as "process/es". */
const char *counted(__u64 count, const char *noun);
/* A long one loses its middle. */
const char *name_word(const char *raw);
const char *errno_word(__u64 error);
const char *host_word(const struct endpoint *endpoint);
const char *endpoint_word(const struct endpoint *endpoint);
const char *mem_word(__u64 bytes);
const char *id_word(const struct job_id *id);
/* "123", or "123_4" where that node has heard of it. */
const char *job_word(const struct node_facts *facts, __u64 raw_id);

/* An exit code or a signal's name. */
const char *status_word(__u64 wait_status);

/* Raw: its script or file if that is known, and else its name in the kernel. */
const char *program_of(const struct row_process *process);
/* "simulate.py (rank 3, pid 812)" */
const char *process_word(__u64 pid, const char *program, __u64 rank);
const char *who(const struct event *event);
/* The same, with the job and the node of the one who acted if they are not `seen_from`'s. */
const char *who_from(const struct event *event, const struct row_job *seen_from);
/* "exited with status 1", "was killed by SIGSEGV" */
const char *ending_word(__u64 wait_status);

const char *phrase(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Whether it can stand in a command as it is, whatever shell that is pasted into. */
bool is_safe_to_paste(const char *path);

/* Adds a space and a sentence, which gets a capital letter unless it starts with a value. */
void add_sentence(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds an item of a list of `count`, with ", " or " and " before it. */
void add_item(struct text *list, size_t index, size_t count, const char *item);
