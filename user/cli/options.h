/* SPDX-License-Identifier: GPL-2.0-only */
/* The options that several commands share, as argp children. */
#pragma once

#include "live/session.h"

#include <argp.h>

/* Its input is a struct capture_options, with its defaults set. */
extern const struct argp capture_argp;
/* Its input is a struct live_options. */
extern const struct argp live_argp;

/* Its input is a struct output_options. */
extern const struct argp output_argp;

void output_options_free(struct output_options *options);

/* Says what is wrong, in one line, and exits with EXIT_USAGE. */
void usage_error(const char *format, ...) __attribute__((format(printf, 1, 2), noreturn));

/* The next item of a list with commas or spaces between, or NULL. Changes the list. */
char *next_item(char **list);

/* These exit with a usage error rather than fail. */
__u64 parse_interval(const char *text);
__u64 parse_watch_duration(const char *text);

/* These add to what was given before, or exit with a usage error. */
void set_output_path(struct output_options *options, enum output output, const char *path);
void parse_columns(struct table_options *table, struct columns columns, char *list);
void parse_job_ids(struct job_id **ids, size_t *count, char *list);
