// SPDX-License-Identifier: GPL-2.0-only
#include "capture/memory_cgroup.h"

#include "base/files.h"

/* The sum has a line of its own only since Linux 5.18. */
static __u64 kernel_memory_v2(const char *stat)
{
	static const char *const parts[] = {"kernel_stack ", "pagetables ", "percpu ", "slab "};
	__u64 sum = figure_after(stat, "kernel ");

	if (sum != UNKNOWN)
		return sum;
	sum = 0;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (figure_after(stat, parts[i]) != UNKNOWN)
			sum += figure_after(stat, parts[i]);
	return sum;
}

static __u64 or_zero(__u64 figure)
{
	return figure < UNLIMITED ? figure : 0;
}

static struct memory_pressure pressure_v1(const char *directory, const char *stat)
{
	return (struct memory_pressure){
		.request = or_zero(read_number(directory, "memory.soft_limit_in_bytes")),
		.swap = or_zero(figure_after(stat, "total_swap ")),
		.major_faults = or_zero(figure_after(stat, "total_pgmajfault ")),
	};
}

static struct memory_pressure pressure_v2(const char *directory, const char *stat)
{
	struct memory_pressure pressure = {
		.request = or_zero(read_number(directory, "memory.high")),
		.swap = or_zero(read_number(directory, "memory.swap.current")),
		.major_faults = or_zero(figure_after(stat, "pgmajfault ")),
	};
	struct text events = {0};

	/* Those pages are in memory as well. */
	pressure.swap -= min_u64(pressure.swap, or_zero(figure_after(stat, "swapcached ")));
	if (pressure.request && read_file(&events, directory, "memory.events"))
		pressure.throttles = or_zero(figure_after(text_string(&events), "high "));
	text_free(&events);
	return pressure;
}

bool read_memory_cgroup(const char *directory, struct memory_use *use,
			struct memory_pressure *pressure)
{
	struct text content = {0};
	bool readable = read_file(&content, directory, "memory.stat");
	const char *stat = text_string(&content);
	bool v1 = figure_after(stat, "total_rss ") != UNKNOWN;

	if (readable) {
		__u64 files = figure_after(stat, v1 ? "total_cache " : "file ");
		__u64 limit = read_number(directory, v1 ? "memory.limit_in_bytes" : "memory.max");

		use->anon = figure_after(stat, v1 ? "total_rss " : "anon ");
		use->shmem = figure_after(stat, v1 ? "total_shmem " : "shmem ");
		/* The kernel counts shared memory among the files. */
		use->cache = files - min_u64(files, use->shmem);
		use->kernel = v1 ? read_number(directory, "memory.kmem.usage_in_bytes")
				 : kernel_memory_v2(stat);
		use->limit = limit < UNLIMITED ? limit : UNKNOWN;
		*pressure = v1 ? pressure_v1(directory, stat) : pressure_v2(directory, stat);
	}
	text_free(&content);
	return readable;
}
