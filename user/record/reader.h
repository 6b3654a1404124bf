/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a recording, which may be cut short, damaged, or made to do harm. */
#pragma once

#include "record/encoding.h"

#include <stdio.h>

struct reader;

/*
 * Takes the file over. NULL, with a message, unless it is a recording with something in it. A
 * reader without a name gives no messages.
 */
struct reader *reader_open(FILE *file, const char *name);

/* False if the file no longer opens. Then only close it. */
bool reader_rewind(struct reader *reader);

/*
 * Gives a RECORD_WATCH_START first, a RECORD_WATCH_END last, and then NULL. Damage becomes a
 * RECORD_LOST, and the next checkpoint resyncs it. A record is valid until the next call.
 */
const union record *reader_next(struct reader *reader);

/* Whether the two files came from one recording. */
bool reader_is_copy(const struct reader *a, const struct reader *b);
struct position reader_position(const struct reader *reader);

/* False, with a message, if the file could not be read to its end. */
bool reader_close(struct reader *reader);
