/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the process that has a TCP port, as ss does. */
#pragma once

#include "base/base.h"

struct port_holder {
	bool found;
	bool listens;
	__u64 inode; /* the socket's; 0 if no process has it any more */
	__u32 pid;
};

/* Only in shmwatch's own network: another may be gone by now. */
struct port_holder find_port_holder(__u32 network, __u16 port);
