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

bool read_memory_cgroup(const char *directory, struct memory_use *use)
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
	}
	text_free(&content);
	return readable;
}
