/* SPDX-License-Identifier: GPL-2.0-only */
/* A recording's summary, which is read without reading the rest. */
#pragma once

#include "record/writer.h"

/* More than the last block of a recording can take, with its summary. */
#define MAX_LAST_BLOCK 1024

/* Ends a recording with a block of its own, of the summary and the last record. */
void writer_end_with_summary(struct writer *writer, const struct record_summary *summary);

/* False if the file, which has that size, is no recording or ends in no summary. */
bool read_summary(int fd, __u64 size, struct record_summary *summary);
