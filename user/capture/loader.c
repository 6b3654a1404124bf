// SPDX-License-Identifier: GPL-2.0-only
#include "capture/loader.h"

#include "base/files.h"
#include "direct.skel.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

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

int run_program(const struct bpf_program *program, __u64 first, __u64 second, __u64 third)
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

bool refused(const char *action, int error)
{
	if (error == -EPERM || error == -EACCES)
		return complain("the kernel refused to %s (%s); run shmwatch as root on the node "
				"itself, outside any container, or add --verbose for details",
				action, strerror(-error));
	return complain("cannot %s (%s); shmwatch needs Linux 5.10 or a kernel with its BPF "
			"features, and --verbose shows what is missing",
			action, strerror(-error));
}

/* The two builds have the same maps and programs, so one skeleton serves both. */
static struct shmwatch_bpf *open_build(bool direct)
{
	struct shmwatch_bpf *bpf = allocate(sizeof(*bpf));
	int error = shmwatch_bpf__create_skeleton(bpf);

	if (!error && direct)
		bpf->skeleton->data = (void *)direct_bpf__elf_bytes(&bpf->skeleton->data_sz);
	if (!error)
		error = bpf_object__open_skeleton(bpf->skeleton, NULL);
	if (!error)
		return bpf;
	shmwatch_bpf__destroy(bpf);
	errno = -error;
	return NULL;
}

/* NULL, with errno set, on failure. */
static struct shmwatch_bpf *load_build(const struct settings *settings, bool direct)
{
	struct shmwatch_bpf *bpf = open_build(direct);
	int error;

	if (!bpf)
		return NULL;
	bpf->rodata->settings = *settings;
	bpf_map__set_max_entries(bpf->maps.cpu_offsets, settings->cpus);
	bpf_map__set_max_entries(bpf->maps.ring, settings->ring_size);
	bpf_map__set_max_entries(bpf->maps.segments, settings->max_segments);
	bpf_map__set_max_entries(bpf->maps.names, settings->max_segments);
	bpf_map__set_max_entries(bpf->maps.job_loads, settings->keeps_jobs_apart ? MAX_CGROUPS : 1);
	bpf_program__set_autoload(bpf->progs.forget_segment, settings->keeps_jobs_apart);
	if (settings->inventory)
		leave_out_hooks(bpf);
	error = shmwatch_bpf__load(bpf);
	if (!error)
		return bpf;
	shmwatch_bpf__destroy(bpf);
	errno = -error;
	return NULL;
}

struct shmwatch_bpf *load_programs(const struct settings *chosen, bool verbose)
{
	struct settings settings = *chosen;
	int cpus = libbpf_num_possible_cpus(), error;
	struct shmwatch_bpf *bpf;

	libbpf_set_print(verbose ? print_libbpf : NULL);
	if (cpus < 0) {
		refused("count the CPUs", cpus);
		return NULL;
	}
	settings.cpus = cpus;
	settings.page_size = sysconf(_SC_PAGESIZE);
	settings.max_map_count = read_number("/proc/sys/vm", "max_map_count");
	bpf = load_build(&settings, true);
	if (!bpf) {
		if (verbose)
			say("this kernel has no direct reads, so the slower build is loaded");
		bpf = load_build(&settings, false);
	}
	if (bpf && learn_machine(bpf, cpus, &error))
		return bpf;
	refused(bpf ? "run a BPF program" : "load the BPF programs", bpf ? error : -errno);
	shmwatch_bpf__destroy(bpf);
	return NULL;
}
