// SPDX-License-Identifier: GPL-2.0-only
#include "capture/node_use.h"

#include "base/files.h"

#include <stdlib.h>
#include <unistd.h>

/* The columns of /proc/stat. Those after these are stolen time, and guests' time once more. */
enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, COLUMN_COUNT };

static __u64 busy_time(const char *stat)
{
	char *rest = (char *)after_prefix(stat, "cpu ");
	__u64 ticks = 0;

	if (!rest)
		return UNKNOWN;
	for (int column = 0; column < COLUMN_COUNT; column++) {
		__u64 figure = strtoull(rest, &rest, 10);

		ticks += column == IDLE || column == IOWAIT ? 0 : figure;
	}
	return ticks * (SECOND / sysconf(_SC_CLK_TCK));
}

static __u64 bytes_of(const char *meminfo, const char *label)
{
	__u64 kib = figure_after(meminfo, label);

	return kib == UNKNOWN ? UNKNOWN : kib << 10;
}

void read_node_use(struct memory_row *row)
{
	struct text file = {0};

	*row = (struct memory_row){.time = read_clock(CLOCK_REALTIME), .shmem_deleted = UNKNOWN};
	read_file(&file, "/proc", "stat");
	row->cpu = busy_time(text_string(&file));
	read_file(&file, "/proc", "meminfo");
	row->use.anon = bytes_of(text_string(&file), "AnonPages:");
	row->use.shmem = bytes_of(text_string(&file), "Shmem:");
	row->use.limit = bytes_of(text_string(&file), "MemTotal:");
	text_free(&file);
}
