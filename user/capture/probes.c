// SPDX-License-Identifier: GPL-2.0-only
#include "capture/probes.h"

#include "base/files.h"
#include "shmwatch.skel.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

/* Far above 65,530 mappings or a million descriptors. It ends a walk that changes keep undoing. */
#define MAX_INSPECTION_STEPS 50000
#define MAX_FULL_RINGS 1000
/* Each takes a millisecond. After them, the process is taken to have unmapped its first stack. */
#define MAX_SECOND_LOOKS 200

struct probes {
	struct shmwatch_bpf *bpf;
	struct ring_buffer *ring;
	record_consumer *consume;
	void *context;
	__u64 drain_until;
	size_t drained;
	__u64 hook_misses;
};

bool probes_can_run(void)
{
	if (geteuid() != 0)
		return complain("only root can load BPF programs; run it again with sudo");
	if (access(KERNEL_BTF, R_OK))
		return complain("this kernel offers no BTF at " KERNEL_BTF "; boot one built with "
				"CONFIG_DEBUG_INFO_BTF=y, as in RHEL 8.2, Debian 11, Ubuntu 20.10 "
				"and later");
	return true;
}

static int print_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
{
	return level == LIBBPF_DEBUG ? 0 : vfprintf(stderr, format, arguments);
}

static int take_record(void *context, void *data, size_t size)
{
	struct probes *probes = context;
	const union record *record = data;

	probes->consume(probes->context, record);
	probes->drained += size;
	/* libbpf would go on for as long as a flood does. The record still counts as consumed. */
	return record->header.time > probes->drain_until ? -EAGAIN : 0;
}

static int run_program(const struct bpf_program *program, __u64 first, __u64 second, __u64 third)
{
	__u64 arguments[] = {first, second, third};
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = arguments, .ctx_size_in = sizeof(arguments));

	return bpf_prog_test_run_opts(bpf_program__fd(program), &run);
}

static bool learn_machine(const struct shmwatch_bpf *bpf, __u32 cpus, int *error)
{
	/* It fails on a CPU that is offline, which then has no share in any counter either. */
	for (__u32 cpu = 0; cpu < cpus; cpu++) {
		LIBBPF_OPTS(bpf_test_run_opts, run, .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu);

		bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.learn_cpu_offset), &run);
	}
	*error = run_program(bpf->progs.learn_watcher, 0, 0, 0);
	return !*error;
}

static void leave_out_hooks(const struct shmwatch_bpf *bpf)
{
	struct bpf_program *program;

	bpf_object__for_each_program (program, bpf->obj)
		if (bpf_program__type(program) == BPF_PROG_TYPE_TRACING)
			bpf_program__set_autoload(program, false);
}

static bool refused(const char *action, int error)
{
	if (error == -EPERM || error == -EACCES)
		return complain("the kernel refused to %s (%s); run shmwatch as root on the node "
				"itself, outside any container, or add --verbose for details",
				action, strerror(-error));
	return complain("cannot %s (%s); shmwatch needs Linux 5.10 or a kernel with its BPF "
			"features, and --verbose shows what is missing",
			action, strerror(-error));
}

static bool start(struct probes *probes, const struct settings *settings)
{
	struct shmwatch_bpf *bpf = probes->bpf = shmwatch_bpf__open();
	int cpus = libbpf_num_possible_cpus();
	int error;

	if (!bpf)
		return refused("open the BPF programs", -errno);
	if (cpus < 0)
		return refused("count the CPUs", cpus);
	bpf->rodata->settings = *settings;
	bpf->rodata->settings.cpus = cpus;
	bpf->rodata->settings.page_size = sysconf(_SC_PAGESIZE);
	bpf->rodata->settings.max_map_count = read_number("/proc/sys/vm", "max_map_count");
	bpf_map__set_max_entries(bpf->maps.cpu_offsets, cpus);
	if (settings->inventory)
		leave_out_hooks(bpf);
	bpf_map__set_max_entries(bpf->maps.ring, settings->ring_size);
	error = shmwatch_bpf__load(bpf);
	if (error)
		return refused("load the BPF programs", error);
	if (!learn_machine(bpf, cpus, &error))
		return refused("run a BPF program", error);
	probes->ring = ring_buffer__new(bpf_map__fd(bpf->maps.ring), take_record, probes, NULL);
	if (!probes->ring)
		return refused("map the ring buffer", -errno);
	error = shmwatch_bpf__attach(bpf);
	return !error || refused("attach to its tracepoints", error);
}

struct probes *probes_start(const struct settings *settings, bool verbose, record_consumer *consume,
			    void *context)
{
	struct probes *probes = allocate(sizeof(*probes));

	probes->consume = consume;
	probes->context = context;
	libbpf_set_print(verbose ? print_libbpf : NULL);
	if (start(probes, settings))
		return probes;
	probes_stop(probes);
	return NULL;
}

void probes_stop(struct probes *probes)
{
	if (!probes)
		return;
	ring_buffer__free(probes->ring);
	shmwatch_bpf__destroy(probes->bpf);
	free(probes);
}

int probes_fd(const struct probes *probes)
{
	return bpf_map__fd(probes->bpf->maps.ring);
}

size_t probes_drain(struct probes *probes)
{
	probes->drain_until = now();
	probes->drained = 0;
	ring_buffer__consume(probes->ring);
	return probes->drained;
}

static int cgroups_fd(const struct probes *probes)
{
	return bpf_map__fd(probes->bpf->maps.cgroups);
}

void probes_add_cgroup(struct probes *probes, __u64 key, struct job_cgroup entry)
{
	if (bpf_map_update_elem(cgroups_fd(probes), &key, &entry, BPF_ANY))
		probes_count_loss(probes, LOSS_CGROUP_TABLE);
}

void probes_change_cgroup(struct probes *probes, __u64 key, struct job_cgroup entry)
{
	bpf_map_update_elem(cgroups_fd(probes), &key, &entry, BPF_EXIST);
}

void probes_remove_cgroup(struct probes *probes, __u64 key)
{
	bpf_map_delete_elem(cgroups_fd(probes), &key);
}

void probes_inspect_segment(struct probes *probes, __u64 id, bool with_names)
{
	run_program(probes->bpf->progs.inspect_segment, id, with_names, 0);
}

void probes_list_interfaces(struct probes *probes)
{
	run_program(probes->bpf->progs.list_interfaces, 0, 0, 0);
}

static int open_process(__u32 pid)
{
	char path[32];

	(void)snprintf(path, sizeof(path), "/proc/%u", pid);
	return open(path, O_PATH | O_CLOEXEC);
}

void probes_name_port_holder(struct probes *probes, __u32 pid, __u32 network, __u16 port,
			     bool listens)
{
	int fd = open_process(pid);

	if (fd < 0)
		return;
	run_program(probes->bpf->progs.name_port_holder, fd, network, listens << 16 | port);
	close(fd);
}

static enum inspection_result run_phase(struct probes *probes, int proc_fd,
					enum inspection_phase phase, enum inspection_depth depth)
{
	int program = bpf_program__fd(probes->bpf->progs.inspect_process);
	__u64 arguments[] = {proc_fd, phase, depth};
	int full_rings = 0, second_looks = 0;

	probes->bpf->bss->inspection_cursor = 0;
	for (int step = 0; step < MAX_INSPECTION_STEPS && full_rings < MAX_FULL_RINGS; step++) {
		LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = arguments,
			    .ctx_size_in = sizeof(arguments));

		if (bpf_prog_test_run_opts(program, &run))
			break;
		if (run.retval == INSPECTION_RING_FULL) {
			full_rings++;
			probes_drain(probes);
		} else if (run.retval == INSPECTION_UNSURE) {
			if (++second_looks > MAX_SECOND_LOOKS)
				return INSPECTION_PHASE_DONE;
			usleep(1000);
		} else if (run.retval != INSPECTION_MORE) {
			return run.retval;
		}
	}
	probes_count_loss(probes, LOSS_UNREADABLE);
	return INSPECTION_MORE;
}

enum inspection_result probes_inspect_process(struct probes *probes, __u32 pid,
					      enum inspection_depth depth)
{
	enum inspection_result result = INSPECTION_PHASE_DONE;
	int fd = open_process(pid);

	if (fd < 0)
		return errno == ENOENT ? INSPECTION_GONE : INSPECTION_LEAVING;
	for (int phase = PHASE_BEGIN; phase <= PHASE_END && result == INSPECTION_PHASE_DONE;
	     phase++)
		if (phase != PHASE_MAPPINGS || depth == INSPECT_SNAPSHOT)
			result = run_phase(probes, fd, phase, depth);
	close(fd);
	return result;
}

void probes_set_mount_view(struct probes *probes, __u64 view, __u64 path_start_bits)
{
	bpf_map_update_elem(bpf_map__fd(probes->bpf->maps.mount_views), &view, &path_start_bits,
			    BPF_ANY);
}

void probes_forget_mount_view(struct probes *probes, __u64 view)
{
	bpf_map_delete_elem(bpf_map__fd(probes->bpf->maps.mount_views), &view);
}

/* The kernel skips a program that an interrupt would enter a second time on one CPU. */
static __u64 count_hook_misses(const struct probes *probes)
{
	struct bpf_program *program;
	__u64 misses = 0;

	bpf_object__for_each_program (program, probes->bpf->obj) {
		struct bpf_prog_info info = {0};
		__u32 size = sizeof(info);

		if (!bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size))
			misses += info.recursion_misses;
	}
	return misses;
}

void probes_read_losses(struct probes *probes, bool thorough, __u64 totals[LOSS_COUNT])
{
	if (thorough)
		probes->hook_misses = count_hook_misses(probes);
	for (int loss = 0; loss < LOSS_COUNT; loss++)
		totals[loss] = __atomic_load_n(&probes->bpf->bss->losses[loss], __ATOMIC_RELAXED);
	totals[LOSS_HOOK_BUSY] = probes->hook_misses;
}

void probes_count_loss(struct probes *probes, enum loss loss)
{
	__atomic_fetch_add(&probes->bpf->bss->losses[loss], 1, __ATOMIC_RELAXED);
}
