/* SPDX-License-Identifier: GPL-2.0-only */
/* Readers of kernel structures. What differs between kernels is here and in vma.bpf.c. */
#pragma once

static __always_inline struct task_struct *current_task(void)
{
	return (struct task_struct *)bpf_get_current_task();
}

static __always_inline __u64 read_word(const void *address)
{
	__u64 word = 0;

	bpf_probe_read_kernel(&word, sizeof(word), address);
	return word;
}

/* A tracepoint's argument as a plain number: typed pointers cannot be passed to our functions. */
static __always_inline __u64 untyped_argument(const __u64 *context, int index)
{
	return read_word(&context[index]);
}

static __always_inline struct file *file_of_descriptor(int fd)
{
	struct task_struct *task = current_task();
	struct fdtable *table = BPF_CORE_READ(task, files, fdt);

	if ((unsigned int)fd >= BPF_CORE_READ(table, max_fds))
		return NULL;
	return (struct file *)read_word(BPF_CORE_READ(table, fd) + fd);
}

static __always_inline __u32 file_type(struct file *file)
{
	return BPF_CORE_READ(file, f_inode, i_mode) & S_IFMT;
}

static __always_inline struct cgroup_subsys_state *css_of(struct css_set *set, __u64 controller)
{
	return (void *)read_word((void *)&set->subsys[0] + controller * sizeof(void *));
}

/* Controllers are numbered by the kernel's configuration, and any may be left out. */
#define CONTROLLER_CSS(set, name)                                                                  \
	(bpf_core_enum_value_exists(enum cgroup_subsys_id, name##_cgrp_id)                         \
		 ? css_of(set, bpf_core_enum_value(enum cgroup_subsys_id, name##_cgrp_id))         \
		 : NULL)

static __always_inline __u64 cgroup_key(struct cgroup *cgroup)
{
	return CGROUP_KEY(BPF_CORE_READ(cgroup, root, hierarchy_id), BPF_CORE_READ(cgroup, kn, id));
}

static __always_inline struct cgroup *cgroup_parent(struct cgroup *cgroup)
{
	return BPF_CORE_READ(cgroup, self.parent, cgroup);
}

/* The figure of the kernel's own OOM log. Since 6.2 it lags by up to a batch of pages per CPU. */
static __always_inline __u64 resident_pages(struct mm_struct *mm)
{
	struct mm_struct___before_6_2 *old = (void *)mm;
	__u64 stride = sizeof(long);
	void *first;
	__s64 pages;

	if (bpf_core_field_exists(old->rss_stat.count)) {
		first = &old->rss_stat.count[0];
	} else {
		first = &mm->rss_stat[0].count;
		stride = bpf_core_type_size(struct percpu_counter);
	}
	pages = (__s64)(read_word(first + MM_FILEPAGES * stride) +
			read_word(first + MM_ANONPAGES * stride) +
			read_word(first + MM_SHMEMPAGES * stride));
	return pages > 0 ? pages : 0;
}

/* A bit field until 5.6. */
static __always_inline bool is_tcp(struct sock *sk)
{
	return BPF_CORE_READ_BITFIELD_PROBED(sk, sk_protocol) == IPPROTO_TCP &&
	       BPF_CORE_READ_BITFIELD_PROBED(sk, sk_type) == SOCK_STREAM;
}
