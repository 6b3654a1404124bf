// SPDX-License-Identifier: GPL-2.0-only
#include "capture/charges.h"

#include "capture/tmpfs.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* In an entry of pagemap. */
#define PAGE_IS_PRESENT (1ULL << 63)
#define FRAME_MASK ((1ULL << 55) - 1)

struct charges {
	const struct inventory *inventory;
	int pagemap, kpagecgroup;
};

static __u64 read_entry(int fd, __u64 index)
{
	__u64 entry;

	return pread(fd, &entry, sizeof(entry), (off_t)(index * sizeof(entry))) == sizeof(entry)
		       ? entry
		       : 0;
}

/* Its inode number, or that of its nearest ancestor that still exists; 0 if it is not known. */
static __u64 charged_cgroup(const struct charges *charges, int fd)
{
	long page_size = sysconf(_SC_PAGESIZE);
	/* To map a hole would give the file a page. */
	off_t data = lseek(fd, 0, SEEK_DATA);
	void *page = data < 0 ? MAP_FAILED
			      : mmap(NULL, page_size, PROT_READ, MAP_SHARED | MAP_POPULATE, fd,
				     data - data % page_size);
	__u64 entry;

	if (page == MAP_FAILED)
		return 0;
	entry = read_entry(charges->pagemap, (__u64)page / page_size);
	entry = entry & PAGE_IS_PRESENT ? read_entry(charges->kpagecgroup, entry & FRAME_MASK) : 0;
	munmap(page, page_size);
	return entry;
}

static void visit(void *context, struct item *item, const struct named_file *file)
{
	const struct charges *charges = context;
	int fd = open_named_file(file);
	__u64 cgroup;

	if (fd < 0)
		return;
	cgroup = charged_cgroup(charges, fd);
	close(fd);
	for (size_t i = 0; cgroup && i < charges->inventory->job_count; i++)
		if (seen_set_has(&charges->inventory->jobs[i].memory_cgroups, (__u32)cgroup))
			item->used_by = charges->inventory->jobs[i].id;
}

static bool may_be_charged(const struct item *item)
{
	return item_is_leftover(item) && item->resident && !item_is_huge(item);
}

void find_charged_jobs(struct inventory *inventory)
{
	struct charges charges = {inventory, open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC),
				  open("/proc/kpagecgroup", O_RDONLY | O_CLOEXEC)};

	if (charges.pagemap >= 0 && charges.kpagecgroup >= 0)
		visit_by_name(inventory, may_be_charged, visit, &charges);
	close(charges.pagemap);
	close(charges.kpagecgroup);
}
