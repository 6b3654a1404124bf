/* SPDX-License-Identifier: GPL-2.0-only */
/* The file of a recording. Any number can be open at once, whatever the limit on descriptors. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

/*
 * "-" is standard input. With `expected`, it must still be that file, as its owner could have put a
 * pipe or a link there. With `may_rewind`, what comes from a pipe is kept in memory. The path must
 * outlast the stream. NULL, with errno set, on failure.
 */
FILE *input_open(const char *path, const struct stat *expected, bool may_rewind,
		 struct stat *status);
