/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * shmwatch epilog. A slow Epilog holds the node up, so this process touches no file that could
 * hang: children do that, as the job's owner, and are given up at their deadlines.
 */
#pragma once

#include "base/base.h"

struct epilog_options {
	const char **directories;
	size_t directory_count;
	__u64 timeout;
	bool comment;
};

/* For the job that the environment names. It may end the process, with status 0. */
void run_epilog(const struct epilog_options *options);
