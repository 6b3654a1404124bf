// SPDX-License-Identifier: GPL-2.0-only
#include "capture/refusals.h"

#include "base/files.h"
#include "capture/libbpf_log.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define LEAST_KERNEL "Linux 5.10, or the kernel of RHEL 8.6 or later"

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

/* The milder mode, integrity, lets BPF read the kernel. */
bool kernel_is_locked_down(void)
{
	struct text modes = {0};
	bool is_locked;

	read_file(&modes, "/sys/kernel/security", "lockdown");
	is_locked = has_word(text_string(&modes), "[confidentiality]", " \n");
	text_free(&modes);
	return is_locked;
}

bool selinux_is_enforcing(void)
{
	return read_number("/sys/fs/selinux", "enforce") == 1;
}

static bool explain(const char *action, int error, const char *blame)
{
	/* The verifier has EACCES too, for a program that it takes to be unsafe. */
	bool is_rejection = blame && !after_prefix(blame, "cannot make");

	/* Lockdown hides the helpers that read memory, so its errno says nothing. */
	if (kernel_is_locked_down())
		return complain("cannot %s, as the kernel is locked down for confidentiality; boot "
				"this node with lockdown=integrity",
				action);
	if (error == -EACCES && selinux_is_enforcing() && !is_rejection)
		return complain("the kernel refused to %s, most likely for SELinux; see `ausearch "
				"-m avc -c shmwatch`, and allow its domain the bpf class and the "
				"bpf and perfmon capabilities",
				action);
	if (error == -EPERM || (error == -EACCES && !is_rejection))
		return complain("the kernel refused to %s (%s); run shmwatch as root on the node "
				"itself, outside any container, or add --verbose for details",
				action, strerror(-error));
	if (error == -ENOMEM)
		return complain("cannot %s (%s); give shmwatch more memory, or lower --ring-size "
				"and --max-segments",
				action, strerror(-error));
	if (blame)
		return complain("cannot %s, as this kernel %s. shmwatch needs " LEAST_KERNEL
				"; if this is such a kernel, report it with the output of "
				"`shmwatch check --verbose`",
				action, blame);
	return complain("cannot %s (%s); shmwatch needs " LEAST_KERNEL
			", and --verbose shows what is missing",
			action, strerror(-error));
}

bool refused(const char *action, int error)
{
	char *blame = libbpf_log_blame();

	explain(action, error, blame);
	free(blame);
	return false;
}
