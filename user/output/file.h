/* SPDX-License-Identifier: GPL-2.0-only */
/* A buffered output file that leaves what was there alone until there is something to put. */
#pragma once

#include "base/text.h"

struct output_file {
	const char *path; /* "-" is standard output; NULL if it is not open */
	int fd;
	bool created;
	bool started;
	bool stopped; /* nothing more can be written */
	bool failed;  /* and that was no reader's choice */
	struct text pending;
};

/* False, with a message, if it cannot be written. */
bool output_file_open(struct output_file *file, const char *path);
/* For its owner alone: if it is new, whoever called sudo. False, with a message, on failure. */
bool output_file_make_private(const struct output_file *file);
bool output_file_is_same(const struct output_file *a, const struct output_file *b);

/* Empties it. A file that is closed without this is as it was found. */
void output_file_start(struct output_file *file);

/* Writes `pending`: all of it, or only if much has gathered. */
void output_file_flush(struct output_file *file);
void output_file_flush_if_full(struct output_file *file);

/* False if any write failed. */
bool output_file_close(struct output_file *file);
