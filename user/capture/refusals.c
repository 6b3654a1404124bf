// SPDX-License-Identifier: GPL-2.0-only
#include "capture/refusals.h"

#include "base/files.h"

#include <errno.h>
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

bool refused(const char *action, int error)
{
	/* Lockdown hides the helpers that read memory, so its errno says nothing. */
	if (kernel_is_locked_down())
		return complain("cannot %s, as the kernel is locked down for confidentiality; boot "
				"this node with lockdown=integrity",
				action);
	if (error == -EACCES && selinux_is_enforcing())
		return complain("the kernel refused to %s, most likely for SELinux; see `ausearch "
				"-m avc -c shmwatch`, and allow its domain the bpf class and the "
				"bpf and perfmon capabilities",
				action);
	if (error == -EPERM || error == -EACCES)
		return complain("the kernel refused to %s (%s); run shmwatch as root on the node "
				"itself, outside any container, or add --verbose for details",
				action, strerror(-error));
	return complain("cannot %s (%s); shmwatch needs Linux 5.10 or a kernel with its BPF "
			"features, and --verbose shows what is missing",
			action, strerror(-error));
}
