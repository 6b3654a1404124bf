/* SPDX-License-Identifier: GPL-2.0-only */
/* Sends the timeline's rows to the table and to every file that was asked for. */
#pragma once

#include "output/file.h"
#include "output/filter.h"
#include "output/fold.h"
#include "output/table.h"

enum output {
	OUTPUT_CSV,
	OUTPUT_SEGMENTS_CSV,
	OUTPUT_CONNECTIONS_CSV,
	OUTPUT_PROCESSES_CSV,
	OUTPUT_MEMORY_CSV,
	OUTPUT_HOLDERS_CSV,
	OUTPUT_JSONL,
	OUTPUT_TABLE, /* on standard output, unless a file is */
	OUTPUT_COUNT,
};

struct output_options {
	const char *paths[OUTPUT_TABLE];
	struct filter filter;
	struct table_options table;
};

struct outputs {
	const struct output_options *options;
	struct output_file files[OUTPUT_COUNT];
	struct table table;
	struct folder folder;
};

/* Gives 0, or an exit status with a message. Changes no file. Either way, close them. */
int outputs_open(struct outputs *outputs, const struct output_options *options);

/* Empties the files and writes their headers. The table's waits for the first flush. */
void outputs_start(struct outputs *outputs);

row_consumer outputs_put;

/* Writes all that is pending. Times are since 1970; gives when to call again, at the latest. */
__u64 outputs_flush(struct outputs *outputs, __u64 time);

bool outputs_have_table(const struct outputs *outputs);

/* False once there is nowhere left to write to. */
bool outputs_are_alive(const struct outputs *outputs);

/* False if any write failed. */
bool outputs_close(struct outputs *outputs);
